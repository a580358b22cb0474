"""Write a table of data as an .xlsx workbook, in which text stays text."""

import io
import re
import textwrap
from collections.abc import Mapping
from datetime import time
from html import escape
from pathlib import Path
from typing import Any

import polars as pl

from cognorm.base.errors import OutputError
from cognorm.base.parallel import undisturbed
from cognorm.files.durations import with_durations_as_text
from cognorm.files.table import NUMERAL, PADDED, ColumnNotes, OutputTable, renamed

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
YEARS = (1900, 9999)
HEADING_FILL = "#E8EEF4"

_MAX_CELLS_IN_MEMORY = 2_000_000
"""A cell takes 150 bytes. More go by way of a file that has no name, and so cannot be left."""
_HEADING = {"bold": True, "border_bottom": True, "bg_color": HEADING_FILL, "wrap_text": True}
_SUMMARY_WIDTHS = (26, 72)
_LINE_POINTS, _MAX_ROW_POINTS = 15, 409
_MILLISECONDS_A_DAY = 86_400_000


def write(table: OutputTable, path: Path) -> None:
    """Write a workbook with a plain sheet of data, and then the summary of its stamp, if any."""
    import xlsxturbo

    frame, stamp = table.whole(), table.stamp
    summary = stamp.summarise(frame) if stamp and stamp.summarise else []
    frame, packed = storable(frame), io.BytesIO()
    # Columns go by their position, as the library takes any * in a name for a wildcard.
    columns = [cells.alias(str(position)) for position, cells in enumerate(frame)]
    formats = {cells.name: style for cells in columns if (style := _style(cells))}
    restored = _restored_cells(frame, table.notes)
    in_memory = frame.height * frame.width <= _MAX_CELLS_IN_MEMORY or bool(restored)
    body = pl.DataFrame([_values(_as_literal(cells) if in_memory else cells) for cells in columns])
    header: Any = {"header_format": _HEADING | {"align_horizontal": "center"}}
    rows: Any = {"startrow": 1, "header": False, "column_formats": formats}
    if restored:
        rows["cells"] = restored
    header |= {"freeze_panes": (1, 1), "column_widths": dict(enumerate(map(column_width, frame)))}
    sheets = [
        (renamed(frame.clear(), table.headings), "Data", header),
        (body, "Data", rows),
        *_summary_sheet(summary, in_memory),
    ]
    options: Any = {"constant_memory": not in_memory, "compression_level": 2}
    try:
        # The library would take Ctrl-C for a fault of one cell, spoil that cell, and go on.
        undisturbed(lambda: xlsxturbo.dfs_to_xlsx(sheets, packed, **options))
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # how it reports a full disk
            raise OSError(str(error)) from None
        raise
    path.write_bytes(packed.getbuffer())


def storable(frame: pl.DataFrame) -> pl.DataFrame:
    """Convert columns to what Excel holds: finite numbers, dates, truth values or text.

    Excel keeps 15 digits, so a longer id becomes text. Columns may have any name.
    """
    if frame.height >= MAX_ROWS - 100 or frame.width > MAX_COLUMNS:
        raise OutputError("too_large_for_excel")
    return pl.DataFrame(
        {cells.name: _storable(cells.alias("cells"), cells.name) for cells in frame}
    )


def heading_lines(heading: str) -> list[str]:
    return [part for line in heading.split("\n") for part in textwrap.wrap(line, 24)]


def column_width(cells: pl.Series) -> int:
    longest = 8 if cells.dtype.is_numeric() else max(map(len, map(str, cells.head(200))), default=0)
    return min(max([longest, *map(len, heading_lines(cells.name))]) + 3, 60)


def has_time_of_day(moments: pl.Series) -> bool:
    return moments.dtype != pl.Date and (moments.dt.time() != time()).any()


def date_format(moments: pl.Series) -> str:
    """Choose a number format that shows the time of day, if any of the dates has one."""
    if not has_time_of_day(moments):
        return "yyyy-mm-dd"
    return "yyyy-mm-dd hh:mm:ss" + (".000" if (moments.dt.millisecond() > 0).any() else "")


