"""What is believed of a cognitive test before seeing its controls: the joint model's prior.

Sizes are in residual SDs. They were chosen on `benchmarks/varied_scenarios.py` and on held-out
real scores. Every doubt has a heavy tail, so enough data overrule any of them.
"""

from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array
from cognorm.methods.joint.axis import RIPPLES
from cognorm.methods.joint.effects import Effects
from cognorm.methods.sample import Sample
from cognorm.smoothing.basis import Basis
from cognorm.smoothing.shrinkage import Belief
from cognorm.study.roles import AGE, SEX

_FLAT = Belief(0.0, 30.0)
_SEX_EFFECT, _LEVEL_EFFECT = 0.12, 0.9
"""The sexes differ little. Languages or sites may differ a lot, even if one has few controls."""
_HEAP_MIN_COUNT, _HEAP_LEAST_SHARE = 3, 0.004


class Part(NamedTuple):
    """`map` has a row for each coefficient, which gives its function in the centre's basis."""

    map: Array
    beliefs: list[Belief]


def centre(effects: Effects) -> Part:
    beliefs = [_FLAT]
    for basis in effects.mains:
        if basis.span:
            main = Belief(0.0, max(1.0, abs(effects.slope(basis.of))))
            beliefs += [main, Belief(0.0, ripple_sds(effects, basis), 0.9)]
        else:  # levels differ by a shared, unknown amount, which pools the small ones
            size = _SEX_EFFECT if basis.of == SEX else _LEVEL_EFFECT
            beliefs.append(Belief(0.0, np.full(basis.size, size), 0.7))
    for basis in effects.products:
        assert basis.partner
        both = effects.slope(basis.of) * effects.slope(basis.partner.of)
        beliefs.append(Belief(0.0, np.full(basis.size, np.hypot(0.005, 0.05 * both)), 1.0))
    return Part(np.eye(effects.pilot.size), beliefs)


def ripple_sds(effects: Effects, basis: Basis) -> Array:
    """A strong effect is more likely to depart from its simple shape than a weak one."""
    size = np.hypot(0.04 * effects.slope(basis.of), 0.008 if basis.of == AGE else 0.004)
    return size * np.arange(1, basis.size) ** -1.2


def spread(effects: Effects) -> Part:
    """The log SD may follow the centre, and each covariate. It tends to grow as scores fall."""
    rows, beliefs = [effects.expectation()], [Belief(0.0, 0.05, 0.4)]
    for basis in effects.mains:
        own = effects.functions(basis)
        if not basis.span:
            rows.append(own)
            beliefs.append(Belief(0.0, np.full(basis.size, 0.017), 0.8))
        elif basis.of == AGE:
            rows.append(own[:4])
            beliefs.append(Belief(-0.02 * np.tanh(4 * effects.slope(AGE)), 0.02, 0.5))
            beliefs.append(Belief(0.0, 0.003 * np.array([1, 0.4, 0.2]), 1.0))
        else:
            rows.append(own[:2])
            beliefs += [Belief(0.0, 0.012, 0.8), Belief(0.0, 0.001, 1.0)]
    return Part(np.concatenate(rows), beliefs)


def skew(effects: Effects) -> Part:
    rows = _constant_centre_and_age(effects)
    return Part(
        rows, [Belief(0.0, 0.04, 0.7), Belief(0.0, np.array([0.02, 0.01])[: len(rows) - 1], 0.8)]
    )


def heap(effects: Effects, sample: Sample) -> Part:
    """A heap at the worst score (no word recalled, a time-out) needs controls who are in it."""
    worst = sample.score - sample.step / 2 < sample.test.oriented_range[0]
    rows = _constant_centre_and_age(effects)
    if worst.sum() < _HEAP_MIN_COUNT or worst.mean() < _HEAP_LEAST_SHARE:
        return Part(rows[:0], [])
    return Part(rows, [Belief(-4.0, 1.5), Belief(-0.7, 0.5), Belief(0.0, 0.5)][: len(rows)])


def tails_and_warp() -> list[Belief]:
    """Tails a little heavier than normal; a scale that is somewhat compressed at both ends."""
    power = Belief(-0.07, 0.035, 0.5)
    ends = Belief(np.array([0.25, 0.4]), np.array([0.35, 0.6]), 0.4)
    return [
        power,
        _FLAT,
        ends,
        Belief(0.0, 0.05),
        Belief(0.0, 0.01 / np.arange(1, RIPPLES + 1), 1.0),
    ]


def _constant_centre_and_age(effects: Effects) -> Array:
    age = effects.curve(AGE)
    ages = [effects.functions(age)[:1]] if age else []
    return np.concatenate([np.eye(1, effects.pilot.size), effects.expectation(), *ages])
