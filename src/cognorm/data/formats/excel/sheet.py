"""What a worksheet can hold, and how its columns are shown."""

import textwrap
from datetime import time

import polars as pl

from cognorm.base.errors import OutputError
from cognorm.data.table import with_durations_as_text

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
YEARS = (1900, 9999)
HEADING_FILL = "#E8EEF4"


def storable(frame: pl.DataFrame) -> pl.DataFrame:
    """Finite numbers, dates, truth or text. Excel keeps 15 digits, so a longer id becomes text."""
    if frame.height >= MAX_ROWS - 100 or frame.width > MAX_COLUMNS:
        raise OutputError("too_large_for_excel")
    # Polars takes some names for patterns, and would invent one for a column that has none.
    return pl.DataFrame(
        {cells.name: _storable(cells.alias("cells"), cells.name) for cells in frame}
    )


def heading_lines(heading: str) -> list[str]:
    return [part for line in heading.split("\n") for part in textwrap.wrap(line, 24)]


def column_width(cells: pl.Series) -> int:
    """In characters."""
    longest = 8 if cells.dtype.is_numeric() else max(map(len, map(str, cells.head(200))), default=0)
    return min(max([longest, *map(len, heading_lines(cells.name))]) + 3, 60)


def has_time_of_day(moments: pl.Series) -> bool:
    return moments.dtype != pl.Date and (moments.dt.time() != time()).any()


def date_format(moments: pl.Series) -> str:
    """A number format that shows the time of day, if any of the dates has one."""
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
