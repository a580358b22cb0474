"""Accuracy and speed beside the R peers."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from scipy import special

import cognorm
from benchmarks import command
from benchmarks.accuracy import Scorer, by_method, measure, study
from benchmarks.peers import run_peer
from benchmarks.scenarios import SCENARIOS
from benchmarks.speed import best_of
from cognorm.example.cohort import synthetic_controls
from cognorm.example.demo import STUDY


def accuracy_tables() -> list[pd.DataFrame]:
    def peer(name: str) -> Scorer:
        return lambda *task: run_peer(name, *task)[0]

    scorers = {
        "linear": by_method("linear"),
        "R scam": peer("scam"),
        "R gamlss": peer("gamlss"),
        "joint": by_method("joint"),
    }
    errors = pd.DataFrame(
        {name: measure(SCENARIOS, scorer).error for name, scorer in scorers.items()}
    )
    means = np.exp(np.log(errors).groupby("n").mean()).assign(scenario="**geometric mean**")
    errors = pd.concat([errors.reset_index(), means.reset_index()]).sort_values("n", kind="stable")
    errors["joint / gamlss"] = errors["joint"] / errors["R gamlss"]
    return [errors]


def fit_time_tables() -> list[pd.DataFrame]:
    """Medians over the scenarios. Each method is timed right after its peer, on the same data."""
    rows = []
    for method, peer in (("joint", "gamlss"), ("scam", "scam")):
        theirs, ours = [], []
        for scenario in SCENARIOS:
            task = (scenario, scenario.controls(3000, 0), scenario.probes().drop(columns="true_z"))
            theirs.append(run_peer(peer, *task)[1])
            ours.append(best_of(partial(by_method(method), *task), 3))
        rows.append((f"`{method}`, 3,000 controls", median(ours), f"R {peer}", median(theirs)))
    return [_times(rows)]


def other_time_tables() -> list[pd.DataFrame]:
    bare, ours, gamlss = _scoring_a_million()
    scenario = SCENARIOS[0]
    one_fit = run_peer("gamlss", scenario, scenario.controls(3000, 0), scenario.probes())[1]
    rows = [
        ("Scoring a million rows, with intervals", ours, "gamlss's prediction", gamlss),
        ("The same", ours, "a bare linear formula in pandas", bare),
        ("The whole 16-test report", _report(), "gamlss fitting one test", one_fit),
    ]
    return [_times(rows)]


def _times(rows: list[tuple[str, float, str, float]]) -> pd.DataFrame:
    times = pd.DataFrame(rows, columns=["job", "cognorm (s)", "peer", "peer (s)"])
    return times.assign(**{"peer / cognorm": times["peer (s)"] / times["cognorm (s)"]})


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
