"""A figure with its limits."""

import math
from typing import NamedTuple


class Estimate(NamedTuple):
    """A figure with its 95% limits."""

    value: float
    low: float
    high: float


UNKNOWN = Estimate(math.nan, math.nan, math.nan)
