"""Array types and weighted summaries shared by the numerical code."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
People = Mapping[str, Array]
"""Covariate values by name. A categorical covariate holds the index of its level."""


def effective_count(weights: Array) -> float:
    """Kish's effective sample size: the number of equal weights that is as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))


def mean_and_sd(values: Array, weights: Array) -> tuple[float, float]:
    """With equal weights, the SD is the usual one with n - 1."""
    mean = float(weights @ values / weights.sum())
    n = effective_count(weights)
    variance = weights @ (values - mean) ** 2 / weights.sum()
    return mean, float(np.sqrt(variance * n / (n - 1))) if n > 1 else 0.0


def quantiles(values: Array, shares: ArrayLike, weights: Array) -> Array:
    return np.quantile(values, np.asarray(shares), weights=weights, method="inverted_cdf")
