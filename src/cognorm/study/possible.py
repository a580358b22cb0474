"""What a numeric field takes."""

import math

from cognorm.base.language import local_number
from cognorm.base.message import Message
from cognorm.study.measures import Covariate, Score


def possible(measure: Covariate | Score) -> Message:
    """Reads, for example, "a whole number from 0 to 30"."""
    low, high = measure.range
    whole = isinstance(measure, Score) and measure.whole
    if math.isfinite(low) and math.isfinite(high):
        kind = "possible_whole_between" if whole else "possible_number_between"
        values = Message(kind, low=low, high=high)
    elif math.isfinite(low):
        values = Message("possible_whole_from" if whole else "possible_number_from", low=low)
    elif math.isfinite(high):
        values = Message("possible_whole_up_to" if whole else "possible_number_up_to", high=high)
    else:
        values = Message("possible_whole" if whole else "possible_number")
    if isinstance(measure, Score) and measure.impossible:
        scores = [local_number(f"{score:g}") for score in measure.impossible]
        return Message("possible_except", possible=values, scores=scores)
    return values
