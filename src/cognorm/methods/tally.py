"""Counting controls on a grid, for the two rank methods."""

import numpy as np

from cognorm.base.arrays import Array, effective_count, publishable_counts
from cognorm.model.ranks import Tally, grid_point


def tally(standard: Array, weights: Array, grid: float) -> Tally:
    points, index = np.unique(grid_point(standard, grid), return_inverse=True)
    counts = np.bincount(index, weights) * (effective_count(weights) / weights.sum())
    counts = np.diff(publishable_counts(counts.cumsum()), prepend=0)
    held = counts > 0
    return Tally(points=points[held].astype(int).tolist(), counts=counts[held].tolist())
