"""The simple shapes that a covariate's effect usually takes, and how usual each is."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.methods import priors
from cognorm.study.roles import AGE, EDUCATION

POINTS = 49
"""The size of the even grid on which a covariate's curves are tabulated."""
_KNEE_SHARPNESS, _SIGMOID_SLOPE = 14, 7
"""A knee turns within about a third of the range, and a sigmoid within about two thirds."""
_SIGMOID_LAG = 0.2
"""How far a sigmoid's midpoint lies after its knee, as a share of the range."""


class Shapes(NamedTuple):
    """`curves` is (shapes, points), with up meaning better. The others have a value a shape."""

    curves: Array
    log_prior: Array
    monotone: Array


@cache
def _usual_shapes(prior: priors.ShapePrior) -> Shapes:
    x = np.linspace(0, 1, POINTS)
    # Each family is a grid of curves, from nearly straight to sharply curved, or early to late.
    rates = np.array([0.5, 1, 1.5, 2, 2.7, 3.5, 4.5, 6, 9])[:, None]
    powers = np.array([0.25, 0.5, 0.8, 1.1, 1.5, 2, 3])[:, None]
    knees = np.linspace(0.15, 0.75, 7)[:, None]
    peaks = np.linspace(0.15, 0.8, 12)[:, None]
    by_rate = np.exp(-rates / prior.curvature) * rates**priors.CURVATURE_EXPONENT
    by_power = np.exp(-2 * powers / prior.curvature) * powers**priors.CURVATURE_EXPONENT
    by_knee = np.exp(-(((knees - priors.KNEE_PLACE.mean) / priors.KNEE_PLACE.sd) ** 2) / 2)
    other = prior.non_exponential_weight
    families = [  # rising curves, their total weight, and how they divide it
        (np.expm1(rates * x), priors.EXPONENTIAL_WEIGHT, by_rate),
        (x ** (1 + powers), priors.POWER_WEIGHT * other, by_power),
        (np.logaddexp(0, _KNEE_SHARPNESS * (x - knees)), priors.KNEE_WEIGHT * other, by_knee),
        (
            special.expit(_SIGMOID_SLOPE * (x - knees - _SIGMOID_LAG)),
            priors.SIGMOID_WEIGHT * other,
            by_knee,
        ),
    ]
    curves, weights = [np.array([x, -x])], [np.full(2, prior.line_weight)]
    for family, total, division in families:
        concave = total * division.ravel() / division.sum()
        convex = concave * prior.convex_weight
        curves += [-family, -family[:, ::-1], family, family[:, ::-1]]
        weights += [concave, concave, convex, convex]
    monotone = sum(map(len, curves))
    # Parabolas in x, and in its square root, which rise quickly and fall slowly.
    humps = -(np.concatenate([x - peaks, np.sqrt(x + 0.02) - np.sqrt(peaks)]) ** 2)
    each = np.full(len(humps), priors.HUMP_WEIGHT * other / len(humps))
    stacked = np.concatenate([*curves, humps, -humps])
    log_prior = np.log(np.concatenate([*weights, each, each * prior.convex_weight]))
    return Shapes(stacked, log_prior, np.arange(len(stacked)) < monotone)


def shapes_for(covariate: str) -> Shapes:
    """The usual shapes, with the prior weights that suit this covariate."""
    by_role = {AGE: priors.AGE_SHAPES, EDUCATION: priors.EDUCATION_SHAPES}
    return _usual_shapes(by_role.get(covariate, priors.OTHER_SHAPES))
