"""Domain composites: the sum of a domain's z-scores, on its own scale among the controls.

A bare mean of z varies less than a z does, and so understates a deficit. Element-wise, like the
scorer.
"""

from collections.abc import Iterable, Mapping
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from cognorm.model.battery import Battery
from cognorm.model.scorer import any_of
from cognorm.study.settings import Study


def domains(study: Study, names: Iterable[str]) -> dict[str | None, list[str]]:
    """The tests of each domain, in the study's order, and last those that have none."""
    groups: dict[str | None, list[str]] = {}
    for name in sorted(names, key=lambda name: not study.tests[name].domain):
        groups.setdefault(study.tests[name].domain or None, []).append(name)
    return groups


def without_totals(battery: Battery, taken: Mapping[str, Any]) -> dict[str, Any]:
    """`taken`, less each total whose parts were taken too: it would count them twice."""
    parts = {name: set(battery.members[name].parts or [name]) for name in taken}
    used = dict(taken)
    for total in taken:
        for other in taken:
            is_copy = parts[other] == parts[total] == {other} != {total}
            if parts[other] < parts[total] or is_copy:
                used[total] = used[total] & np.logical_not(taken[other])
    return used


def composite(
    battery: Battery,
    z: Mapping[str, Any],
    taken: Mapping[str, Any],
    unable: Mapping[str, Any] | None = None,
) -> tuple[Any, Any]:
    """The composite z of the tests taken, and where there is one. One test is its own composite.

    A person who was unable to do one of them has none, as the rest would flatter them.
    """
    used = without_totals(battery, taken)
    total: Any = 0.0
    size = offset = variance = 0.0
    for name in used:
        size = size + used[name]
        total = total + np.where(used[name], z[name], 0.0)
        offset = offset + used[name] * battery.members[name].mean
    for one, other in combinations_with_replacement(used, 2):
        scale = battery.members[one].sd * battery.members[other].sd * (1 if one == other else 2)
        variance = variance + (used[one] & used[other]) * (scale * battery.between(one, other)[0])
    several = (total - offset) / np.sqrt(np.maximum(variance, 1e-12))
    gave_up = any_of(unable[name] for name in taken) if unable else np.False_
    exists = (size > 0) & np.logical_not(battery.lacks_a_pair(used) | gave_up)
    return np.where(size > 1, several, total), exists
