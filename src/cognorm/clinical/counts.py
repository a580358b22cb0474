"""How many of one person's scores are low, with each performance counted once. Element-wise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cognorm.clinical.overlap import Overlap

Results = Mapping[str, Mapping[str, Any]]
"""By test, whether it is `scored`, and whether it is `low` or `high`."""


def count_scores(
    overlap: Overlap, with_z: Results, without_z: Results, unable: Mapping[str, Any]
) -> dict[str, Any]:
    """Tests that give no z are counted apart, as their low scores are low by another measure.

    By test, `counted` says where its z counts, and `left_out` where it overlaps with one that does.
    """
    counted = overlap.counted({name: test["scored"] for name, test in with_z.items()})
    apart = overlap.counted({name: test["scored"] for name, test in without_z.items()}, counted)
    left_out: dict[str, Any] = {}
    for results, counts in ((with_z, counted), (without_z, apart)):
        for name in filter(overlap.has_any, results):
            is_repeat = results[name]["scored"] & np.logical_not(counts[name])
            left_out[name] = left_out.get(name, False) | is_repeat
    return {
        "counted": counted,
        "left_out": left_out,
        "taken": sum(counted.values()),
        "lows": sum(counted[name] & test["low"] for name, test in with_z.items()),
        "highs": sum(counted[name] & test["high"] for name, test in with_z.items()),
        "taken_without_z": sum(apart.values()),
        "lows_without_z": sum(apart[name] & test["low"] for name, test in without_z.items()),
        "unable": sum(overlap.counted(unable).values()),
    }
