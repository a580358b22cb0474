"""Intervals against printed values, and against inverting the distributions directly."""

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, patient, study
from scipy import optimize, special, stats

import cognorm
from cognorm.model.surface import Surface
from cognorm.model.uncertainty import Uncertainty, noncentral_t_limits


def exact_limits(z, leverage, df):
    return special.nctdtrinc(df, [0.975, 0.025], z / np.sqrt(leverage)) * np.sqrt(leverage)


def with_moments(n, mean, sd):
    return mean + sd * stats.zscore(stats.norm.ppf((np.arange(n) + 0.5) / n), ddof=1)


@pytest.mark.parametrize(("df", "tolerance"), [(5, 0.02), (9, 0.005), (30, 5e-4), (500, 1e-5)])
@pytest.mark.parametrize("leverage", [0.02, 0.1, 0.4])
def test_limits_invert_the_noncentral_t(df, tolerance, leverage):
    for z in np.linspace(-4, 4, 17):
        limits = noncentral_t_limits(z, leverage, df)
        np.testing.assert_allclose(limits, exact_limits(z, leverage, df), atol=tolerance)


@pytest.mark.parametrize("shares", [(1e-5, 0.003), (0.05, 0.2)])
def test_limits_allow_for_the_controls_set_aside(shares):
    z = np.append(np.random.default_rng(0).uniform(-7, 7, 10_000), [-40, 40, np.nan])
    plain = Uncertainty(leverage=Surface())
    low, high = plain.limits(z, 0.001, {})
    worse, better = shares
    expected_high = np.maximum(high, stats.norm.isf((1 - worse) * stats.norm.sf(high.clip(max=8))))
    expected_low = np.minimum(low, stats.norm.ppf((1 - better) * stats.norm.cdf(low.clip(min=-8))))
    with np.errstate(invalid="ignore"):  # as in the scorer, where blanks flow through
        found = plain.replace(set_aside=shares).limits(z, 0.001, {})
    np.testing.assert_allclose(found, (expected_low, expected_high), rtol=0, atol=1e-8)


def test_crawford_and_garthwaites_single_case():
    norms = cognorm.fit(pd.DataFrame({"score": with_moments(16, 12.78, 3.45)}), study(()), "naive")
    row = norms.score(patient(score=4)).iloc[0]
    assert [row.score_z, row.score_z_low, row.score_z_high] == pytest.approx(
        [-2.545, -3.561, -1.509], abs=1 / 16
    )


def test_percentile_limits_of_the_worked_example():
    norms = cognorm.fit(pd.DataFrame({"score": with_moments(30, 50, 10)}), study(()), "naive")
    row = norms.score(patient(score=65), extras="percentile_limits").iloc[0]
    limits = special.ndtri(np.array([row.score_percentile_low, row.score_percentile_high]) / 100)
    assert limits == pytest.approx(special.ndtri([0.83367, 0.97825]), abs=1 / 30)


def test_regression_limits_use_each_persons_leverage():
    rng = np.random.default_rng(0)
    controls, patients = (
        d.assign(site=rng.choice(list("ABC"), len(d))) for d in (cohort(200), cohort(200)[:20])
    )
    x, new = (
        np.c_[np.ones(len(d)), d.age, d.education, d.sex == "F", d.site == "B", d.site == "C"]
        for d in (controls, patients)
    )
    scored = cognorm.fit(controls, study(("age", "education", "sex", "site")), "linear").score(
        patients
    )
    leverages = np.einsum("ij,jk,ik->i", new, np.linalg.inv(x.T @ x), new)
    truth = [exact_limits(z, h, 194) for z, h in zip(scored.score_z, leverages, strict=True)]
    np.testing.assert_allclose(scored[["score_z_low", "score_z_high"]], truth, atol=1 / 200)


@pytest.mark.parametrize(("m", "k", "n"), [(10, 4, 80), (3, 0, 20), (150, 700, 1000)])
def test_rank_limits_are_those_of_the_beta_mixture(m, k, n):
    controls = pd.DataFrame({"score": [1] * m + [2] * k + [3] * (n - m - k)})
    row = cognorm.fit(controls, study(()), "stratified-rank").score(patient(score=2)).iloc[0]
    j = np.arange(m, m + k + 1)
    truth = [
        optimize.brentq(
            lambda p, level=level: stats.beta.cdf(p, j + 0.5, n - j + 0.5).mean() - level, 0, 1
        )
        for level in (0.025, 0.975)
    ]
    assert stats.norm.cdf([row.score_z_low, row.score_z_high]) == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("method", ["linear", "scam", "joint"])
def test_intervals_widen_and_say_sparse_where_controls_are_few(method):
    controls = cohort(3000)
    controls = pd.concat([controls[controls.age > 77][:90], controls[controls.age < 53][:2]])
    scored = cognorm.fit(controls, study(), method).score(
        patient(age=[controls.age.min(), 81], score=[67, 55])
    )
    thin, dense = scored.score_z_high - scored.score_z_low
    assert thin > 1.5 * dense
    assert ["sparse" in status for status in scored.score_status] == [True, False]
