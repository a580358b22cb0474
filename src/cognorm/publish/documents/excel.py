"""Tables as a workbook with a sheet for each, in which numbers stay numbers."""

import textwrap
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from cognorm.data.formats.excel import workbook, write_frame
from cognorm.publish.documents.table import Table


def write_workbook(tables: Sequence[Table], path: Path) -> None:
    """Neighbours of the same name are parts of one table, and go one under the other."""
    sheets = [list(parts) for _, parts in groupby(tables, lambda table: table.name or id(table))]
    names = sheet_names([parts[0].name for parts in sheets])
    with workbook(path, constant_memory=True) as book:
        for name, parts in zip(names, sheets, strict=True):
            page, row = book.add_worksheet(name), 0
            for table in parts:
                top = _write_table(book, page, table, row)
                row = top + len(table.columns[0].values) + 2
            if len(parts) == 1:
                page.freeze_panes(top + 1, table.frozen_columns)
            else:
                page.repeat_row_range = ""  # in print, one part's header must not top every page


def sheet_names(wishes: Sequence[str]) -> list[str]:
    """Names that Excel accepts: short, distinct, and without its reserved characters."""
    names: list[str] = []
    for wish in wishes:
        plain = "".join("_" if c in "[]:*?/\\'" else c for c in wish) or "Sheet"
        name, copy = plain[:31], 1
        while name.casefold() in {*map(str.casefold, names), "history"}:
            copy += 1
            name = f"{plain[:26]} ({copy})"
        names.append(name)
    return names


def _write_table(book: Any, page: Any, table: Table, start: int) -> int:
    """The caption and the note go above it. Returns the row of its header."""
    above = [(table.caption, {"bold": True, "font_size": 13})] if table.caption else []
    above += [(line, {"italic": True}) for line in textwrap.wrap(table.note, 100)]
    for row, (text, style) in enumerate(above, start):
        page.write_string(row, 0, text, book.add_format(style))
    top, frame = start + (len(above) + 1 if above else 0), table.frame
    number_formats = {
        heading: f"{0:.{column.decimals}f}"
        for heading, column in zip(frame.columns, table.sheet_columns, strict=True)
    }
    write_frame(book, page, frame, top, number_formats)
    return top
