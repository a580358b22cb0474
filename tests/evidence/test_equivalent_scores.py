import numpy as np
import polars as pl
import pytest
from cognorm.evidence.equivalent_scores import equivalent_scores, tolerance_ranks
from evidence.simulated import OPEN, fits_of, people
from scipy import stats

from cognorm.pipeline.samples import sample_for


def fitted(frame, *study):
    return equivalent_scores(sample_for(fits_of(frame, *study).sample.controls, "memory").sample)


@pytest.mark.parametrize(
    ("n", "ranks"),
    [(58, (None, 7)), (59, (1, 7)), (100, (2, 10)), (300, (9, 22)), (1000, (39, 63))],
)
def test_tolerance_ranks(n, ranks):
    assert tolerance_ranks(n) == ranks


@pytest.mark.parametrize("better", ["higher", "lower"])
def test_limits_are_the_right_order_statistics(better):
    frame = pl.DataFrame({"memory": np.arange(1.0, 301)})
    scores = fitted(frame, {"tests": {"memory": OPEN | {"better": better}}})
    z = stats.norm.ppf(9 / 300)
    ranks = np.array([22, 9, *(300 * stats.norm.cdf([2 * z / 3, z / 3])).round(), 150])
    expected = ranks if better == "higher" else 301 - ranks
    assert [scores.inner, *scores.limits] == pytest.approx(expected)


def test_the_true_shapes_are_found_and_corrected_for():
    frame = people(600)
    age, education = frame["age"].to_numpy(), frame["education"].to_numpy()
    effect = 20 * np.log(100 - age) + 30 * np.sqrt(education)
    noise = np.random.default_rng(1).normal(0, 0.5, 600)
    scores = fitted(frame.with_columns(memory=effect + noise))
    assert scores.shapes == {"age": "ln(100 - {})", "education": "√{}"}
    correction = scores.correction({"age": age, "education": education, "sex": 0 * age})
    np.testing.assert_allclose(correction, effect.mean() - effect, atol=0.2)
