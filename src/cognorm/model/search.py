"""Find which piece of an uneven grid each value lies in, and interpolate along it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cognorm.base.arrays import Array
from cognorm.model.surface import as_index, pick

_BUCKETS = 4096
_MAX_EDGES_A_BUCKET = 8


def interpolate(x: Any, xs: ArrayLike, ys: ArrayLike) -> Any:
    """Follow straight pieces through the points. The first and the last go on past the ends."""
    xs, ys = np.asarray(xs, float), np.asarray(ys, float)
    piece = count_up_to(xs[1:-1], x)
    slope = pick(piece, np.diff(ys) / np.diff(xs))
    return pick(piece, ys[:-1]) + (x - pick(piece, xs[:-1])) * slope


def count_up_to(edges: Array, value: Any) -> Any:
    """Count the rising edges at or below a value.

    For many values, even buckets find nearly the place, over twice as quickly as a binary search.
    """
    if isinstance(value, np.ndarray) and value.size > _BUCKETS and edges.size > 1:

        def bucket(x: Array) -> Array:
            along = np.clip(x, edges[0], edges[-1]) - edges[0]
            return as_index(along * (_BUCKETS / (edges[-1] - edges[0])))

        in_bucket = np.bincount(bucket(edges))
        if in_bucket.max() <= _MAX_EDGES_A_BUCKET:
            count = pick(bucket(value), in_bucket.cumsum() - in_bucket)
            for _ in range(in_bucket.max()):
                count += value >= pick(count, np.append(edges, np.nan))
            return count
    return np.searchsorted(edges, value, side="right")
