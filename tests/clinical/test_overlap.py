"""One performance counts once, however many scores are made from it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cognorm
from cognorm.publish.patient import Patient

DOMAINS = {"a": "speed", "b": "executive", "c": "memory", "d": "memory", "e": "memory"}
DERIVED = {
    "gap": 'formula = "b - a"\ndomain = "executive"',
    "double": 'formula = "2 * b - a"\ndomain = "executive"',
    "learning": 'items = ["c", "d"]\ndomain = "memory"',
}
HEALTHY = dict.fromkeys(DOMAINS, 0)


@pytest.fixture(scope="module")
def norms(tmp_path_factory):
    """A score is its own z. No test correlates with another, so any repeat would show."""
    tests = {name: f'domain = "{domain}"' for name, domain in DOMAINS.items()} | DERIVED
    text = 'title = "Invented"\ncitation.reference = "None"\n'
    for name, settings in tests.items():
        text += f'[tests.{name}]\nbetter = "higher"\nrange = [-20, 20]\n{settings}\n'
        text += "unable = [96]\nregression = { intercept = 0, sd = 1 }\n"
    text += f"[battery]\ntests = {list(tests)}\nn = 9999\ncorrelations = {np.eye(8).tolist()}"
    (file := tmp_path_factory.mktemp("overlap") / "norms.toml").write_text(text)
    return cognorm.load(file)


def profile(norms, scores):
    return norms.profile(pd.DataFrame([scores]), criteria="jak").iloc[0]


def findings(norms, scores):
    return " ".join(Patient.read(norms, {k: str(v) for k, v in scores.items()}).findings)


def test_one_slow_time_is_one_low_score(norms):
    scores, low = HEALTHY | {"b": -2}, stats.norm.cdf(-1.5)
    result = profile(norms, scores)
    assert result.gap_z == -2 and result.double_z == -4
    assert (result.tests_taken, result.low_scores) == (4, 1)  # a, b, learning and e
    assert result.low_scores_base_rate == pytest.approx(100 * (1 - (1 - low) ** 4), abs=0.3)
    assert result.executive_composite_z == -2
    assert result.multivariate_p == pytest.approx(stats.chi2.sf(4, 4), abs=1e-3)
    assert result.worse_overall_p == pytest.approx(stats.norm.cdf(-1), abs=1e-3)
    assert (result.jak, result.jak_tests) == ("insufficient", 4)
    said = findings(norms, scores)
    assert f"1 of 4. High scores: 0. {result.low_scores_base_rate:.1f}% of healthy" in said
    assert "nothing counts twice: c; d; gap; double." in said


def test_two_scores_from_the_same_parts_count_as_one(norms):
    result = profile(norms, {"gap": -2, "double": -2, "e": 0})
    assert (result.tests_taken, result.low_scores, result.jak) == (2, 1, "insufficient")
    assert result.executive_composite_z == -2


def test_a_total_is_not_set_aside_for_one_of_its_items(norms):
    result = profile(norms, {"c": 0, "learning": -3, "e": -1})
    assert (result.tests_taken, result.low_scores) == (2, 1)
    assert result.memory_composite_z == pytest.approx(-4 / np.sqrt(2))
    assert profile(norms, {"c": -2, "e": -2}).low_scores == 2


def test_being_unable_counts_once(norms):
    assert profile(norms, HEALTHY | {"b": 96}).tests_unable == 1
    assert "Unable to do: 1 more" in findings(norms, HEALTHY | {"b": 96})


def test_tests_without_a_z_do_not_repeat_those_with_one():
    battery = cognorm.combine(["tombaugh-tmt", "devora-uds3-derived"])
    said = findings(battery, {"age": 70, "education": 12, "trails_a": 40, "trails_b": 280})
    assert "1 of 2" in said and "give no z" not in said
    assert "twice: Trail Making B - A; Trail Making B / A." in said


def test_the_parts_of_a_global_screen_stand_for_its_total():
    parts = {"language": 28, "fluency": 20, "executive": 20, "memory": 20, "visuospatial": 12}
    scores = {f"ecas_{name}": score for name, score in parts.items()}
    assert "give no z: 1 of 2." in findings(cognorm.load("ecas-english"), scores | {"age": 60})


def test_scores_that_only_share_a_baseline_both_count():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.integers(10, 50, (80, 3)), columns=["x", "y", "baseline"])
    cost = {"better": "lower", "range": [-50, 50]}
    tests = {f"{name}_cost": cost | {"formula": f"{name} - baseline"} for name in "xy"}
    assert set(cognorm.fit(people, {"tests": tests}, "naive").profile(people).tests_taken) == {2}
