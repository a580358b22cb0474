"""Linear constraints, `rows @ coefficients ≥ 0`, on a Gaussian posterior.

`rows` is (constraints, coefficients).
"""

import daqp
import numpy as np

from cognorm.base.arrays import Array
from cognorm.base.errors import FitError
from cognorm.smoothing.newton import Posterior

_MARGIN = 1e-5
"""In standard errors. Each constraint holds by this much, so rounding cannot break it."""


def standard_scores(posterior: Posterior, rows: Array) -> Array:
    """How many standard errors each inequality holds by."""
    return _standardised(posterior, rows) @ posterior.mean


def constrained_mode(posterior: Posterior, rows: Array) -> Array:
    """The most probable point that meets the constraints.

    In whitened coordinates, that is the shortest feasible move from the mean: a quadratic program.
    """
    rows = _standardised(posterior, rows)
    root = np.linalg.cholesky(posterior.covariance)
    # SciPy's nnls gives the same move, but importing scipy.optimize takes longer than a small fit.
    size, unbounded = len(root), np.full(len(rows), 1e30)
    lowest = _MARGIN - rows @ posterior.mean
    move, _, outcome, _ = daqp.solve(np.eye(size), np.zeros(size), rows @ root, unbounded, lowest)
    if outcome < 1:
        raise FitError("age_effect_infeasible")
    return posterior.mean + root @ move


def _standardised(posterior: Posterior, rows: Array) -> Array:
    return rows / np.sqrt(((rows @ posterior.covariance) * rows).sum(axis=1))[:, None]
