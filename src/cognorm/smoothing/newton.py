"""Maximising a penalised likelihood while the penalty's scales are learnt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cognorm.arrays import Array
from cognorm.errors import FitError
from cognorm.smoothing.shrinkage import Prior

_MOST_STEPS = 200
_LEARNING_STEPS = 25
_CLOSE_ENOUGH = 0.02
"""The squared length, in standard errors, of a step too small to matter."""


class Likelihood(Protocol):
    value: float

    def derivatives(self) -> tuple[Array, Array]: ...


@dataclass(frozen=True)
class Posterior:
    mean: Array
    covariance: Array
    edf: Array
    """How much of each coefficient the data decide, from 0 to 1."""
    prior_mean: Array
    prior_precision: Array


def maximise(
    parts: Sequence[Callable[[Array], Likelihood]], prior: Prior, start: Array
) -> Posterior:
    """Gauss-Newton steps with a line search. The log likelihood is the sum over `parts`."""
    coefficients, precision = start, prior.initial_precision()
    value, gradient, information = _evaluate(parts, start)
    for iteration in range(_MOST_STEPS):
        distance = coefficients - prior.mean
        if 0 < iteration < _LEARNING_STEPS:
            precision = prior.learn(precision, information, gradient + information @ distance)
        slope = gradient - precision @ distance
        step = np.linalg.solve(information + precision, slope)
        promise = step @ slope
        if promise < _CLOSE_ENOUGH and iteration > 1:
            covariance = np.linalg.inv(information + precision)
            edf = np.einsum("ij,ji->i", covariance, information)
            return Posterior(coefficients + step, covariance, edf, prior.mean, precision)
        before = value - distance @ precision @ distance / 2
        for length in 0.4 ** np.arange(20):
            trial = _evaluate(parts, coefficients + length * step)
            moved = distance + length * step
            if trial[0] - moved @ precision @ moved / 2 >= before + 0.1 * length * promise - 1e-9:
                break
        else:
            break
        coefficients = coefficients + length * step
        value, gradient, information = trial
    raise FitError(
        "the fit did not settle. Check the test's range and look for undeclared missing codes, "
        "or name another method for it."
    )


def _evaluate(
    parts: Sequence[Callable[[Array], Likelihood]], coefficients: Array
) -> tuple[float, Array, Array]:
    value, gradient, information = 0.0, 0 * coefficients, np.zeros((coefficients.size,) * 2)
    with np.errstate(all="ignore"):  # a wild trial step gives NaN, which the search rejects
        for part in parts:
            likelihood = part(coefficients)
            first, second = likelihood.derivatives()
            value, gradient, information = (
                value + likelihood.value,
                gradient + first,
                information + second,
            )
    return value, gradient, information
