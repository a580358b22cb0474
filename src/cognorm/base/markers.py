"""How a cell that holds no usable number travels in an array of floats."""

import math

BLANK = math.nan
CODED = -math.inf
"""A declared missing code, such as 99."""
UNREADABLE = math.inf
