"""What a cell means: a number, a date, a blank or a missing code."""

import math
import re
from collections.abc import Callable
from datetime import date

import numpy as np
import polars as pl

from cognorm.arrays import Array
from cognorm.data.table import Table, fold
from cognorm.errors import DataError
from cognorm.norms.batch import BLANK, CODED, UNREADABLE
from cognorm.study import Codes

BLANKS = frozenset(
    {"", ".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "nd", "n.d.", "n.d", "n/d"}
    | {"null", "missing", "not done", "#n/a", "#null!", "<na>"}
)
SEX_WORDS = {
    "female": "f w female females woman women girl femme féminin weiblich frau femmina femminile "
    "donna mujer femenino feminino mulher vrouw",
    "male": "m male males man men boy homme masculin männlich mann maschio maschile uomo hombre "
    "varón masculino homem",
}
_SEX_OF = {word: sex for sex, words in SEX_WORDS.items() for word in words.split()}

_FEW_LEVELS = 3
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_COMMA = re.compile(r"[+-]?(\d*|\d{1,3}(\.\d{3})+),\d+(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_DOTTED = r"^\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*$"


def key_of(cell: object, sex: bool = False) -> str:
    """One spelling for cells that mean the same: 1, 1.0, "1" and true; " F" and "female"."""
    text = fold(str(cell))
    text = {"true": "1", "false": "0"}.get(text, text)
    if _PLAIN.fullmatch(number := text.replace(",", ".")):
        return f"{float(number) + 0:.15g}"
    return _SEX_OF.get(text.rstrip("."), text) if sex else text


def is_number(key: str) -> bool:
    return bool(_PLAIN.fullmatch(key))


def read_numbers(table: Table, column: str, missing: Codes = ()) -> Array:
    """Floats, with BLANK, CODED or UNREADABLE in place of cells that hold no number."""
    series, notes = table.frame[column], table.notes_on(column)
    codes = {key_of(code) for code in (*missing, *notes.missing_codes)}
    if series.dtype == pl.Float32:
        series = series.cast(pl.String)  # so that 0.1 stays 0.1
    if series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null):
        values = series.cast(pl.Float64).to_numpy(writable=True)
        values[np.isinf(values)] = UNREADABLE
    else:
        values = _parse(series.cast(pl.String), codes, table.decimal_comma)
    for code in filter(is_number, codes):
        values[values == float(code)] = CODED
    for low, high in notes.missing_ranges:
        values[(low <= values) & (values <= high) & (values != UNREADABLE)] = CODED
    return values


def _parse(text: pl.Series, codes: set[str], decimal_comma: bool) -> Array:
    values = text.cast(pl.Float64, strict=False).to_numpy(writable=True)
    rows = np.flatnonzero(~np.isfinite(values) & text.is_not_null().to_numpy())
    if not rows.size:
        return values
    odd = text.gather(rows)
    spellings = [_tidy(cell) for cell in odd.unique()]
    sure = [cell for cell in spellings if not _EITHER.fullmatch(cell)]
    commas = any(_COMMA.fullmatch(cell) for cell in (spellings if decimal_comma else sure))
    grouped = any(_GROUPED.fullmatch(cell) for cell in sure)

    def number(cell: str) -> float:
        cell = _tidy(cell)
        if key_of(cell) in codes:
            return CODED
        if cell in BLANKS:
            return BLANK
        if commas and _COMMA.fullmatch(cell):
            cell = cell.replace(".", "").replace(",", ".")
        elif grouped and _GROUPED.fullmatch(cell):
            cell = cell.replace(",", "")
        return float(cell) if _PLAIN.fullmatch(cell) and math.isfinite(float(cell)) else UNREADABLE

    values[rows] = translate(odd, number)
    if commas:  # beside decimal commas, 1.234 may well be a thousand and more
        values[text.str.contains(_DOTTED).fill_null(False).to_numpy()] = UNREADABLE
    return values


def _tidy(cell: str) -> str:
    """Without a spreadsheet's leading apostrophe, or spaces between thousands."""
    return re.sub(r"^'|(?<=\d) (?=\d{3}\b)", "", fold(cell).replace("−", "-"))


def read_years(table: Table, column: str, date_format: str | None) -> Array:
    """Dates as years with a fraction, so that a difference is a whole number on a birthday."""
    dates = table.frame[column]
    if not dates.dtype.is_temporal():
        text = dates.cast(pl.String).str.strip_chars()
        blank = text.is_null() | text.str.to_lowercase().is_in(BLANKS)
        try:
            dates = text.str.to_date(date_format or "%Y-%m-%d", strict=False, exact=False)
        except pl.exceptions.PolarsError:
            raise DataError(f'date_format "{date_format}" is not like "%d/%m/%Y".') from None
        # A workbook's true dates arrive like this where the column also holds words.
        dates = text.str.to_date("%Y-%m-%d %H:%M:%S", strict=False).fill_null(dates)
        unread = (dates.is_null() | (dates.dt.year() < 1800).fill_null(True)) & ~blank
        if unread.any() and (unread | blank).all():
            cells = table.cells(column, np.flatnonzero(unread.to_numpy()))
            raise DataError(f"{cells}. {date_expectation(date_format)}")
    else:
        unread = pl.repeat(False, len(dates), eager=True)
    year, month, day = (
        part.to_numpy() for part in (dates.dt.year(), dates.dt.month(), dates.dt.day())
    )
    return np.where(unread.to_numpy(), UNREADABLE, year + (month - 1) / 12 + (day - 1) / 372)


def date_expectation(date_format: str | None) -> str:
    example = date(2024, 3, 31).strftime(date_format or "%Y-%m-%d")
    return (
        f"Write dates like {example}, or say in the study how they are written, as in "
        'date_format = "%d/%m/%Y" (%y for two-digit years).'
    )


def translate(series: pl.Series, meaning: Callable[..., float]) -> Array:
    """`meaning` of every cell, worked out once for each distinct one."""
    if not (series.dtype.is_numeric() or series.dtype == pl.String):
        series = series.cast(pl.String)
    cells = series.drop_nulls().unique()
    meanings = pl.Series([meaning(cell) for cell in cells], dtype=pl.Float64)
    if len(cells) <= _FEW_LEVELS:  # comparing is quicker than hashing
        values = np.full(len(series), BLANK)
        for cell, value in zip(cells, meanings, strict=True):
            values = np.where(series.eq_missing(cell).to_numpy(), value, values)
        return values
    return series.replace_strict(cells, meanings, default=None).to_numpy(writable=True)
