"""The simple shapes that a covariate's effect usually takes, and how usual each is."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.study.roles import AGE, EDUCATION

POINTS = 49
_CONVEX = 0.07
"""How often age or education has a gain that steepens or a loss that levels off, against once for
the reverse: ageing accelerates, and growth and schooling bring less and less."""


class Shapes(NamedTuple):
    """`curves` is (shapes, points), with up meaning better."""

    curves: Array
    log_prior: Array
    monotone: Array


@cache
def usual_shapes(role: str | None) -> Shapes:
    """`role` is "age", "education", or None for any other covariate."""
    x = np.linspace(0, 1, POINTS)
    line, rate, others = (0.15, 1.3, 1.0) if role == AGE else (0.4, 1.1, 0.3)
    convex = _CONVEX if role else 1.0
    rates = np.array([0.5, 1, 1.5, 2, 2.7, 3.5, 4.5, 6, 9])[:, None]
    powers = np.array([0.25, 0.5, 0.8, 1.1, 1.5, 2, 3])[:, None]
    knees = np.linspace(0.15, 0.75, 7)[:, None]
    middling = np.exp(-(((knees - 0.4) / 0.25) ** 2) / 2)
    steepening = [  # curves, their share of the prior, and how they divide it
        (np.expm1(rates * x), 0.3, np.exp(-rates / rate) * rates**0.7),
        (x ** (1 + powers), 0.3 * others, np.exp(-2 * powers / rate) * powers**0.7),
        (np.logaddexp(0, 14 * (x - knees)), 0.12 * others, middling),
        (special.expit(7 * (x - knees - 0.2)), 0.08 * others, middling),
    ]
    curves, weights = [np.array([x, -x])], [np.full(2, line)]
    for family, share, division in steepening:
        each = share * division.ravel() / division.sum()
        curves += [-family, -family[:, ::-1], family, family[:, ::-1]]
        weights += [each, each, each * convex, each * convex]
    monotone = sum(map(len, curves))
    peaks = np.linspace(0.15, 0.8, 12)[:, None]
    humps = -(np.concatenate([x - peaks, np.sqrt(x + 0.02) - np.sqrt(peaks)]) ** 2)
    each = np.full(len(humps), 0.1 * others / len(humps))
    stacked = np.concatenate([*curves, humps, -humps])
    log_prior = np.log(np.concatenate([*weights, each, each * convex]))
    return Shapes(stacked, log_prior, np.arange(len(stacked)) < monotone)


def shapes_for(covariate: str) -> Shapes:
    return usual_shapes(covariate if covariate in (AGE, EDUCATION) else None)
