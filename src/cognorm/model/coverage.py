"""How far past its controls' covariates a test's norms may be used."""

import numpy as np

from cognorm.model.fitted import FittedTest, Span
from cognorm.study.roles import AGE
from cognorm.study.settings import Study

MAX_SHARE_OF_RANGE = 0.1
MAX_DRIFT = 0.3
"""In SDs. A person past the edge is scored at the edge, which must not cost their z more."""
MAX_SHARE_OF_A_CHILDS_AGE = 0.1

_INWARD = np.array([0, 0.1, 1 / 3])
"""The trend at an edge is the steeper of those over these shares of the range."""


def with_coverage(study: Study, fitted: FittedTest) -> FittedTest:
    allowed = {name: _allowed(study, fitted, name) for name in fitted.support.ranges}
    clamps = {name: clamp for name in allowed if (clamp := study.covariates[name].clamp)}
    support = fitted.support.replace(allowed=allowed, clamps=clamps)
    return fitted.replace(support=support)


def _allowed(study: Study, fitted: FittedTest, name: str) -> Span:
    low, high = fitted.support.ranges[name]
    if low == high:
        return low, high
    # Over a short way, the step between two strata would pass for a steep trend.
    distances = (_INWARD[::2] if fitted.distribution.strata else _INWARD) * (high - low)
    covariates = typical_covariates(fitted, 2 * distances.size)
    covariates[name] = np.concatenate([low + distances, high - distances])
    centre, spread = (
        ends.reshape(2, -1) for ends in fitted.distribution.centre_and_spread(covariates)
    )
    drifts = np.nan_to_num(np.abs(centre[:, 1:] - centre[:, :1]) / spread[:, :1])
    slopes = np.maximum((drifts / distances[1:]).max(axis=1), 1e-12)
    slack = np.minimum(MAX_SHARE_OF_RANGE * (high - low), MAX_DRIFT / slopes)
    if name == AGE:
        edges = np.array([low, high])
        is_child = edges < study.covariates[name].adulthood
        slack = np.where(is_child, np.minimum(slack, MAX_SHARE_OF_A_CHILDS_AGE * edges), slack)
    # Two digits, as the exact figure would give the fit's exact slope away.
    below, above = (float(f"{side:.2g}") * (1 + 1e-9) for side in slack)
    return low - below, high + above


def typical_covariates(fitted: FittedTest, count: int) -> dict[str, np.ndarray]:
    """Identical people in the middle of every range, at the first level that has norms."""
    support = fitted.support
    covariates = {name: np.full(count, sum(span) / 2) for name, span in support.ranges.items()}
    return covariates | {
        name: np.full(count, float(known.index(True))) for name, known in support.levels.items()
    }
