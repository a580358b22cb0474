"""Accuracy and speed beside the R peers, all in one run."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import cognorm
from benchmarks import command
from benchmarks.accuracy import by_method, measure, study
from benchmarks.peers import run_peer
from benchmarks.scenarios import SCENARIOS
from benchmarks.speed import best_of
from cognorm.example.cohort import synthetic_controls
from cognorm.example.demo import STUDY


def tables() -> list[pd.DataFrame]:
    seconds: dict[str, list[float]] = {"scam": [], "gamlss": [], "our scam": [], "our joint": []}

    def beside(peer: str, method: str):
        """The peer's scorer. Our method is timed right after it, on the same data and probes."""

        def score(scenario, controls, probes):
            z, theirs = run_peer(peer, scenario, controls, probes)
            if len(controls) == 3000:
                start = time.perf_counter()
                by_method(method)(scenario, controls, probes)
                seconds[f"our {method}"].append(time.perf_counter() - start)
                seconds[peer].append(theirs)
            return z

        return score

    scorers = {
        "linear": by_method("linear"),
        "R scam": beside("scam", "scam"),
        "R gamlss": beside("gamlss", "joint"),
        "joint": by_method("joint"),
    }
    errors = pd.DataFrame(
        {name: measure(SCENARIOS, scorer).error for name, scorer in scorers.items()}
    )
    means = np.exp(np.log(errors).groupby("n").mean()).assign(scenario="**geometric mean**")
    errors = pd.concat([errors.reset_index(), means.reset_index()]).sort_values("n", kind="stable")
    errors["joint / gamlss"] = errors["joint"] / errors["R gamlss"]

    typical = {name: float(np.median(times)) for name, times in seconds.items()}
    bare, ours, gamlss = _scoring_a_million()
    rows = [
        ("`joint`, 3,000 controls", typical["our joint"], "R gamlss", typical["gamlss"]),
        ("`scam`, 3,000 controls", typical["our scam"], "R scam", typical["scam"]),
        ("Scoring a million rows, with intervals", ours, "gamlss's prediction", gamlss),
        ("The same", ours, "a bare linear formula in pandas", bare),
        ("The whole 16-test report", _report(), "gamlss fitting one test", typical["gamlss"]),
    ]
    times = pd.DataFrame(rows, columns=["job", "cognorm (s)", "peer", "peer (s)"])
    times["peer / cognorm"] = times["peer (s)"] / times["cognorm (s)"]
    return [errors, times]


def _scoring_a_million() -> tuple[float, float, float]:
    scenario, rng = SCENARIOS[0], np.random.default_rng(0)
    controls = scenario.controls(3000, 0)
    people = controls.sample(1_000_000, replace=True, random_state=0, ignore_index=True)
    people["age"] = (people.age + rng.uniform(-0.5, 0.5, len(people))).clip(
        controls.age.min(), controls.age.max()
    )
    people["sex"] = 1 + (people.sex == "F")
    controls = controls.assign(sex=1 + (controls.sex == "F"))
    norms = cognorm.fit(controls, study(scenario))

    def bare():
        return special.ndtr(
            (39 + 1.6 * people.age - 4.6 * people.education + 1.5 * people.sex - people.score) / 41
        )

    gamlss = run_peer("prediction", scenario, controls, people)[1]
    return best_of(bare, 5), best_of(lambda: norms.score(people), 5), gamlss


def _report() -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        synthetic_controls().write_csv(folder / "controls.csv")
        (folder / "study.toml").write_bytes(STUDY.read_bytes())
        return command.run("report controls.csv --study study.toml -o report.html", folder)[0]
