"""The library's search box finds a test by the names that people use."""

import pytest

from cognorm.api.finding import search


@pytest.mark.parametrize("query", ["trails b", "Trail Making Test B", "trails_b"])
def test_a_test_is_found_however_its_name_is_typed(query):
    assert search(query)["tombaugh-tmt"] == ["trails_b"]


def test_part_of_a_word_is_enough():
    assert "ravlt_total" in search("avlt")["mayo"]
