"""The rising, falling and free curves that both stages are made of."""

import numpy as np

from cognorm.base.arrays import Array
from cognorm.smoothing.basis import Basis
from cognorm.smoothing.monotone import LEAST_LOG_LAMBDA, SPLINES, Smooth, fit_monotone, rising_basis
from cognorm.smoothing.thin_plate import fit_ridge, thin_plate_basis


def curve_basis(name: str, values: Array, span: tuple[float, float], shape: int) -> Basis:
    width = span[1] - span[0]
    pieces = int(width) * -(-70 // int(width)) if width % 1 == 0 and width <= 150 else 140
    share = np.linspace(0, 1, pieces + 1)
    table = (
        shape * rising_basis(share)
        if shape
        else thin_plate_basis((values - span[0]) / width, share)
    )
    return Basis(name, table, span)


def solve(
    matrix: Array,
    y: Array,
    weights: Array,
    n: float,
    free: int,
    monotone: int,
    least: float = LEAST_LOG_LAMBDA,
) -> Smooth:
    """`matrix` ends with a thin plate basis of `free` rows, and then `monotone` rising bases."""
    level = weights @ y / weights.sum()
    y, weighted = y - level, matrix * weights
    gram, moment, squares = weighted @ matrix.T, weighted @ y, float(weights @ y**2)
    if free:
        end = len(matrix) - monotone * (SPLINES - 1)
        smooth = fit_ridge(gram, moment, squares, n, np.arange(len(matrix)) > end - free)
        # Beside a monotone term, the free one keeps the smoothness that it has when both are free.
        gram[:end, :end] = smooth.precision[:end, :end]
    if monotone:
        smooth = fit_monotone(gram, moment, squares, n, monotone, least)
    smooth.coefficients[0] += level
    return smooth
