"""Robust norms beside conventional ones, which come from the same study without `robust`."""

from typing import NamedTuple

import numpy as np

from cognorm.evidence.fits import Fits
from cognorm.model.cuts import Cut


class Contrast(NamedTuple):
    """How the two norms see the conventional controls whom both can score."""

    n: int
    shift: float
    """Mean robust z minus mean conventional z: negative when robust norms are stricter."""
    flagged_robust: float
    flagged_conventional: float


def contrast(robust: Fits, conventional: Fits, cut: Cut) -> Contrast:
    sample = conventional.sample
    new = robust.scored(sample.score, robust.sample.recoded(sample, sample.covariates))
    old = conventional.scored(sample.score, sample.covariates)
    both = np.isfinite(new.z) & np.isfinite(old.z)
    figures = (new.z - old.z, cut.flags(new), cut.flags(old))
    means = (float(np.average(v[both], weights=sample.weights[both])) for v in figures)
    return Contrast(int(both.sum()), *means)
