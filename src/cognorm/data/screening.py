"""The cut that a `keep` condition makes on a test's own scores."""

import math
from collections.abc import Mapping

import numpy as np

from cognorm.base.arrays import Array, decimals_of
from cognorm.base.errors import StudyError
from cognorm.base.message import Message
from cognorm.data.columns import find_column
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
        cut = _lowest_kept(words, test.sign, decimals_of(seen) if seen.size else 0)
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
        cut = _lowest_kept(_keep_words(table, study, source), sign, _PART_DECIMALS)
        return worst < cut < math.inf

    problems = []
    for name, test in tests.items():
        sources = study.with_sources(name)[:-1] if test.screened is None else []
        if cut := [source for source in sources if is_cut(source, test.sign)]:
            problems.append(Message("screened_source", test=name, source=cut[0]))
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


def _lowest_kept(words: Words, sign: int, decimals: int, negated: bool = False) -> float:
    """The lowest oriented score that a condition lets through; -inf if that cannot be told."""
    for keyword in ("OR", "AND"):
        if len(parts := _split(words, keyword)) > 1:
            cuts = [_lowest_kept(part, sign, decimals, negated) for part in parts]
            needs_all = (keyword == "AND") != negated  # De Morgan's laws
            return max(cuts) if needs_all else min(cuts)
    match words:
        case ["NOT", *rest]:
            return _lowest_kept(rest, sign, decimals, not negated)
        case ["(", *inside, ")"]:
            return _lowest_kept(inside, sign, decimals, negated)
        case ["<score>", "IS", "NULL"] if not negated:
            return math.inf
        case ["<score>", "BETWEEN", *ends] if "AND" in ends and not negated:
            low, high = ends[: ends.index("AND")], ends[ends.index("AND") + 1 :]
            return max(_cut(">=", low, sign, decimals), _cut("<=", high, sign, decimals))
        case ["<score>", order, *number] if order in _NEGATED:
            return _cut(_NEGATED[order] if negated else order, number, sign, decimals)
        case [*number, order, "<score>"] if order in _MIRRORED:
            return _lowest_kept([_SCORE, _MIRRORED[order], *number], sign, decimals, negated)
    return -math.inf


def _cut(order: str, number: Words, sign: int, decimals: int) -> float:
    """The same, for one comparison of the score with a number."""
    try:
        limit = float("".join(number)) * sign
    except ValueError:
        return -math.inf
    units = round(limit * 10**decimals, 6)
    match order if sign > 0 else _MIRRORED[order]:
        case ">=":
            return float(np.ceil(units)) / 10**decimals
        case ">":
            return float(np.floor(units) + 1) / 10**decimals
    return -math.inf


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
