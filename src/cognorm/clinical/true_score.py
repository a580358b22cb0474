"""Where a person's true score lies, given that the test is not perfectly reliable."""

from typing import Any, NamedTuple

import numpy as np

from cognorm.model.record import NormRecord
from cognorm.model.uncertainty import ONE_SIDED_95, TWO_SIDED_95


class TrueScore(NamedTuple):
    """As a z, with its 90% limits."""

    z: Any
    low: Any
    high: Any


def has_true_score(norms: NormRecord, name: str) -> bool:
    return norms.tests[name].has_z and norms.study.tests[name].reliability is not None


def true_score(z: Any, reliability: float, sampling_width: Any = 0.0) -> TrueScore:
    """Kelley's estimate r z, whose variance is r (1 - r) + r² V. Element-wise.

    V is the sampling variance of z, read from the `sampling_width` of its 95% interval.
    """
    sampling_error = reliability * sampling_width / (2 * TWO_SIDED_95)
    variance = reliability * (1 - reliability) + sampling_error * sampling_error
    estimate, margin = reliability * z, ONE_SIDED_95 * np.sqrt(variance)
    return TrueScore(estimate, estimate - margin, estimate + margin)
