"""Writing .xlsx workbooks in which text stays text."""

import io
import re
import textwrap
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import time, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from cognorm.base.errors import OutputError
from cognorm.base.output import scratch_folder
from cognorm.data.table import NUMERAL, PADDED, ColumnNotes, with_durations_as_text

CellWriter = Callable[[int, int, Any], object]
"""Takes a row, a column and a value."""

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_HEADING = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4", "text_wrap": True}


@dataclass(frozen=True)
class Sheet:
    """A table to print. `title` and `note` go above it; `decimals` is by column, 2 by default."""

    name: str
    frame: pl.DataFrame
    title: str | None = None
    note: str | None = None
    decimals: int | dict[str, int] | None = 2
    frozen_columns: int = 0
    notes: Mapping[str, ColumnNotes] = field(default_factory=dict)


@contextmanager
def workbook(path: Path, **options: Any) -> Iterator[Any]:
    """An xlsxwriter workbook in which text stays text."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    safe = {"strings_to_formulas": False, "strings_to_urls": False, "remove_timezone": True}
    packed = io.BytesIO()
    with scratch_folder(path.parent) as folder:
        book = xlsxwriter.Workbook(packed, safe | {"tmpdir": str(folder)} | options)
        try:
            yield book
            book.close()
        except FileCreateError as error:
            cause = error.args[0]
            traceback.clear_frames(
                cause.__traceback__
            )  # closes its archive now, not noisily at exit
            raise cause from None
        finally:
            for page in book.worksheets():  # Windows cannot delete a file that is open
                with suppress(OSError):
                    if page.fh:
                        page.fh.close()
    path.write_bytes(packed.getbuffer())


def write(sheets: Sequence[Sheet], path: Path) -> None:
    for sheet in sheets:
        if sheet.frame.height >= MAX_ROWS - 100 or sheet.frame.width > MAX_COLUMNS:
            raise OutputError("The table is larger than an Excel sheet. Write CSV or Parquet.")
    with workbook(path, constant_memory=True) as book:
        for name, sheet in zip(sheet_names([s.name for s in sheets]), sheets, strict=True):
            _write_sheet(book, book.add_worksheet(name), sheet)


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


def _write_sheet(book: Any, page: Any, sheet: Sheet) -> None:
    above = [(sheet.title, {"bold": True, "font_size": 13})] if sheet.title else []
    above += [(line, {"italic": True}) for line in textwrap.wrap(sheet.note or "", 100)]
    for row, (text, style) in enumerate(above):
        page.write_string(row, 0, text, book.add_format(style))
    top = len(above) + bool(above)
    frame = pl.DataFrame([_storable(cells) for cells in sheet.frame])
    headings = [
        [part for line in name.split("\n") for part in textwrap.wrap(line, 24)]
        for name in frame.columns
    ]
    page.set_row(top, 15 * max(1, *map(len, headings)))
    shown_as = cache(lambda number_format: book.add_format({"num_format": number_format}))
    writers = []
    for position, (cells, heading) in enumerate(zip(frame, headings, strict=True)):
        numeric, style = cells.dtype.is_numeric(), _column_style(sheet, cells)
        longest = 8 if numeric else max(map(len, map(str, cells.head(200))), default=0)
        page.set_column(
            position,
            position,
            min(max([longest, *map(len, heading)]) + 3, 60),
            book.add_format(style),
        )
        page.write_string(top, position, cells.name, book.add_format(style | _HEADING))
        writer = _cell_writer(page, cells, shown_as)
        if (notes := sheet.notes.get(cells.name)) and notes.formatted:
            writer = _restoring(page, notes, shown_as, writer)
        writers.append(writer)
    for row, values in enumerate(frame.iter_rows(), top + 1):
        for position, value in enumerate(values):
            if value is not None:
                writers[position](row, position, value)
    page.freeze_panes(top + 1, sheet.frozen_columns)
    page.repeat_rows(top)
    page.fit_to_pages(1, 0)
    if frame.width > 8:
        page.set_landscape()


def date_format(moments: pl.Series) -> str:
    """A number format that shows the time of day, if any of the dates has one."""
    if moments.dtype == pl.Date or (moments.dt.time() == time()).all():
        return "yyyy-mm-dd"
    return "yyyy-mm-dd hh:mm:ss" + (".000" if (moments.dt.millisecond() > 0).any() else "")


def _restoring(
    page: Any, notes: ColumnNotes, shown_as: Callable[[str], Any], plain: CellWriter
) -> CellWriter:
    """For a column from a workbook, whose percentages, times and dates go back as they came."""

    def restore(row: int, column: int, value: Any) -> None:
        if cell := notes.formatted.get(value):
            page.write(row, column, cell.value, shown_as(cell.number_format))
        elif isinstance(value, str) and re.match(NUMERAL, value):  # a plain number among them
            page.write_number(row, column, float(value))
        else:
            plain(row, column, value)

    return restore


def _cell_writer(page: Any, cells: pl.Series, shown_as: Callable[[str], Any]) -> CellWriter:
    if cells.dtype.is_numeric():
        return page.write_number
    if cells.dtype == pl.Boolean:
        return page.write_boolean
    if cells.dtype == pl.Duration:
        fraction = ".000" if (cells.dt.total_milliseconds() % 1000 > 0).any() else ""
        style = shown_as(f"[h]:mm:ss{fraction}")
        return lambda row, column, span: page.write(row, column, span / timedelta(days=1), style)
    if cells.dtype != pl.String:
        return partial(page.write_datetime, cell_format=shown_as(date_format(cells)))
    numerals, words = cells.str.contains(NUMERAL), ~cells.str.contains(r"\d")
    if not (words.any() and (numerals | words).all() and not cells.str.contains(PADDED).any()):
        return page.write_string

    def number_or_word(row: int, column: int, text: str) -> None:
        """For numbers with words such as "N/A" among them."""
        if re.match(NUMERAL, text):
            page.write_number(row, column, float(text))
        else:
            page.write_string(row, column, text)

    return number_or_word


def _storable(cells: pl.Series) -> pl.Series:
    """Finite numbers, dates, truth or text. Excel keeps 15 digits, so a longer id becomes text."""
    if cells.dtype.is_float():
        return cells.set(~cells.is_finite().fill_null(True), None)
    is_number = cells.dtype.is_numeric() and (cells.cast(pl.Float64).abs() < 1e15).all()
    # Excel shows neither a day before 1900 nor a negative time.
    is_date = cells.dtype in (pl.Date, pl.Datetime) and (cells.dt.year() >= 1900).all()
    is_duration = cells.dtype == pl.Duration and (cells.to_physical() >= 0).all()
    if is_number or is_date or is_duration or cells.dtype == pl.Boolean:
        return cells
    text = with_durations_as_text(cells.to_frame()).to_series().cast(pl.String)
    if (text.str.len_chars() > MAX_CHARACTERS).any():
        raise OutputError(f'"{cells.name}" has text too long for Excel. Write CSV instead.')
    return text


def _column_style(sheet: Sheet, cells: pl.Series) -> dict[str, Any]:
    if not cells.dtype.is_numeric():
        return {"align": "left", "indent": int(cells.name != sheet.frame.columns[0])}
    places = (
        sheet.decimals.get(cells.name, 2) if isinstance(sheet.decimals, dict) else sheet.decimals
    )
    rounded = cells.dtype.is_float() and places is not None
    return {"align": "right"} | ({"num_format": f"{0:.{places}f}"} if rounded else {})
