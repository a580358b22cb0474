"""What a numeric field takes, in words."""

import math

from cognorm.base.message import listing
from cognorm.study.measures import Covariate, Test


def possible(measure: Covariate | Test) -> str:
    """Such as "a whole number from 0 to 30"."""
    low, high = measure.range
    text = "a whole number" if isinstance(measure, Test) and measure.whole else "a number"
    if math.isfinite(low) and math.isfinite(high):
        text += f" from {low:g} to {high:g}"
    elif math.isfinite(low):
        text += f" of {low:g} or more that is not a missing-value code"
    elif math.isfinite(high):
        text += f" up to {high:g}"
    if isinstance(measure, Test) and measure.impossible:
        text += f" (not {listing(f'{score:g}' for score in measure.impossible)})"
    return text
