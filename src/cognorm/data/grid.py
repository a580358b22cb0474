"""Finding the table in a grid that a person laid out: under titles, and above summary rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from cognorm.base.errors import notify
from cognorm.data.cells import read_numbers
from cognorm.data.descriptions import Row, count_description_rows
from cognorm.data.table import DataTable
from cognorm.study.parsing import BLANK_WORDS, fold

HEAD_ROWS = 50
"""The header is looked for among this many first rows."""

_MAX_FOOTER_ROWS = 12
_WIDE_SHARE = 0.6
"""A row is wide if it has more than this share of the cells of the widest."""
_MAX_WORDS_IN_VALUE = 3
"""A lone cell with more words is a note."""
_ROWS_SHORTLY_BEFORE = 4
_MIN_VALUES_IN_MEAN = 5
_MEAN_TOLERANCE = 0.0501
"""Allows for a mean that was rounded to one decimal."""
_MEAN = re.compile(r"(means?|averages?|totals?):?")
_SUMMARY = re.compile(
    r"(grand |overall )?(means?|averages?|avg|medians?|totals?|sums?|sd|std\.? ?dev\w*|min|max"
    r"|standard deviation|minimum|maximum|count|mittelwert|moyenne|media|gesamt|summe):?"
)


def matches(row: Row, wanted: Collection[str]) -> int:
    """How many of the `wanted` columns the row names."""
    return len({fold(cell) for cell in row if cell}.intersection(wanted))


def header_index(head: Sequence[Row], wanted: Collection[str]) -> int:
    """The row that names most of the `wanted` columns; failing that, the first wide row."""
    widths = [sum(bool(cell and cell.strip()) for cell in row) for row in head]
    wide = [width > _WIDE_SHARE * max(widths) for width in widths]
    return max(range(len(head)), key=lambda i: (matches(head[i], wanted), wide[i], -i))


def body_start(name: str, head: Sequence[Row], header: int) -> int:
    """The index of the first row after the header, and after any units or descriptions."""
    count = count_description_rows(head[header], head[header + 1 :])
    if count:
        rows = range(header + 2, header + 2 + count)  # as the user numbers them, from 1
        notify("description_rows_skipped", table=name, row=rows[0], rows=rows)
    return header + 1 + count


def has_summary(rows: Sequence[Row]) -> bool:
    return any(_SUMMARY.fullmatch(fold(cell)) for row in rows for cell in row if cell)


def lay_out(body: DataTable, header: Row, is_last_run: bool = True) -> DataTable:
    """Name the columns of the rows under a header, and drop what is not data."""
    counts: Counter[str] = Counter()
    columns, notes = [], {}
    for position, cells in enumerate(body.frame):
        name = (header[position] if position < len(header) else None) or ""
        if name.strip() or cells.null_count() < len(cells):
            name = name if name.strip() else f"column_{position + 1}"
            counts[name] += 1
            columns.append(cells.alias(name if counts[name] == 1 else f"{name} ({counts[name]})"))
            if cells.name in body.notes:
                notes[columns[-1].name] = body.notes[cells.name]
    repeated = frozenset(fold(name) for name, count in counts.items() if count > 1)
    table = replace(body, frame=pl.DataFrame(columns), notes=notes, repeated=repeated)
    table = _without_empty_rows(table)
    return _without_footer(table) if is_last_run else table


def _without_empty_rows(table: DataTable) -> DataTable:
    if table.frame.width == 1:  # here an empty row is a person with a blank score, until the end
        last = table.frame.to_series().is_not_null().arg_true().max()
        return table.take(np.arange(last + 1 if isinstance(last, int) else 0))
    empty = np.arange(len(table))
    for cells in table.frame:
        if empty.size:
            text = cells.gather(empty).cast(pl.String)
            empty = empty[(text.str.strip_chars().fill_null("") == "").to_numpy()]
    return table.take(np.delete(np.arange(len(table)), empty)) if empty.size else table


def _without_footer(table: DataTable) -> DataTable:
    end = len(table)
    while end > max(len(table) - _MAX_FOOTER_ROWS, 1) and _is_footer(table, end - 1):
        end -= 1
    if end == len(table):
        return table
    rows = table.row_numbers()[end:]
    notify("footer_rows_skipped", table=table.name, row=rows[0], rows=rows)
    return table.take(np.arange(end))


def _is_footer(table: DataTable, row: int) -> bool:
    cells = [(name, cell) for name, cell in table.frame.row(row, named=True).items() if cell]
    if not cells:
        return False
    name, first = cells[0]
    if isinstance(first, str) and _SUMMARY.fullmatch(fold(first)):
        if fold(first) not in ("max", "min", "sd") or _set_apart(table, row):
            return True
        # "Max" and "SD" may be a person's name or initials, as in a row that also has a sex.
        if _holds_numbers(table, name) and not any(_is_word(cell) for _, cell in cells[1:]):
            return True
    last = cells[-1][1]  # where the ids are the last column, so is the label
    if isinstance(last, str) and _MEAN.fullmatch(fold(last)) and _holds_ids(table, cells[-1][0]):
        return True
    if len(cells) == 1 and table.frame.width > 2 and isinstance(first, str):
        return len(first.split()) > _MAX_WORDS_IN_VALUE or first.startswith(("#", "```"))
    return _is_unlabelled_means(table, row)


def _holds_ids(table: DataTable, column: str) -> bool:
    """Whether no cell recurs, as a rating such as "average" would."""
    cells = table.frame[column].drop_nulls()
    return cells.n_unique() == len(cells) > _MAX_FOOTER_ROWS


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and cell.isalpha() and fold(cell) not in BLANK_WORDS


def _set_apart(table: DataTable, row: int) -> bool:
    """Whether an empty row or a summary comes shortly before."""
    start = max(row - _ROWS_SHORTLY_BEFORE, 0)
    above = table.frame[start:row].select(pl.all().cast(pl.String)).rows()
    return has_summary(above) or table.row_numbers()[row] - table.row_numbers()[row - 1] > 1


def _holds_numbers(table: DataTable, column: str) -> bool:
    return bool(np.isfinite(read_numbers(table.take(np.arange(1)), column)).all())


def may_end_in_means(run: DataTable) -> bool:
    """Whether the last row could hold the means of a longer table, of which this is the end."""
    return len(run) > 0 and _is_unlabelled_means(run, len(run) - 1, tolerance=np.inf)


def _is_unlabelled_means(table: DataTable, row: int, tolerance: float = _MEAN_TOLERANCE) -> bool:
    """Whether every fraction in the row is its column's mean.

    That could be chance, unless two stand under whole numbers, or one does and the row has no id.
    """
    last, under_whole_numbers = table.take(np.array([row])), 0
    for column, cell in last.frame.row(0, named=True).items():
        has_fraction = re.search(r"\d[.,]\d*[1-9]", str(cell))
        if not (has_fraction and np.isfinite(value := read_numbers(last, column)[0])):
            continue
        above = read_numbers(table, column)[:row]
        above = above[np.isfinite(above)]
        if above.size < _MIN_VALUES_IN_MEAN or abs(above.mean() - value) > tolerance:
            return False
        if not np.any(above % 1):
            under_whole_numbers += 1
    return under_whole_numbers >= 2 or (under_whole_numbers == 1 and last.frame[0, 0] is None)
