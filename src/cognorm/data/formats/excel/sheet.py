"""What a worksheet can hold, and how wide its columns must be."""

import textwrap

import polars as pl

from cognorm.base.errors import OutputError
from cognorm.data.table import with_durations_as_text

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
HEADING_FILL = "#E8EEF4"


def storable(frame: pl.DataFrame) -> pl.DataFrame:
    """Finite numbers, dates, truth or text. Excel keeps 15 digits, so a longer id becomes text."""
    if frame.height >= MAX_ROWS - 100 or frame.width > MAX_COLUMNS:
        raise OutputError("too_large_for_excel")
    return pl.DataFrame([_storable(cells) for cells in frame])


def heading_lines(heading: str) -> list[str]:
    return [part for line in heading.split("\n") for part in textwrap.wrap(line, 24)]


def column_width(cells: pl.Series) -> int:
    """In characters."""
    longest = 8 if cells.dtype.is_numeric() else max(map(len, map(str, cells.head(200))), default=0)
    return min(max([longest, *map(len, heading_lines(cells.name))]) + 3, 60)


def _storable(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return (
            cells
            if cells.is_finite().all()
            else cells.set(~cells.is_finite().fill_null(True), None)
        )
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
