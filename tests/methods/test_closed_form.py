"""The five closed-form methods against their formulas, computed here without cognorm."""

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, patient, study
from scipy import stats

import cognorm

BANDS = {"age": {"bands": [50, 62, 74]}, "education": {"bands": [8, 14]}, "sex": {}}


def formula(method, controls, patients, strata):
    """z and percentile. `strata` labels each row of a frame."""
    if method.startswith("linear"):
        x, new = (
            np.c_[np.ones(len(d)), d.age, d.education, d.sex == "F"] for d in (controls, patients)
        )
        slopes, (rss,), *_ = np.linalg.lstsq(x, controls.score)
        pools = [(controls.score - x @ slopes).to_numpy()] * len(patients)
        values = (patients.score - new @ slopes).to_numpy()
        z = values / np.sqrt(rss / (len(x) - 4))
    else:
        own = strata(controls)
        pools = [
            controls.score[(own == s) | (method == "naive")].to_numpy() for s in strata(patients)
        ]
        values = patients.score.to_numpy()
        z = np.array(
            [(v - pool.mean()) / pool.std(ddof=1) for v, pool in zip(values, pools, strict=True)]
        )
    if not method.endswith("rank"):
        return z, 100 * stats.norm.cdf(z)
    ranks = [
        np.mean(pool < v - 1e-9) + np.mean(abs(pool - v) <= 1e-9) / 2
        for v, pool in zip(values, pools, strict=True)
    ]
    return stats.norm.ppf(ranks), 100 * np.array(ranks)


def labeller(age_edges, education_edges):
    return lambda d: (
        np.digitize(d.age, age_edges) * 100
        + np.digitize(d.education, education_edges) * 10
        + (d.sex == "F").to_numpy()
    )


def z_tolerance(method, controls, patients, strata, z):
    """What z may lose if the mean is within SD / n, and the SD and each slope within half that."""
    n, terms = len(controls), 0
    if method == "stratified":
        n = pd.Series(strata(patients)).map(pd.Series(strata(controls)).value_counts()).to_numpy()
    if method == "linear":
        numeric = ["age", "education"]
        distance = (patients[numeric] - controls[numeric].mean()) / controls[numeric].std()
        terms = distance.abs().sum(axis=1).to_numpy() + 1  # and one for sex
    return (1 + terms / 2 + np.abs(z) / 2) / n


@pytest.mark.parametrize("method", ["naive", "stratified", "linear"])
def test_equals_its_formula_within_sd_over_n(method):
    controls, patients, strata = cohort(), cohort(200, seed=1), labeller([62, 74], [14])
    scored = cognorm.fit(controls, study(BANDS), method).score(patients)
    z, _ = formula(method, controls, patients, strata)
    assert (abs(scored.score_z - z) <= z_tolerance(method, controls, patients, strata, z)).all()
    np.testing.assert_allclose(scored.score_percentile, 100 * stats.norm.cdf(scored.score_z))


def test_stratified_ranks_equal_their_formula_exactly():
    controls, patients = cohort(), cohort(200, seed=1)
    scored = cognorm.fit(controls, study(BANDS), "stratified-rank").score(patients)
    z, percentile = formula("stratified-rank", controls, patients, labeller([62, 74], [14]))
    np.testing.assert_allclose(scored.score_percentile, percentile, atol=1e-9)
    np.testing.assert_allclose(scored.score_z[np.isfinite(z)], z[np.isfinite(z)], atol=1e-9)
    assert np.isfinite(scored.score_z).all()


def test_linear_rank_counts_residuals_on_a_grid_of_a_hundredth_sd():
    controls, patients = cohort(), cohort(200, seed=1)
    linear = cognorm.fit(controls, study(), "linear")
    pool, values = (np.floor(100 * linear.score(d).score_z + 0.5) for d in (controls, patients))
    truth = [stats.percentileofscore(pool, value, kind="mean") for value in values]
    scored = cognorm.fit(controls, study(), "linear-rank").score(patients)
    np.testing.assert_allclose(scored.score_percentile, truth, atol=1e-9)


@pytest.mark.parametrize(
    "method", ["naive", "stratified", "stratified-rank", "linear", "linear-rank"]
)
def test_equals_its_formula_on_nhanes(shared, method):
    file = shared / "data/real/nhanes_cognition.csv"
    scored = cognorm.fit(file, shared / "studies/nhanes.toml", method).score(pd.read_csv(file))
    scored = scored.dropna(subset="animals_z")
    names = {"RIDAGEYR": "age", "DMDEDUC2": "education", "CFDAST": "score"}
    data = scored.rename(columns=names).assign(sex=np.where(scored.RIAGENDR == 2, "F", "M"))
    strata = labeller([70, 80], [3, 4])
    z, percentile = formula(method, data, data, strata)
    assert len(scored) == 3106
    if method.endswith("rank"):
        tolerance = 0.6 if method == "linear-rank" else 1e-8
        assert abs(scored.animals_percentile - percentile).max() < tolerance
    else:
        assert (abs(scored.animals_z - z) <= z_tolerance(method, data, data, strata, z)).all()


def test_mid_rank_of_the_worked_example():
    norms = cognorm.fit(pd.DataFrame({"score": [1, 2, 3, 4, 5] * 2}), study(()), "stratified-rank")
    scored = norms.score(patient(score=[0, 3, 3.5, 6]))
    assert list(scored.score_percentile) == [0, 50, 60, 100]
    assert scored.score_z.is_monotonic_increasing and np.isfinite(scored.score_z).all()
    assert "beyond_controls" in scored.score_status[0]


@pytest.mark.parametrize("method", ["stratified", "stratified-rank"])
def test_a_stratum_under_ten_gives_no_z_and_is_not_stored(method):
    controls = pd.DataFrame({"age": [55] * 10 + [75] * 9, "score": [*range(10), *range(81, 90)]})
    norms = cognorm.fit(controls, study({"age": {"bands": [50, 70]}}), method)
    scored = norms.score(patient(age=[55, 75], score=5))
    assert list(scored.score_z.isna()) == [False, True]
    assert scored.score_status[1] == "outside_norms"
    assert "age 70+ (n = 9)" in str(norms)
    assert b"85.0" not in norms.to_bytes()


@pytest.mark.parametrize("n", [40, 150, 600, 5000])
def test_default_bands_leave_nearly_everyone_a_stratum(n):
    controls = cohort(n)
    norms = cognorm.fit(controls, study(), "stratified")
    assert norms.score(controls).score_z.notna().mean() >= 0.98
    assert len(norms.study.covariates["age"].bands) > (n >= 600) * 2