def _storable(cells: pl.Series, name: str) -> pl.Series:
    if len(name) > MAX_CHARACTERS:
        raise OutputError("text_too_long_for_excel", column=f"{name[:40]}...")
    if cells.dtype.is_float():
        is_finite = cells.is_finite().fill_null(True)
        return cells if is_finite.all() else cells.set(~is_finite, None)
    is_number = cells.dtype.is_numeric() and (cells.cast(pl.Float64).abs() < 1e15).all()
    # Excel shows neither a day outside its calendar nor a negative time.
    is_date = cells.dtype in (pl.Date, pl.Datetime) and cells.dt.year().is_between(*YEARS).all()
    is_duration = cells.dtype == pl.Duration and (cells.to_physical() >= 0).all()
    if is_number or is_date or is_duration or cells.dtype == pl.Boolean:
        return cells
    text = with_durations_as_text(cells.to_frame()).to_series().cast(pl.String)
    if (text.str.len_chars() > MAX_CHARACTERS).any():
        raise OutputError("text_too_long_for_excel", column=name)
    return text


def _summary_sheet(tables: list[pl.DataFrame], in_memory: bool) -> list[Any]:
    """List the library's entries for tables that lie one under another."""
    style = {"align_vertical": "top", "align_horizontal": "left", "wrap_text": True}
    heights: dict[int, int] = {}
    entries: list[Any] = []
    start = 0
    for table in map(storable, tables):
        options = {"header_format": _HEADING | style, "column_formats": {"*": style}}
        literal = pl.DataFrame(map(_as_literal, table)) if in_memory else table
        entries.append((literal, "Summary", options | {"startrow": start}))
        for row, cells in enumerate([table.columns, *table.rows()], start):
            texts = zip(map(str, cells), _SUMMARY_WIDTHS, strict=False)
            lines = max(len(textwrap.wrap(text, width)) for text, width in texts)
            heights[row] = min(_LINE_POINTS * max(lines, 1), _MAX_ROW_POINTS)
        start += table.height + 2
    if entries:
        entries[0][2]["column_widths"] = dict(enumerate(_SUMMARY_WIDTHS)) | {"_all": 17}
        if in_memory:  # otherwise the library sets none, and leaves them to the spreadsheet
            entries[0][2]["row_heights"] = heights
    return entries


def _as_literal(cells: pl.Series) -> pl.Series:
    """Escape text between <r> and </r>, which in memory the library takes for its own XML."""
    if cells.dtype != pl.String:
        return cells
    rows = (cells.str.starts_with("<r>") & cells.str.ends_with("</r>")).arg_true()
    if rows.is_empty():
        return cells
    return cells.scatter(rows, [f"<r><t>{escape(cell)}</t></r>" for cell in cells.gather(rows)])


def _values(cells: pl.Series) -> pl.Series:
    """Count durations in days, and turn numerals among words such as "N/A" into numbers."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_milliseconds(fractional=True) / _MILLISECONDS_A_DAY
    if cells.dtype != pl.String:
        return cells
    numerals, words = cells.str.contains(NUMERAL), ~cells.str.contains(r"\d")
    is_mixed = words.any() and numerals.any() and (numerals | words).all()
    if not is_mixed or cells.str.contains(PADDED).any():
        return cells
    mixed = [
        float(cell) if is_number else cell for cell, is_number in zip(cells, numerals, strict=True)
    ]
    return pl.Series(cells.name, mixed, dtype=pl.Object)


def _style(cells: pl.Series) -> dict[str, str]:
    if cells.dtype == pl.Duration:
        fraction = ".000" if (cells.dt.total_milliseconds() % 1000 > 0).any() else ""
        return {"num_format": f"[h]:mm:ss{fraction}"}
    if cells.dtype.is_temporal():
        return {"num_format": date_format(cells)}
    return {}


def _restored_cells(frame: pl.DataFrame, notes: Mapping[str, ColumnNotes]) -> dict[str, Any]:
    """List, by address, the percentages, times and dates that go back as a workbook gave them."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    restored: dict[str, Any] = {}
    for column, cells in enumerate(frame):
        if cells.name not in notes or not (formatted := notes[cells.name].formatted):
            continue
        for row, value in enumerate(cells, start=1):
            address = xl_rowcol_to_cell(row, column)
            if cell := formatted.get(value):
                restored[address] = {"value": cell.value, "num_format": cell.number_format}
            elif isinstance(value, str) and re.match(NUMERAL, value):  # a plain number among them
                restored[address] = float(value)
    return restored
