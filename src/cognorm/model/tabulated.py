"""A slow, smooth function of z, read from a table of cubic pieces."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from cognorm.base.arrays import Numeric
from cognorm.model.surface import as_index, pick

_MAX_Z, _PIECES_A_UNIT = 8, 128
_NODES = (1 + chebyshev.chebpts2(4)) / 2
"""Where each piece is exact. They include its ends, so that the pieces join."""


class Tabulated:
    """A function of z that is held constant beyond ±8, to about ten decimals.

    On a long array, it is quicker than a normal probability and its inverse. A calculator records
    the function itself, which is shorter than its table.
    """

    def __init__(self, function: Callable[[Numeric], Numeric]) -> None:
        starts = np.arange(-_MAX_Z * _PIECES_A_UNIT, _MAX_Z * _PIECES_A_UNIT + 1)
        values = function((starts + _NODES[:, None]) / _PIECES_A_UNIT)
        self._function = function
        self._coefficients = np.linalg.solve(polynomial.polyvander(_NODES, 3), values)

    def __call__(self, z: Numeric) -> Numeric:
        z = np.clip(z, -_MAX_Z, _MAX_Z)
        if not isinstance(z, np.ndarray):
            return self._function(z)
        along = (z + _MAX_Z) * _PIECES_A_UNIT
        piece = as_index(along)
        along -= piece
        value = pick(piece, self._coefficients[-1])
        for coefficient in self._coefficients[-2::-1]:  # Horner's rule
            value *= along
            value += pick(piece, coefficient)
        return value
