"""Rows that repeat. A large table of whole ages and scores has few distinct ones to score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array

MIN_ROWS = 10_000
_MAX_COMBINATIONS = 1 << 24
_MAX_DISTINCT_SHARE = 0.7
_ROWS_GLANCED_AT = 200


class Repeats(NamedTuple):
    distinct: Array
    """One row of each kind."""
    kind: Array
    """For every row, its place among those."""


def find_repeats(columns: Sequence[Array]) -> Repeats | None:
    """None if there are too few to save time. A row with a fraction or a marker stands alone."""
    size = columns[0].size
    if size < MIN_ROWS or any(_mostly_fractions(values) for values in columns):
        return None
    key, plain, combinations = np.zeros(size, np.intp), np.ones(size, bool), 1
    for values in columns:
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int16)
        is_whole = whole == values
        whole *= is_whole
        low = int(whole.min())
        count = int(whole.max()) - low + 1
        if (combinations := combinations * count) > _MAX_COMBINATIONS:
            return None
        key *= count
        key += whole
        key -= low
        plain &= is_whole
    rows, alone = np.arange(size, dtype=np.int32), np.flatnonzero(~plain)
    key[alone] = combinations + np.arange(alone.size)
    slots = np.empty(combinations + alone.size, np.int32)
    slots[key] = rows
    distinct = np.flatnonzero(slots[key] == rows)
    if distinct.size > _MAX_DISTINCT_SHARE * size:
        return None
    slots[key[distinct]] = rows[: distinct.size]
    return Repeats(distinct, slots[key].astype(np.intp))


def _mostly_fractions(values: Array) -> bool:
    first = values[:_ROWS_GLANCED_AT]
    return bool(np.mean(np.floor(first) < first) > 0.5)
