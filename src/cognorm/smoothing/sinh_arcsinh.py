"""The function g of `norms.shape.Tails`, with the derivatives that fitting it needs."""

from typing import Any, NamedTuple

import numpy as np

from cognorm.base.arrays import Array


class Bent(NamedTuple):
    w: Array
    by_u: Array
    by_skew: Array
    by_weight: Array


def power_of(weight: float) -> float:
    """The power that a coefficient stands for. It is bounded, so that no tail can collapse."""
    return float(np.exp(np.tanh(weight)))


def bend(u: Array, skew: Any, weight: float) -> Bent:
    power = power_of(weight)
    angle = power * np.arcsinh(u)
    grown = np.exp(np.clip(angle - skew, -30, 30))
    norm, lean = 1 / (2 * power * np.cosh(skew)), np.tanh(skew)
    w, by_angle = (grown - 1 / grown) * norm + lean / power, (grown + 1 / grown) * norm
    return Bent(
        w,
        by_u=power * by_angle / np.sqrt(1 + u * u),
        by_skew=1 / power - by_angle - w * lean,
        by_weight=(by_angle * angle - w) * (1 - np.tanh(weight) ** 2),
    )
