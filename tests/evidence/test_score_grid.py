import numpy as np
import polars as pl
import pytest
from evidence.simulated import STUDY, people

import cognorm


def test_the_uds_columns_of_kornaks_table_2_come_out_corrected(shared):
    paper = pl.read_csv(shared / "data/published/kornak2019_table2.csv")
    grid = cognorm.score_grid({"ANIMALS": 18, "TRAILB": 65}, "uds3")
    assert grid.select("age", "education").rows() == paper.select("age", "education").rows()
    for test in ("ANIMALS", "TRAILB"):
        correct = paper[f"{test.lower()}_uds_z_correct"]
        np.testing.assert_allclose(grid[f"{test}: uds3"], correct, atol=0.002)


def test_each_column_is_what_those_norms_score():
    frame, at = people(200), {"age": [55, 80, 110], "sex": ["male"]}
    other = cognorm.fit(people(100, seed=1), STUDY, "linear")
    grid = cognorm.score_grid(
        {"memory": 70}, {"other": other}, controls=frame, study=STUDY, methods="scam", at=at
    )
    for column, norms in (("scam", cognorm.fit(frame, STUDY, "scam")), ("other", other)):
        scored = norms.score(grid.with_columns(memory=70))
        assert grid[f"memory: {column}"].to_list() == scored["memory_z"].to_list()
    assert grid["memory: other"].is_null().to_list() == (grid["age"] == 110).to_list()


def test_a_tests_column_links_it_to_published_norms(example_controls, example_study):
    grid = cognorm.score_grid(
        {"trails_b": 65}, "uds3", controls=example_controls, study=example_study, methods="naive"
    )
    assert grid.columns[3:] == ["trails_b: naive", "trails_b: uds3"]


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ({"ANIMALS": 99}, {}, "not a possible score"),
        ({"ANIMALS": "many"}, {}, "not a possible score"),
        ({"ANIMAL": 9}, {}, 'Did you mean "ANIMALS"'),
        ({"ANIMALS": 9}, {"at": {"aeg": [60]}}, 'Did you mean "age"'),
        ({"ANIMALS": 9}, {"at": {"sex": ["x"]}}, "known levels"),
        ({"ANIMALS": 9}, {"at": {"age": []}}, "needs 1 to"),
        ({"ANIMALS": 9}, {"study": STUDY}, "both the controls and the study"),
    ],
)
def test_refusals(scores, options, message):
    with pytest.raises(cognorm.CognormError, match=message):
        cognorm.score_grid(scores, "uds3", **options)
