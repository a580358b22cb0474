"""The subtraction attack: one control took tests a and b but has no total, and every figure of
the total is compared with those of its parts."""

import numpy as np
import pytest
from cohorts import cohort, study

import cognorm
from cognorm.model.surface import Levels, Line

N, SD = 80, 8
TEST = {"better": "higher", "range": [0, 200]}
STUDY = study() | {"tests": dict.fromkeys(("a", "b", "total"), TEST)}


def controls(seed):
    data = cohort(N, seed).rename(columns={"score": "a"}).assign(b=cohort(N, seed + 100).score)
    # The last control lacks b, and so the total.
    return data.assign(b=data.b[:-1]).eval("total = a + b")


def attacked(method, guess, truth, settings=STUDY):
    """The guesses' root mean square error, in SDs of what is guessed."""
    errors = []
    for data in map(controls, range(30)):
        values = truth(data)
        errors.append((guess(cognorm.fit(data, settings, method)) - values.iloc[-1]) / values.std())
    return np.sqrt(np.mean(np.square(errors)))


def missing_score(means):
    return N * means["a"] - (N - 1) * (means["total"] - means["b"])


def test_the_attack_works_on_exact_means():
    data = controls(0)
    assert missing_score(data[["a", "b", "total"]].mean()) == pytest.approx(data.a.iloc[-1])


@pytest.mark.parametrize("method", ["naive", "stratified", "linear", "linear-rank", "capitani"])
@pytest.mark.parametrize("with_battery", [False, True])
def test_means_do_not_give_the_score(method, with_battery):
    def guess(norms):
        means = {}
        for name, fitted in norms.tests.items():
            means[name] = fitted.distribution.expected({})
            if with_battery:  # the controls' mean z says how far the stored mean is off
                means[name] += norms.battery.members[name].mean * fitted.distribution.sd({}, ())
        return missing_score(means)

    assert attacked(method, guess, lambda data: data.a, STUDY | {"covariates": {}}) > 0.4


def leverage_factor(norms, test, covariate, kind):
    terms = norms.tests[test].distribution.uncertainty.leverage.terms
    factors = (f for term in terms if len(term.factors) > 1 for f in term.factors)
    return next(f for f in factors if f.of == covariate and isinstance(f, kind))


def test_the_leverages_origins_do_not_give_the_age():
    def guess(norms):
        a, b = (leverage_factor(norms, test, "age", Line).origin for test in "ab")
        return N * a - (N - 1) * b

    assert attacked("linear", guess, lambda data: data.age) > 0.4


def test_the_shares_of_levels_do_not_give_the_sex():
    def guess(norms):
        share = -min(leverage_factor(norms, "b", "sex", Levels).values)
        return np.clip(norms.sample.covariates["sex"].counts["male"] - round((N - 1) * share), 0, 1)

    assert attacked("linear", guess, lambda data: (data.sex == "M") * 1) > 0.8


def test_coefficients_do_not_give_the_age():
    """a's coefficients, less those without the last control, point at that control's covariates.
    The attacker is even given X'X."""
    errors = {"exact": [], "stored": []}
    corners = {"age": np.array([0, 1, 0, 0]), "education": np.array([0, 0, 1, 0])}
    corners["sex"] = np.array([0, 0, 0, 1])
    for data in map(controls, range(30)):
        x = np.c_[np.ones(N), data.age, data.education, data.sex == "M"]
        norms, exact, stored = cognorm.fit(data, STUDY, "linear"), {}, {}
        for name, fitted in norms.tests.items():
            has = data[name].notna()
            exact[name] = np.linalg.lstsq(x[has], data[name][has])[0]
            at = fitted.distribution.centre(corners)
            stored[name] = np.append(at[0], at[1:] - at[0])
        for kind, b in (("exact", exact), ("stored", stored)):
            pull = x.T @ x @ (b["a"] - b["total"] + b["b"])
            errors[kind].append(abs(pull[1] / pull[0] - data.age.iloc[-1]))
    assert max(errors["exact"]) < 0.01 and np.median(errors["stored"]) > 2


def test_a_papers_band_means_do_not_give_the_score():
    errors = []
    for data in map(controls, range(8)):
        frames = cognorm.paper_tables(data, STUDY | {"covariates": {"sex": {}}}, "naive").frames
        means = {name: frames[f"{name} bands"]["Mean"][-1] for name in STUDY["tests"]}
        errors.append(missing_score(means) - data.a.iloc[-1])
    assert np.std(errors) > 0.4 * SD


@pytest.mark.parametrize("method", ["stratified", "linear"])
def test_effective_sizes_do_not_give_a_weight(method):
    data = controls(0).assign(w=np.random.default_rng(0).uniform(1, 3, N))
    norms = cognorm.fit(data, STUDY | {"covariates": {}, "weight": "w"}, method)
    sizes = [1 / t.distribution.uncertainty.leverage({"@stratum": 0}) for t in norms.tests.values()]
    sizes += np.ravel(norms.battery.pairs).tolist()
    np.testing.assert_allclose(sizes, np.round(sizes))
