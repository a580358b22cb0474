"""Nothing in a norm file singles out a control."""

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, study

import cognorm
from cognorm.evidence.fits import read_fits


def test_subtracting_means_does_not_reveal_the_one_who_dropped_out():
    errors = []
    for seed in range(20):
        first = cohort(60, seed).assign(id=range(60))
        later = first.assign(age=first.age + 1, score=first.score + first.id % 7)[:-1]
        fitted = cognorm.fit(pd.concat([first, later]), study(top={"id": "id"}), "naive")
        figures = fitted.tests["score"].retest.figures
        guess = first.score.sum() - figures.n * figures.first_mean
        errors.append(guess - first.score.iloc[-1])
    assert np.std(errors) > 2.5


def test_adapted_norms_hold_no_exact_mean_age():
    local = cohort(51, 1)
    saved = cognorm.fit(cohort(), study()).adapt(local).to_bytes().decode()
    assert local.age.mean() % 0.125 and f"{local.age.mean():.9f}"[:7] not in saved


def test_weighted_counts_are_nobodys_weight():
    data = cohort(300).assign(w=np.random.default_rng(0).uniform(1, 30, 300))
    norms = cognorm.fit(data, study(top={"weight": "w"}), "linear-rank")
    (tally,) = norms.tests["score"].distribution.shape.tallies
    assert not np.any(np.array(tally.counts) % 0.25)
    assert sum(tally.counts) == pytest.approx(data.w.sum() ** 2 / (data.w**2).sum(), abs=0.125)


@pytest.mark.parametrize("top", [{"id": "MRN"}, {}])
def test_ids_in_a_condition_are_withheld(top):
    column = top.get("id", "patient_id")
    data = cohort(100).assign(**{column: [f"X{700 + i}" for i in range(100)]})
    keep = f"{column} NOT IN ('X717') AND 'X718' <> {column} AND age < 92"
    norms = cognorm.fit(data, study(top=top | {"keep": keep}))
    assert norms.sample.n == 98 and b"X71" not in norms.to_bytes() and "age < 92" in str(norms)
    assert b"X71" not in norms.adapt(data, keep=keep).to_bytes()
    assert norms.score(data).score_z.notna().all()
    with pytest.raises(cognorm.StudyError, match="Use the original study"):
        cognorm.fit(data, norms.study)


def test_the_only_control_of_a_site_is_in_no_figure_or_table():
    data = cohort(201).assign(site=[*"AB" * 100, "Z"])
    data.loc[200, "score"] = 3
    (fits,) = read_fits(data, study(("age", "site")))
    assert fits.sample.score.size == fits.fitted.n == 200 and 3 not in fits.sample.score


@pytest.mark.parametrize(
    ("condition", "secret"),
    [
        ("MRN NOT IN (880007)", "880007"),
        ("x NOT BETWEEN 417 AND 418", "418"),
        ("who <> 'Person 9'", "Person 9"),
        ("LOWER(who) NOT LIKE '%son 19'", "son 19"),
        ("COALESCE(remark, 'none') <> 'sister of Q'", "sister"),
        ("examiner <> 'Dr Q'", "Dr Q"),
    ],
)
def test_no_name_or_record_number_in_a_condition_is_published(condition, secret, tmp_path):
    data = cohort(100).assign(
        MRN=np.arange(100) + 880001,
        x=np.arange(100) + 400,
        who=[f"Person {i}" for i in range(100)],
        remark=["sister of Q"] + [None] * 99,
        examiner=["Dr Q"] * 10 + ["Dr R"] * 90,
        group="control",
        cdr=0,
        id=range(100),
    )
    keep = f"group = 'control' AND cdr = 0 AND {condition}"
    settings = study(top={"id": "id", "keep": keep, "robust": {"always": condition}})
    norms = cognorm.fit(data, settings, "linear")
    for published in (norms, norms.adapt(data, keep=keep)):
        assert secret not in published.study.model_dump_json() + published.sample.model_dump_json()
        assert published.study.keep.startswith("group = 'control' AND cdr = 0 AND")


def test_a_name_that_recurs_at_every_visit_is_withheld_without_an_id():
    data = cohort(300).assign(who=[f"Person{i % 50}" for i in range(300)])
    norms = cognorm.fit(data, study(top={"keep": "who <> 'Person9'"}), "linear")
    assert norms.sample.n == 294 and b"Person9" not in norms.to_bytes()
