"""What a cell means: a number, a level, a date, a blank or a missing code."""

import math
import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import polars as pl

from cognorm.arrays import Array
from cognorm.data.table import Table, fold
from cognorm.errors import DataError
from cognorm.norms.batch import BLANK, CODED, UNREADABLE
from cognorm.study import Code, Codes

BLANKS = frozenset(
    {"", ".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "nd", "n.d.", "n.d", "n/d"}
    | {"null", "missing", "not done", "#n/a", "#null!", "<na>"}
)
SEX_WORDS = {
    "female": ("f", "female", "woman", "women", "w", "girl", "femme", "weiblich", "femmina"),
    "male": ("m", "male", "man", "men", "boy", "homme", "männlich", "maschio"),
}
_SEX_OF = {word: sex for sex, words in SEX_WORDS.items() for word in words}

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


def read_numbers(table: Table, column: str, missing: Codes = ()) -> Array:
    """Floats, with BLANK, CODED or UNREADABLE in place of cells that hold no number."""
    series, notes = table.frame[column], table.notes_on(column)
    codes = {key_of(code) for code in (*missing, *notes.missing)}
    if series.dtype == pl.Float32:
        series = series.cast(pl.String)  # so that 0.1 stays 0.1
    if series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null):
        values = series.cast(pl.Float64).to_numpy(writable=True)
        values[np.isinf(values)] = UNREADABLE
    else:
        values = _parse(series.cast(pl.String), codes, table.decimal_comma)
    for code in filter(_PLAIN.fullmatch, codes):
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

    values[rows] = _translate(odd, number)
    if commas:  # beside decimal commas, 1.234 may well be a thousand and more
        values[text.str.contains(_DOTTED).fill_null(False).to_numpy()] = UNREADABLE
    return values


def _tidy(cell: str) -> str:
    """Without a spreadsheet's leading apostrophe, or spaces between thousands."""
    return re.sub(r"^'|(?<=\d) (?=\d{3}\b)", "", fold(cell).replace("−", "-"))


def read_levels(
    table: Table, column: str, levels: Mapping[str, Codes], missing: Codes, sex: bool
) -> Array:
    """The index of each cell's level. A cell may hold a level's code or its name."""
    notes = table.notes_on(column)
    by_name = {key_of(name, sex): float(index) for index, name in enumerate(levels)}
    meanings = by_name | {key_of(code): CODED for code in (*missing, *notes.missing)}
    for index, codes in enumerate(levels.values()):
        meanings |= {key_of(code, sex): index for code in codes}
    # A file's own value labels know better than the controls' coding what its codes mean.
    for code, label in notes.value_labels.items():
        if key_of(label, sex) in by_name and meanings.get(key_of(code)) != CODED:
            meanings[key_of(code, sex)] = by_name[key_of(label, sex)]

    def level(cell: object) -> float:
        key = key_of(cell, sex)
        if key in meanings:
            return meanings[key]
        if _in_ranges(key, notes.missing_ranges):
            return CODED
        return BLANK if key in BLANKS else UNREADABLE

    return _translate(table.frame[column], level)


def find_levels(table: Table, column: str, missing: Codes, sex: bool) -> dict[str, Codes]:
    """The levels that a column shows, named by their value labels if it has them."""
    notes, series = table.notes_on(column), table.frame[column]
    skipped = BLANKS | {key_of(code) for code in (*missing, *notes.missing)}
    labels = {key_of(code): label for code, label in notes.value_labels.items()}
    found: dict[str, tuple[str, list[Code]]] = {}
    for cell in series.drop_nulls().unique().sort():
        key = key_of(cell, sex)
        if key in skipped or _in_ranges(key, notes.missing_ranges):
            continue
        spelt = labels.get(key, str(cell).strip())
        name = key_of(spelt, sex)
        shown = name if name in SEX_WORDS or _PLAIN.fullmatch(name) else spelt
        codes = found.setdefault(name, (shown, []))[1]
        if key not in codes:
            codes.append(key)
    return {found[name][0]: tuple(found[name][1]) for name in sorted(found, key=_natural)}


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
        unread = (dates.is_null() | (dates.dt.year() < 1800).fill_null(True)) & ~blank
        if unread.any() and (unread | blank).all():
            raise DataError(
                f"{table.cells(column, np.flatnonzero(unread.to_numpy()))}. Write dates as "
                '2024-03-31, or say in the study how they are written: date_format = "%d/%m/%Y".'
            )
    else:
        unread = pl.repeat(False, len(dates), eager=True)
    year, month, day = (
        part.to_numpy() for part in (dates.dt.year(), dates.dt.month(), dates.dt.day())
    )
    return np.where(unread.to_numpy(), UNREADABLE, year + (month - 1) / 12 + (day - 1) / 372)


def _translate(series: pl.Series, meaning: Callable[..., float]) -> Array:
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


def _in_ranges(key: str, ranges: Iterable[tuple[float, float]]) -> bool:
    return bool(_PLAIN.fullmatch(key)) and any(low <= float(key) <= high for low, high in ranges)


def _natural(key: str) -> tuple[float, str]:
    return (float(key) if _PLAIN.fullmatch(key) else math.inf, key)
