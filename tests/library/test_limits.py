"""Where published figures stop: impossible predictions, cliffs, and retest intervals."""

import numpy as np
import polars as pl
import pytest

import cognorm

HEAD = """
title = "Invented norms"
id = "id"
citation.reference = "Invented figures"
covariates.age.covers = [20, 90]
[tests.x]
range = [10, 200]
"""
RETEST = """
better = "higher"
regression = { intercept = 50, sd = 5 }
[tests.x.retest]
first_mean = 50
first_sd = 5
second_mean = 52
second_sd = 5
r = 0.8
"""


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (tmp_path / "paper.toml").write_text(HEAD + text, encoding="utf-8")
        return cognorm.load(tmp_path / "paper.toml")

    return from_text


def test_uds3_gives_no_z_where_it_expects_trails_b_in_under_ten_seconds(caplog):
    age, years, sex = (a.ravel() for a in np.mgrid[40:92, 10:22, 1:3])
    people = pl.DataFrame({"NACCAGE": age, "EDUC": years, "SEX": sex, "TRAILB": 30})
    scored = cognorm.load("uds3").score(people)
    assert "impossible score" in caplog.text
    impossible = 39.076 + 1.635 * age - 4.651 * years + 1.576 * (sex == 2) < 10
    assert impossible.any()
    assert (scored["TRAILB_z"].is_null() == impossible).all()
    assert set(scored.filter(impossible)["TRAILB_status"]) == {"outside_norms"}


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(
    ("equation", "youngest"),
    [
        ("intercept = -20, coefficients.age = 1, sd = 9", 30),
        ("intercept = -20, coefficients.age = 1, sd = 9, possible = [15, inf]", 35),
        ("intercept = -20, coefficients.age = 1, sd = 9, possible = [-inf, inf]", 20),
        ('intercept = 0.6, coefficients.age = 0.01, sd = 0.2, transform = "log10"', 40),
    ],
)
def test_only_possible_predictions_give_a_z(equation, youngest, better, load):
    norms = load(f'better = "{better}"\nregression = {{ {equation} }}')
    scored = norms.score(pl.DataFrame({"age": range(20, 91), "x": 40}))
    assert scored.drop_nulls("x_z")["age"].to_list() == list(range(youngest, 91))


def test_tombaughs_cliff_is_marked():
    people = pl.DataFrame({"age": [64, 65, 67, 70, 58, 77], "education": 16, "trails_b": 90})
    scored = cognorm.load("tombaugh-tmt").score(people)
    assert scored["trails_b_z"][:4].round(2).to_list() == [-1.37, -2.46, -2.46, -0.15]
    assert scored["trails_b_status"].to_list() == ["cliff"] * 4 + ["ok"] * 2


def test_no_cliff_where_both_groups_agree_that_a_score_is_exceptional():
    people = pl.DataFrame({"age": 65, "education": 16, "trails_b": [70, 300]})
    assert set(cognorm.load("tombaugh-tmt").score(people)["trails_b_status"]) == {"ok"}


def test_uds3_stratified_covers_its_open_groups():
    people = pl.DataFrame({"NACCAGE": [72, 97, 35], "EDUC": [8, 18, 24], "SEX": 2, "MOCATOTS": 25})
    z = cognorm.load("uds3-stratified").score(people)["MOCATOTS_z"]
    np.testing.assert_allclose(z, [0.2 / 3.8, 0.5 / 3.1, -2.8 / 2.0])


@pytest.mark.parametrize(
    ("years", "covered"),
    [("years = 1", [0.5, 2]), ("years = [2, 10]", [2, 3, 10]), ("", [0.25, 0.5, 2, 3])],
)
def test_retest_figures_apply_near_their_own_interval(years, covered, load, tmp_path):
    load(RETEST + years).save(tmp_path / "norms.json")
    gaps = np.array([0, 0.25, 0.5, 2, 3, 10, 25])
    visits = pl.DataFrame({"id": 1, "age": 50 + gaps, "x": 52})
    change = cognorm.load(tmp_path / "norms.json").change(visits)
    assert gaps[change["x_change_z"].is_not_null()].tolist() == covered
    assert change["x_change_status"][-1] == "outside_norms"


def test_a_test_needs_only_its_own_covariates():
    norms, man = cognorm.load("uds2"), {"NACCAGE": 80, "EDUC": 12, "SEX": 1}
    assert norms.score(pl.DataFrame(man | {"NACCMMSE": 27}))["mmse_status"][0] == "ok"
    with pytest.raises(cognorm.DataError, match="MEMTIME"):
        norms.score(pl.DataFrame(man | {"MEMUNITS": 12}))
