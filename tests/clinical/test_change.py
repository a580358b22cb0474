import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, people, study

import cognorm
from cognorm.model.retest import RetestFigures

TIMED = study(top={"id": "id"}, better="lower", range=[0, 300])


def visits(n, seed, count=2):
    """A skewed, timed test with practice that fades, ageing, and regression to the mean."""
    who, rng = people(n, seed).assign(id=range(n)), np.random.default_rng([seed, 7])
    trait, age, parts = rng.normal(size=n), who.age.to_numpy(float), []
    for visit in range(count):
        gap = rng.uniform(0.5, 3, n) * (visit > 0)
        age = age + gap
        practice = (0.5 * np.exp(-gap / 2) + 0.1 * visit) * (visit > 0)
        ability = 0.8 * trait + 0.6 * rng.normal(size=n) - 0.04 * (age - 65) + practice
        parts.append(
            who.assign(
                age=age.round(2), score=np.minimum(20 + 45 * np.exp(-0.45 * ability), 300).round()
            )
        )
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("method", ["joint", "linear"])
def test_five_percent_of_stable_people_are_flagged_at_any_first_score(method):
    new, rates = visits(15_000, 99), []
    for seed in range(4):
        norms = cognorm.fit(visits(2000, seed), TIMED, method)
        third = pd.qcut(norms.score(new[:15_000]).score_z.to_numpy(), 3, labels=False)
        change = norms.change(new).score_change_z.to_numpy()[15_000:]
        rates.append(
            [np.mean(change[(third == k) & np.isfinite(change)] <= -1.645) for k in range(3)]
        )
    assert np.mean(rates, axis=0) == pytest.approx([0.05] * 3, abs=0.01)


def test_practice_and_interval_are_allowed_for():
    new = visits(4000, 99, count=3)
    change = cognorm.fit(visits(3000, 0, count=3), TIMED).change(new).score_change_z.to_numpy()
    soon = (new.age[4000:8000].to_numpy() - new.age[:4000].to_numpy()) < 1.2
    means = [
        np.nanmean(part)
        for part in (change[4000:8000][soon], change[4000:8000][~soon], change[8000:])
    ]
    assert means == pytest.approx([0, 0, 0], abs=0.1)


def test_rows_come_back_in_order_with_a_status():
    norms = cognorm.fit(visits(500, 0), TIMED)
    rows = [
        (1, 71.5, 200),
        (1, 70, 60),
        (2, 70, None),
        (2, 71, 60),
        (2, 72, 60),
        (3, 60, 60),
        (3, 75, 60),
        (1, 72, 996),
    ]
    data = pd.DataFrame(rows, columns=["id", "age", "score"]).assign(education=12, sex="F")
    changed = norms.change(data)
    assert list(changed.score_change_status) == [
        "ok",
        "first_visit",
        "missing",
        "first_visit",
        "ok",
        "first_visit",
        "outside_norms",
        "invalid_score",
    ]
    assert list(changed.score_change_z.notna()) == list(changed.score_change_status == "ok")
    assert changed.score_change_z[0] < -3 and changed.score_change_percentile[0] < 0.2
    pd.testing.assert_frame_equal(norms.change(data[::-1]).sort_index(), changed)


def test_a_stable_patient_far_below_the_controls_has_not_declined():
    norms = cognorm.fit(visits(500, 0), TIMED, "naive")
    data = pd.DataFrame(
        {"id": 1, "age": [60, 62], "education": 12, "sex": "F", "score": [299, 299]}
    )
    far, edge = (
        norms.change(data.assign(score=s)).iloc[1]
        for s in (299, norms.tests["score"].support.scores[1])
    )
    assert "extrapolated" in far.score_change_status
    assert far.score_change_z == pytest.approx(edge.score_change_z, abs=0.1)


@pytest.mark.parametrize(
    ("index", "expected", "error"),
    [("jacobson-truax", 100, 6.928), ("chelune", 106, 6.928), ("regression", 107.176, 5.199)],
)
def test_classic_indices_give_the_worked_values(index, expected, error):
    figures = RetestFigures(first_mean=103, first_sd=10, second_mean=109, second_sd=8, r=0.76)
    assert figures.standard_change(100, 95, index) == pytest.approx(
        (95 - expected) / error, abs=1e-3
    )


def test_a_classic_index_from_the_controls_own_figures():
    controls = visits(300, 0)
    first, second = controls.score.to_numpy().reshape(2, -1)
    norms = cognorm.fit(controls, TIMED)
    stored_sd = norms.tests["score"].retest.figures.first_sd
    assert stored_sd == pytest.approx(
        first.std(ddof=1), rel=0.5 / first.size
    )  # rounded for privacy
    stored_r = norms.tests["score"].retest.figures.r
    assert stored_r == pytest.approx(np.corrcoef(first, second)[0, 1], abs=1 / first.size)
    error = stored_sd * np.sqrt(2 * (1 - stored_r))
    changed = norms.change(controls, index="jacobson-truax")
    np.testing.assert_allclose(changed.score_change_z[300:], (first - second) / error, atol=1e-9)


def test_norms_without_repeated_visits_say_so():
    with pytest.raises(cognorm.CognormError, match="know nothing of change"):
        cognorm.fit(cohort(), study(), "linear").change(visits(20, 0))


def test_command_line(cli, tmp_path):
    cognorm.fit(visits(300, 0), TIMED).save(tmp_path / "norms.json")
    visits(5, 1).rename(columns={"id": "who"}).to_csv(tmp_path / "visits.csv", index=False)
    cli("change", "norms.json", "visits.csv", "--column", "id=who", "-o", "change.csv")
    assert (
        list(pd.read_csv(tmp_path / "change.csv").score_change_z.notna())
        == [False] * 5 + [True] * 5
    )


def test_a_coarse_and_reliable_scale_does_not_flag_too_many():
    def spans(n, seed):
        rng = np.random.default_rng(seed)
        ability, age = rng.normal(0, 0.95, n), rng.integers(50, 86, n)
        scores = [(7.4 - 0.02 * age + ability + rng.normal(0, 0.3, n)).round() for _ in range(2)]
        columns = {"id": np.tile(range(n), 2), "age": np.append(age, age + 1)}
        return pd.DataFrame(columns | {"score": np.clip(np.ravel(scores), 3, 9)})

    norms = cognorm.fit(spans(3000, 0), study(("age",), {"id": "id"}, range=[3, 9]))
    changed = norms.change(new := spans(5000, 1)).score_change_z[5000:].to_numpy()
    drop = -np.diff(new.score.to_numpy().reshape(2, -1), axis=0)[0]
    assert (changed <= -1.645).mean() < 0.06 and (changed[drop == 2] <= -1.645).mean() > 0.8


def test_an_interval_that_the_norms_do_not_cover_is_named(caplog):
    data = pd.DataFrame({"id": 1, "age": [70, 71, 72], "education": 14, "sex": "female"})
    result = cognorm.load("eliassen-change").change(data.assign(trails_b=90))
    assert list(result.trails_b_change_status) == ["first_visit", "outside_norms", "ok"]
    assert "only 1.5 to 3 years" in caplog.text and "1 here, such as one at year 1." in caplog.text
