"""Small, lopsided samples: refused plainly, or about right."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, patient, people, study

import cognorm

every_method = pytest.mark.parametrize("method", cognorm.METHODS)


@pytest.mark.parametrize("lows", [[22], [0], [22, 22], [20, 25], [10, 22, 26]])
def test_a_few_low_controls_neither_set_the_step_nor_pass_for_slips(lows):
    controls = people(60).assign(score=lows + [30] * (60 - len(lows)))
    norms = cognorm.fit(controls, study(["age"], range=[0, 30]))
    assert norms.tests["score"].step == 1
    assert -3.5 < norms.score(patient(age=68, score=27)).score_z[0] < -1.5


@every_method
def test_weights_or_margins_that_leave_a_handful_are_refused(method):
    controls = cohort(300).assign(w=[9999] * 3 + [1] * 297, sex=["M"] * 4 + ["F"] * 296)
    raked = study({"age": {}, "sex": {"margins": {"male": 0.9, "female": 0.1}}})
    for settings in (study(top={"weight": "w"}), raked):
        with pytest.raises(cognorm.FitError, match=r"300 controls are as precise as [35],"):
            cognorm.fit(controls, settings, method)


def test_adapting_to_a_handful_is_refused():
    local = cohort(100, 1).assign(w=[9999] * 2 + [1] * 98)
    with pytest.raises(cognorm.FitError, match="as precise as 2,"):
        cognorm.fit(cohort(), study()).adapt(local, weight="w")


def test_change_is_not_learnt_from_a_handful():
    first = cohort(300).assign(id=range(300), w=[1] * 28 + [100] * 272)
    later = first[:30].assign(age=first.age + 1, score=first.score + first.id % 7)
    visits, settings = pd.concat([first, later]), study(top={"id": "id"})
    assert cognorm.fit(visits, settings).tests["score"].retest
    weighted = cognorm.fit(visits, settings | {"weight": "w"})
    assert not weighted.tests["score"].retest and "no norms for change" in str(weighted)


def test_a_level_that_one_weight_dominates_has_no_norms():
    controls = cohort(200).assign(site=["A"] * 4 + ["B", "C"] * 98, w=[1] + [0.01] * 3 + [1] * 196)
    norms = cognorm.fit(controls, study(("age", "site"), {"weight": "w"}), "linear")
    assert list(norms.score(patient(site=["A", "B"])).score_z.isna()) == [True, False]


def with_covariates(count, n, seed):
    rng = np.random.default_rng([seed, n])
    names = ["age", *(f"x{i}" for i in range(1, count))]
    frame = pd.DataFrame(rng.integers(50, 81, (n, count)), columns=names)
    return frame.assign(score=np.round(80 - frame.age / 2 + rng.normal(0, 8, n)))


@pytest.mark.parametrize(
    ("method", "fewest"), [("linear", 45), ("linear-rank", 63), ("scam", 72), ("joint", 45)]
)
def test_the_fewest_controls_for_eight_covariates_flag_about_the_right_share(method, fewest):
    new = with_covariates(8, 1000, 0)
    settings = study(list(new.columns[:-1]))
    with pytest.raises(cognorm.FitError, match=f"too few for 9 coefficients, which need {fewest}"):
        cognorm.fit(with_covariates(8, fewest - 1, 0), settings, method)
    fits = (cognorm.fit(with_covariates(8, fewest, seed), settings, method) for seed in range(20))
    assert (
        0.03
        < np.mean([(norms.score(new).score_z.dropna() < -1.645).mean() for norms in fits])
        < 0.1
    )


def test_adapting_many_covariates_to_few_controls_flags_about_the_right_share():
    new = with_covariates(20, 1000, 0)
    norms = cognorm.fit(with_covariates(20, 600, 0), study(list(new.columns[:-1])), "linear")
    fits = (norms.adapt(with_covariates(20, 12, seed)) for seed in range(10))
    assert 0.03 < np.mean([(local.score(new).score_z < -1.645).mean() for local in fits]) < 0.1


def extreme_sample(seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([10, 20, 40, 120])

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    def all_but_one(usual, other):
        return np.append(np.full(n - 1, usual), other)

    age = one_of(rng.integers(50, 90, n), rng.choice([60, 61], n), all_but_one(60, 90))
    score = one_of(all_but_one(30, 22), rng.integers(0, 2, n), (age < 65) * rng.integers(0, 30, n))
    w = one_of(np.full(n, 1e200), all_but_one(1, 1e-200), np.where(age > 65, 1e-9, 1))
    covariates = one_of([], ["age"], ["age", "education", "sex"])
    return people(n, seed).assign(age=age, score=score, w=w), study(covariates, {"weight": "w"})


@every_method
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extreme_samples_are_fitted_or_refused(method):
    fitted = 0
    for controls, settings in map(extreme_sample, range(60)):
        with contextlib.suppress(cognorm.CognormError):
            assert not np.isinf(
                cognorm.fit(controls, settings, method).score(controls).score_z
            ).any()
            fitted += 1
    assert fitted
