"""Excel and OpenDocument workbooks."""

import logging
import re
import textwrap
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from cognorm.data import grid
from cognorm.data.table import NUMERAL, PADDED, Source, Table, fold, with_durations_as_text
from cognorm.errors import DataError, OutputError, listing, notices, suggestion

MOST_UNPACKED_BYTES = 2 << 30
MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_HEADING = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4", "text_wrap": True}


def read(source: Source, wanted: Collection[str]) -> Table:
    import fastexcel

    path = Path(source)
    try:
        _check_unpacked_size(path)
        book = fastexcel.read_excel(path)
        heads = {
            name: book.load_sheet(
                name, header_row=None, skip_rows=0, n_rows=grid.HEAD_ROWS, dtypes="string"
            ).to_polars()
            for name in _sheet_names(book.sheet_names, source)
        }
        sheet = _sheet_with_data({k: v.rows() for k, v in heads.items() if v.width}, wanted, path)
        head = heads[sheet].rows()
        index = grid.header_index(head, wanted)
        frame = _body(book, sheet, index + 1)
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise DataError(
            f"{path.name} is not a readable workbook. If it has a password, remove that; "
            "otherwise open it in a spreadsheet and save it again."
        ) from None
    return grid.lay_out(Table(frame, path.name, np.arange(frame.height) + index + 2), head[index])


def _body(book: Any, sheet: str, skipped: int) -> pl.DataFrame:
    """Typed columns; but numbers with words such as "None" among them are text, to keep those."""
    import fastexcel

    def load(**options: Any) -> pl.DataFrame:
        part = book.load_sheet(sheet, header_row=None, skip_rows=skipped, **options)
        return cast(pl.DataFrame, part.to_polars())

    logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it remarks on every empty column
    try:
        frame = load(schema_sample_rows=None)
    except fastexcel.UnsupportedColumnTypeCombinationError:
        return load(dtypes="string")
    if gapped := [cells for cells in frame if cells.has_nulls() and cells.dtype.is_numeric()]:
        text = load(dtypes="string")
        frame = frame.with_columns(
            cells.cast(pl.String).str.strip_suffix(".0").fill_null(text[cells.name])
            for cells in gapped
            if text[cells.name].null_count() < cells.null_count()
        )
    times = [c.dt.time() for c in frame if c.dtype == pl.Datetime and (c.dt.year() < 1900).all()]
    return with_durations_as_text(frame.with_columns(c.cast(pl.String) for c in times))


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise DataError(f"{path.name} unpacks to over the limit of 2 GB. Save it as CSV.")


def _sheet_names(names: list[str], source: Source) -> list[str]:
    if source.sheet is None:
        return names
    if chosen := [name for name in names if fold(name) == fold(source.sheet)]:
        return chosen
    raise DataError(f'There is no sheet "{source.sheet}". {suggestion(source.sheet, names)}')


def _sheet_with_data(heads: dict[str, list[Any]], wanted: Collection[str], path: Path) -> str:
    headers = {name: head[grid.header_index(head, wanted)] for name, head in heads.items() if head}

    def promise(name: str) -> tuple[int, bool]:
        numbers = sum(cell[0].isdigit() for row in heads[name] for cell in row if cell)
        return grid.matches(headers[name], wanted), numbers > len(heads[name])

    if not headers:
        raise DataError(f"{path.name} is empty. It needs column names, and a row a person.")
    promises = {name: promise(name) for name in headers}
    best = max(promises.values())

    def rival(name: str) -> bool:
        """Whether the sheet would do as well, if one of its columns were named otherwise."""
        found, width = promises[name][0], sum(map(bool, headers[name]))
        near = found == best[0] - 1 >= 3 and width > found
        return promises[name] == best or (near and not grid.has_summary(heads[name][1:4]))

    if len(rivals := list(filter(rival, headers))) > 1:
        raise DataError(
            f"{path.name} has several sheets that could be the data: {listing(rivals)}. "
            "Choose one with --sheet, or in Python with cognorm.Source(path, sheet=...)."
        )
    if sum(has_numbers for _, has_numbers in promises.values()) > 1:
        notices.warning(f'{path.name}: read the sheet "{rivals[0]}". --sheet chooses another.')
    return rivals[0]


@dataclass(frozen=True)
class Sheet:
    """A table to print. `title` and `note` go above it; `decimals` is by column, 2 by default."""

    name: str
    frame: pl.DataFrame
    title: str | None = None
    note: str | None = None
    decimals: int | dict[str, int] | None = 2
    frozen_columns: int = 0


@contextmanager
def workbook(path: Path, **options: Any) -> Iterator[Any]:
    """An xlsxwriter workbook in which text stays text."""
    import xlsxwriter

    safe = {"strings_to_formulas": False, "strings_to_urls": False, "remove_timezone": True}
    with path.open("wb") as stream:
        book = xlsxwriter.Workbook(stream, safe | {"default_date_format": "yyyy-mm-dd"} | options)
        yield book
        book.close()


def write(sheets: Sequence[Sheet], path: Path) -> None:
    for sheet in sheets:
        if sheet.frame.height >= MOST_ROWS - 100 or sheet.frame.width > MOST_COLUMNS:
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
        writers.append(_cell_writer(page, cells))
    for row, values in enumerate(frame.iter_rows(), top + 1):
        for position, value in enumerate(values):
            if value is not None:
                writers[position](row, position, value)
    page.freeze_panes(top + 1, sheet.frozen_columns)
    page.repeat_rows(top)
    page.fit_to_pages(1, 0)
    if frame.width > 8:
        page.set_landscape()


def _cell_writer(page: Any, cells: pl.Series) -> Any:
    if cells.dtype.is_numeric():
        return page.write_number
    if cells.dtype != pl.String:
        return page.write_boolean if cells.dtype == pl.Boolean else page.write_datetime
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
    if is_number or cells.dtype in (pl.Date, pl.Datetime, pl.Boolean):
        return cells
    text = cells.cast(pl.String)
    if (text.str.len_chars() > MOST_CHARACTERS).any():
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
