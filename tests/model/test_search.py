"""The quick search and the warp, against NumPy's own."""

import numpy as np
import pytest

from cognorm.model.search import count_up_to
from cognorm.model.shape import Warp

RNG = np.random.default_rng(0)
EDGES = {
    "even": np.arange(40) + 0.5,
    "uneven": np.sinh(np.linspace(-6, 3, 60)),
    "some crowded": np.array([-3, 0, 1e-9, 2e-9, 3e-9, 7, 7 + 1e-12]),
    "very crowded": np.append(np.linspace(0, 1e-6, 30), 500),
    "one": np.array([2.0]),
    "none": np.array([]),
}


@pytest.mark.parametrize("edges", EDGES.values(), ids=EDGES)
def test_many_values_are_placed_as_a_binary_search_places_them(edges):
    beside = [np.nextafter(edges, side) for side in (-np.inf, np.inf)]
    far = [-np.inf, -1e300, 1e300, np.inf]
    values = np.concatenate([edges, *beside, far, RNG.normal(0, 30, 10_000)])
    assert np.array_equal(count_up_to(edges, values), np.searchsorted(edges, values, side="right"))


@pytest.mark.parametrize("size", [10, 10_000])
def test_a_warp_joins_its_points_and_goes_straight_on_past_them(size):
    warp, scores = Warp(scores=(0, 1, 5, 6), values=(0, 2, 4, 7)), np.linspace(-10, 16, size)
    expected = np.interp(scores, [-10, 1, 5, 16], [-20, 2, 4, 37])
    assert warp(scores) == pytest.approx(expected)
    assert warp.inverse(expected) == pytest.approx(scores)
