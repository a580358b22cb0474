"""The cut that a `keep` condition makes on a test's own scores."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from cognorm.base.arrays import Array, decimals_of
from cognorm.base.errors import StudyError
from cognorm.base.message import Message
from cognorm.data.readings import find_column
from cognorm.data.table import DataTable
from cognorm.data.tokens import tokens_of
from cognorm.study.measures import Test
from cognorm.study.settings import Study

_SCORE = "<score>"
"""Stands for the test's column among a condition's words."""
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_PART_DECIMALS = 6
"""Fine enough for any part: only whether it is cut matters, not where."""

Words = list[str]


def screened_tests(table: DataTable, study: Study, scores: dict[str, Array]) -> dict[str, Test]:
    """The study's tests, with `screened` set where `keep` rules out a test's worse scores."""
    tests = dict(study.tests)
    for name, test in study.tests.items():
        if _SCORE not in (words := _keep_words(table, study, name)):
            continue
        seen = np.unique(scores[name][np.isfinite(scores[name])])
        cut = _Reader(test.sign, decimals_of(seen) if seen.size else 0).lowest_kept(words)
        if max(test.oriented_range[0], test.oriented_cut) < cut < math.inf:
            tests[name] = test.replace(screened=cut * test.sign)
    return tests


def require_derived_cuts(table: DataTable, study: Study, tests: Mapping[str, Test]) -> None:
    """A cut on a source also cuts a derived score, but only the author can say where.

    `tests` are as `screened_tests` returns them.
    """

    def is_cut(source: str, sign: int) -> bool:
        if source in tests:
            return math.isfinite(tests[source].oriented_cut)
        if source not in study.parts:
            return False
        worst = min(end * sign for end in study.parts[source].range)
        cut = _Reader(sign, _PART_DECIMALS).lowest_kept(_keep_words(table, study, source))
        return worst < cut < math.inf

    problems = [
        Message("screened_source", test=name, source=cut[0])
        for name, test in tests.items()
        if test.screened is None
        if (cut := [key for key in study.with_sources(name)[:-1] if is_cut(key, test.sign)])
    ]
    if problems:
        raise StudyError(*problems)


def _keep_words(table: DataTable, study: Study, name: str) -> Words:
    """The words of `keep`, with this score's column marked."""
    if not study.keep or not (column := find_column(table, study, name)):
        return []
    tokens = tokens_of(study.keep)
    columns = [table.find(token.text) if token.kind == "column" else None for token in tokens]
    return [
        _SCORE if found == column else "<other>" if found else token.text.upper()
        for token, found in zip(tokens, columns, strict=True)
    ]


class _Reader:
    """Finds the lowest oriented score that a condition lets through; -inf if it cannot tell."""

    def __init__(self, sign: int, decimals: int) -> None:
        self.sign, self.decimals = sign, decimals

    def lowest_kept(self, words: Words, negated: bool = False) -> float:
        joins: dict[str, Callable[..., float]] = {"OR": min, "AND": max}
        if negated:
            joins = {"OR": max, "AND": min}
        for keyword, combined in joins.items():
            if len(parts := _split(words, keyword)) > 1:
                return combined(self.lowest_kept(part, negated) for part in parts)
        match words:
            case ["NOT", *rest]:
                return self.lowest_kept(rest, not negated)
            case ["(", *inside, ")"]:
                return self.lowest_kept(inside, negated)
            case ["<score>", "IS", "NULL"] if not negated:
                return math.inf
            case ["<score>", "BETWEEN", *ends] if "AND" in ends and not negated:
                low, high = ends[: ends.index("AND")], ends[ends.index("AND") + 1 :]
                return max(self._compared(">=", low), self._compared("<=", high))
            case ["<score>", order, *number] if order in _NEGATED:
                return self._compared(_NEGATED[order] if negated else order, number)
            case [*number, order, "<score>"] if order in _MIRRORED:
                return self.lowest_kept([_SCORE, _MIRRORED[order], *number], negated)
        return -math.inf

    def _compared(self, order: str, number: Words) -> float:
        try:
            limit = float("".join(number)) * self.sign
        except ValueError:
            return -math.inf
        units = round(limit * 10**self.decimals, 6)
        lowest = {">=": math.ceil(units), ">": math.floor(units) + 1}
        return (
            lowest.get(order if self.sign > 0 else _MIRRORED[order], -math.inf) / 10**self.decimals
        )


def _split(words: Words, keyword: str) -> list[Words]:
    """At each such keyword that is outside brackets, and is not the AND of a BETWEEN."""
    parts: list[Words] = [[]]
    depth, inside_between = 0, False
    for word in words:
        depth += (word == "(") - (word == ")")
        if word == keyword and not (depth or inside_between):
            parts.append([])
            continue
        parts[-1].append(word)
        inside_between = word == "BETWEEN" or (inside_between and word != "AND")
    return parts
