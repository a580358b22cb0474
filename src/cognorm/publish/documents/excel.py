"""Tables as a workbook with a sheet for each, in which numbers stay numbers."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cognorm.data.formats.excel import workbook, write_frame
from cognorm.publish.documents.table import Table


def write_workbook(tables: Sequence[Table], path: Path) -> None:
    names = sheet_names([table.name for table in tables])
    with workbook(path, constant_memory=True) as book:
        for name, table in zip(names, tables, strict=True):
            _write_table(book, book.add_worksheet(name), table)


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


def _write_table(book: Any, page: Any, table: Table) -> None:
    """The caption and the note go above it."""
    above = [(table.caption, {"bold": True, "font_size": 13})] if table.caption else []
    above += [(line, {"italic": True}) for line in textwrap.wrap(table.note, 100)]
    for row, (text, style) in enumerate(above):
        page.write_string(row, 0, text, book.add_format(style))
    top, frame = len(above) + 1 if above else 0, table.frame
    number_formats = {
        heading: f"{0:.{column.decimals}f}"
        for heading, column in zip(frame.columns, table.sheet_columns, strict=True)
    }
    write_frame(book, page, frame, top, number_formats)
    page.freeze_panes(top + 1, table.frozen_columns)
