"""Kornak's two stages against R's scam 1.2-22 and mgcv."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, patient, people, study

import cognorm
from cognorm.methods.scam.spread import sd_windows

FROZEN = pd.read_csv(Path(__file__).with_name("scam_reference.csv"))
PLAIN = {"sd_shape": "increasing", "weight_windows": False}
CASES = {
    "weighted": ("trails_b", {"sd_shape": "increasing"}),
    "unweighted": ("moca", PLAIN),
    "free_sd": ("animals", {"sd_shape": "free"}),
    "falling_sd": ("vegetables", PLAIN | {"sd_shape": "decreasing"}),
    "monotone_education": ("trails_b", PLAIN | {"education": "monotone"}),
    "linear_first_sd": ("trails_a", PLAIN | {"first_stage_sd": "linear"}),
    "outliers": ("trails_a", PLAIN | {"outlier_z": 4}),
}


def z_difference(norms, reference, codes):
    """RMS difference from R's z, over its grid of people and z from -2 to 2."""
    at = {key: reference[key].unique() for key in ("age", "education", "sex")}
    names = {"M": "male", "F": "female"} | codes
    reference = reference.assign(sex=reference.sex.astype(str).replace(names))
    ours = pd.DataFrame(norms.table(at=at).to_dict(as_series=False))
    both = reference.merge(ours, on=list(at), suffixes=("", "_ours"))
    assert len(both) == len(reference)
    errors = [(both["mean"] + z * both.sd - both.expected) / both.sd_ours - z for z in range(-2, 3)]
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_r_on_the_example(case, example_controls, example_study):
    (name, settings), reference = CASES[case], FROZEN[FROZEN.case == case]
    whole = example_study.model_dump(exclude_none=True)
    test = whole["tests"][name] | {"age_effect": "worsens", "scam": settings}
    norms = cognorm.fit(example_controls, whole | {"tests": {name: test}}, "scam")
    assert z_difference(norms, reference, {"1": "male"}) < 0.025
    details = norms.tests[name].details
    assert details["r2_additive"] == pytest.approx(reference.r2_additive.iloc[0], abs=0.001)
    assert details["r2_sd"] == pytest.approx(reference.r2_sd.iloc[0], abs=0.02)


@pytest.mark.parametrize("case", ["GEMS", "MOCA", "CFDAST", "CFDDS"])
def test_agrees_with_r_on_real_data(shared, case):
    summary = pd.read_csv(shared / "reference/kornak_summary.csv", index_col="case").loc[case]
    if case.startswith("CFD"):
        data = pd.read_csv(shared / "data/real/nhanes_cognition.csv").query("DMDEDUC2 <= 5")
        data = data.rename(columns={"RIDAGEYR": "age", "DMDEDUC2": "education", "RIAGENDR": "sex"})
    else:
        data = pd.read_csv(shared / f"data/real/italy_{case.lower()}.csv")
    shape = {"mpi": "increasing", "mpd": "decreasing", "free": "free"}[summary.sd_shape]
    settings = {"sd_shape": shape, "weight_windows": bool(summary.weighted)}
    norms = cognorm.fit(
        data, study(column=case, range=[0, 133], age_effect="worsens", scam=settings), "scam"
    )
    reference = pd.read_csv(shared / "reference/kornak_fits.csv").query("case == @case")
    assert z_difference(norms, reference, {}) < 0.01
    for statistic in ("r2_linear", "r2_additive", "r2_sd"):
        assert norms.tests["score"].details[statistic] == pytest.approx(
            summary[statistic], abs=0.005
        )


def test_windows_are_sample_sds_within_five_years():
    data = cohort(200)
    windows = sd_windows(data.age.to_numpy(float), data.score.to_numpy(), np.ones(200), None)
    truth = [data.score[abs(data.age - age) <= 5].std() for age in range(50, 86)]
    np.testing.assert_allclose(windows.sd, truth)


@pytest.mark.parametrize(
    ("mean", "sd", "age_effect", "sd_shape"),
    [
        (lambda a: -8 * a, lambda a: 5 + 2 * a, "worsens", "increasing"),
        (lambda a: 8 * a, lambda a: 5 - 2 * a, "improves", "decreasing"),
        (lambda a: -8 * a * a, lambda a: 3 + 5 * a * a, "free", "free"),
    ],
)
@pytest.mark.parametrize("education", ["linear", "monotone"])
def test_chooses_shapes_from_the_data_and_records_them(mean, sd, age_effect, sd_shape, education):
    who, rng = people(4000), np.random.default_rng(0)
    a = (who.age - 67.5) / 17.5
    data = who.assign(score=rng.normal(40 + mean(a) + who.education, sd(a)))
    norms = cognorm.fit(data, study(scam={"education": education}), "scam")
    details = norms.tests["score"].details
    assert (details["age_effect"], details["sd_shape"]) == (age_effect, sd_shape)
    at_mean = norms.score(patient(age=60, score=54 + mean(-7.5 / 17.5)))
    assert abs(at_mean.score_z[0]) < 0.15


def test_refuses_without_age():
    with pytest.raises(cognorm.FitError, match="needs a numeric age"):
        cognorm.fit(cohort(), study(("education",)), "scam")
