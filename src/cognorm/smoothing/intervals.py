"""The likelihood of normal deviates that are known only to lie in an interval."""

from typing import Protocol

import numpy as np
from scipy import special

from cognorm.base.arrays import Array

OPEN = np.array([[-40.0], [40.0]])
"""Stands for the lower and upper edge of an interval that takes a whole tail."""


class Edges(Protocol):
    """`w` is (2, observations): each interval's lower and upper edge, which depend on `size`
    coefficients."""

    w: Array
    size: int

    def jacobian(self, lower: Array, upper: Array | None, out: Array) -> None:
        """Fill `out`, (size, observations), with the derivatives of lower·w[0] + upper·w[1]."""


class IntervalLikelihood:
    """`wild` is the chance of each observation whatever the model, as from a slip of the pen.

    It caps how hard a wild observation can pull a fit.
    """

    def __init__(self, edges: Edges, weights: Array, wild: Array | float) -> None:
        w = edges.w
        lower, upper = special.ndtr(np.where(w[0] + w[1] > 0, -w, w))  # in the nearer tail
        self.edges, self.weights, self.wild = edges, weights, wild
        self.chance = np.abs(upper - lower)
        self.value = float(weights @ np.log(self.chance + wild))

    def wildness(self) -> Array:
        """The probability that each observation is a wild one."""
        return self.wild / (self.chance + self.wild)

    def derivatives(self) -> tuple[Array, Array]:
        """The gradient, and the Gauss-Newton information, which is never indefinite."""
        w = self.edges.w
        trust = np.sqrt(self.weights * (1 - self.wildness()))
        low, high = density(w) / np.maximum(self.chance, 1e-30)
        # The Cholesky factor of the 2 × 2 curvature in the edges. The clip undoes rounding error.
        first = np.sqrt(np.maximum(high * (high + w[1]), 1e-6 * high * high) + 1e-200)
        cross = -low * high / first
        least = 1e-6 * np.minimum(low * low, 1) + 1e-200
        second = np.sqrt(np.clip(low * (low - w[0]) - cross * cross, least, 1))
        root = np.empty((self.edges.size, 2, w.shape[1]))
        self.edges.jacobian(cross * trust, first * trust, root[:, 0])
        self.edges.jacobian(second * trust, None, root[:, 1])
        pull = high / first
        residuals = np.concatenate([pull * trust, (-low - cross * pull) / second * trust])
        flat = root.reshape(self.edges.size, -1)
        return flat @ residuals, flat @ flat.T


def density(w: Array) -> Array:
    return np.exp(-0.5 * np.minimum(w * w, 400)) / np.sqrt(2 * np.pi)
