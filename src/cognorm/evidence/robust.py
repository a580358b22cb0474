"""Robust norms beside conventional ones, which come from the same study without `robust`."""

from typing import NamedTuple

import numpy as np

from cognorm.evidence.calibration import Cut
from cognorm.evidence.subject import Subject


class Contrast(NamedTuple):
    """How the two norms see the conventional controls whom both can score."""

    n: int
    shift: float
    """Mean robust z minus mean conventional z: negative when robust norms are stricter."""
    flagged_robust: float
    flagged_conventional: float


def contrast(robust: Subject, conventional: Subject, cut: Cut) -> Contrast:
    covariates = robust.same_as(conventional, conventional.covariates)
    new = robust.scored(conventional.score, covariates)
    old = conventional.scored(conventional.score, conventional.covariates)
    both = np.isfinite(new.z) & np.isfinite(old.z)
    figures = (new.z - old.z, cut.flags(new), cut.flags(old))
    means = (float(np.average(v[both], weights=conventional.weights[both])) for v in figures)
    return Contrast(int(both.sum()), *means)
