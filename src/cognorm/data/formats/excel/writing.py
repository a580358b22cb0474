"""Writing .xlsx workbooks in which text stays text."""

import io
import re
import textwrap
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import time, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl

from cognorm.base.errors import OutputError
from cognorm.base.output import scratch_folder
from cognorm.base.schema import EMPTY
from cognorm.data.table import NUMERAL, PADDED, ColumnNotes, with_durations_as_text

CellWriter = Callable[[int, int, Any], object]
"""Takes a row, a column and a value."""

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_HEADING = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4", "text_wrap": True}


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
            # This closes its archive now, and not noisily at exit.
            traceback.clear_frames(cause.__traceback__)
            raise cause from None
        finally:
            for page in book.worksheets():  # Windows cannot delete a file that is open
                with suppress(OSError):
                    if page.fh:
                        page.fh.close()
    path.write_bytes(packed.getbuffer())


def write(frame: pl.DataFrame, notes: Mapping[str, ColumnNotes], path: Path) -> None:
    """A workbook with one plain sheet of data."""
    with workbook(path, constant_memory=True) as book:
        page = book.add_worksheet("Data")
        write_frame(book, page, frame, notes=notes)
        page.freeze_panes(1, 1)


def write_frame(
    book: Any,
    page: Any,
    frame: pl.DataFrame,
    top: int = 0,
    number_formats: Mapping[str, str] = EMPTY,
    notes: Mapping[str, ColumnNotes] = EMPTY,
) -> None:
    """The header goes in row `top`. `number_formats` are for columns of floats, by name."""
    if frame.height >= MAX_ROWS - 100 or frame.width > MAX_COLUMNS:
        raise OutputError("too_large_for_excel")
    frame = pl.DataFrame([_storable(cells) for cells in frame])
    headings = [
        [part for line in name.split("\n") for part in textwrap.wrap(line, 24)]
        for name in frame.columns
    ]
    page.set_row(top, 15 * max(1, *map(len, headings)))
    # xlsxwriter is quickest with no format, and slowest with a copy of one that it already has.
    styled = cache(lambda **style: book.add_format(style) if style else None)
    writers = []
    for position, (cells, heading) in enumerate(zip(frame, headings, strict=True)):
        numeric = cells.dtype.is_numeric()
        style = _column_style(cells, position, number_formats.get(cells.name))
        longest = 8 if numeric else max(map(len, map(str, cells.head(200))), default=0)
        width = min(max([longest, *map(len, heading)]) + 3, 60)
        page.set_column(position, position, width, styled(**style))
        page.write_string(
            top, position, cells.name, styled(**{"align": "right"} | style | _HEADING)
        )
        writer = _cell_writer(page, cells, styled)
        if (column_notes := notes.get(cells.name)) and column_notes.formatted:
            writer = _restoring(page, column_notes, styled, writer)
        writers.append(writer)
    for row, values in enumerate(frame.iter_rows(), top + 1):
        for position, value in enumerate(values):
            if value is not None:
                writers[position](row, position, value)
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
    page: Any, notes: ColumnNotes, styled: Callable[..., Any], plain: CellWriter
) -> CellWriter:
    """For a column from a workbook, whose percentages, times and dates go back as they came."""

    def restore(row: int, column: int, value: Any) -> None:
        if cell := notes.formatted.get(value):
            page.write(row, column, cell.value, styled(num_format=cell.number_format))
        elif isinstance(value, str) and re.match(NUMERAL, value):  # a plain number among them
            page.write_number(row, column, float(value))
        else:
            plain(row, column, value)

    return restore


def _cell_writer(page: Any, cells: pl.Series, styled: Callable[..., Any]) -> CellWriter:
    if cells.dtype.is_numeric():
        return page.write_number
    if cells.dtype == pl.Boolean:
        return page.write_boolean
    if cells.dtype == pl.Duration:
        fraction = ".000" if (cells.dt.total_milliseconds() % 1000 > 0).any() else ""
        style = styled(num_format=f"[h]:mm:ss{fraction}")
        return lambda row, column, span: page.write(row, column, span / timedelta(days=1), style)
    if cells.dtype != pl.String:
        return partial(page.write_datetime, cell_format=styled(num_format=date_format(cells)))
    numerals, words = cells.str.contains(NUMERAL), ~cells.str.contains(r"\d")
    is_mixed = words.any() and numerals.any() and (numerals | words).all()
    if not is_mixed or cells.str.contains(PADDED).any():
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
        raise OutputError("text_too_long_for_excel", column=cells.name)
    return text


def _column_style(cells: pl.Series, position: int, number_format: str | None) -> dict[str, Any]:
    if not cells.dtype.is_numeric():
        return {"align": "left", "indent": 1 if position else 0}
    if number_format and cells.dtype.is_float():
        return {"num_format": number_format}
    return {}
