"""The one scorer: raw numbers in; z, limits and status flags out.

`assess` takes finite numbers and is element-wise throughout (see `surface`).
"""

import operator
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from cognorm.arrays import People
from cognorm.norms.distribution import Standing
from cognorm.norms.fitted import FittedTest
from cognorm.norms.status import Flags
from cognorm.norms.surface import pick
from cognorm.study import Study

EXTRAPOLATION = 0.1
"""How far outside the controls' range a covariate may lie, as a share of that range."""
SPARSE_BELOW = 20
"""A score is `sparse` when its norms rest on fewer controls than this, in effect."""


class Placed(NamedTuple):
    """People moved inside the region that a test's norms cover, and what that took."""

    people: People
    flags: Flags


class Assessment(NamedTuple):
    """`standing` means nothing where a flag of `status.WITHOUT_Z` is set."""

    standing: Standing
    flags: Flags


def place(study: Study, fitted: FittedTest, people: People) -> Placed:
    """Check each covariate's range, apply its clamp, and hold it inside the controls' range."""
    moved = {}
    invalid, clamped, extrapolated, outside = [], [], [], []
    for name, covariate in study.covariates.items():
        value = people[name]
        if covariate.levels:
            outside.append(pick(value, np.array(fitted.support.levels[name], float)) == 0)
        else:
            invalid.append(_beyond(value, *covariate.range))
            if covariate.clamp:
                clamped.append(_beyond(value, *covariate.clamp))
                value = np.clip(value, *covariate.clamp)
            low, high = fitted.support.ranges[name]
            slack = EXTRAPOLATION * (high - low) * (1 + 1e-9)
            extrapolated.append(_beyond(value, low, high))
            outside.append(_beyond(value, low - slack, high + slack))
            value = np.clip(value, low, high)
        moved[name] = value
    if fitted.distribution.strata:
        outside.append(np.logical_not(fitted.distribution.strata.covers(moved)))
    impossible = _any(invalid)
    flags = {
        "invalid_covariate": impossible,
        "outside_norms": _any(outside) & np.logical_not(impossible),
        "clamped": _any(clamped),
        "extrapolated": _any(extrapolated),
    }
    return Placed(moved, flags)


def assess(study: Study, name: str, fitted: FittedTest, score: Any, people: People) -> Assessment:
    """Score raw values of the test `name`, for people with the given raw covariates."""
    test, support = study.tests[name], fitted.support
    people, flags = place(study, fitted, people)
    turned, (worst, best) = score * test.sign, test.turned_range
    standing = fitted.distribution.standing(turned, people, (worst, best))
    beyond = [_beyond(score, *support.scores)] if support.scores else []
    if standing.unranked is not None:
        beyond.append(standing.unranked)
    flags |= {
        "invalid_score": _any(
            [_beyond(score, *test.range), *(score == code for code in support.suspect_codes)]
        ),
        "floor": _any([turned == worst] if np.isfinite(worst) else []),
        "ceiling": _any([turned == best] if np.isfinite(best) else []),
        "beyond_controls": _any(beyond),
    }
    if standing.leverage is not None:
        flags["sparse"] = standing.leverage > (1 + 1e-9) / SPARSE_BELOW
    return Assessment(standing, flags)


def _beyond(value: Any, low: float, high: float) -> Any:
    below = [value < low] if np.isfinite(low) else []
    above = [value > high] if np.isfinite(high) else []
    return _any(below + above)


def _any(conditions: Iterable[Any]) -> Any:
    conditions = list(conditions)
    return reduce(operator.or_, conditions) if conditions else np.False_
