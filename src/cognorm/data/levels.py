"""Which level of a categorical covariate a cell means."""

import math
from collections.abc import Collection, Iterable, Mapping

import polars as pl

from cognorm.base.arrays import Array
from cognorm.base.errors import notify
from cognorm.base.markers import CODED
from cognorm.base.message import Message
from cognorm.data.cells import translate
from cognorm.data.table import DataTable, without_code
from cognorm.study.bands import Band, parse_band
from cognorm.study.levels import LevelParser, m_may_be_mujer
from cognorm.study.measures import Code, Codes
from cognorm.study.parsing import BLANK_WORDS, SEX_WORDS, is_number, key_of


def read_levels(
    table: DataTable, column: str, levels: Mapping[str, Codes], missing: Codes, sex: bool
) -> Array:
    """The index of each cell's level, or a marker."""
    notes, series = table.notes_on(column), table.frame[column]
    neighbours = _words(series).union(map(key_of, notes.elsewhere)) if sex else set()
    parser = LevelParser(levels, (*missing, *notes.missing_codes), sex, neighbours)
    _apply_value_labels(parser, table, column, list(levels), sex)

    def level(cell: object) -> float:
        key = parser.spelling(cell)
        coded = key not in parser.meanings and _in_ranges(key, notes.missing_ranges)
        return CODED if coded else parser(cell)

    return translate(series, level)


def _apply_value_labels(
    parser: LevelParser, table: DataTable, column: str, levels: list[str], sex: bool
) -> None:
    """Let the file's value labels decide what its codes mean, ahead of the controls' coding.

    The user is told where a sex's label is not understood, so that the controls' coding stands.
    """
    unchecked = []
    for code, label in table.notes_on(column).value_labels.items():
        name, spelt_code = parser.spelling(without_code(label)), parser.spelling(code)
        level = parser.meanings.get(spelt_code, CODED)
        if name in parser.by_name and parser.meanings.get(key_of(code)) != CODED:
            parser.meanings[spelt_code] = parser.by_name[name]
        elif sex and level != CODED and set(levels) <= set(SEX_WORDS):
            read_as = levels[int(level)]
            unchecked.append(Message("code_read_as", code=key_of(code), label=label, level=read_as))
    if unchecked:
        notify("unknown_sex_labels", table=table.name, column=column, readings=unchecked)


def find_levels(
    table: DataTable, column: str, missing: Codes, sex: bool, named: Collection[str] = ()
) -> dict[str, Codes]:
    """The levels that a column shows, named by their value labels if it has them.

    `named` words, such as "na", are levels and not blanks.
    """
    notes, series = table.notes_on(column), table.frame[column]
    sex = sex and not m_may_be_mujer(_words(series))
    skipped = (BLANK_WORDS - set(named)) | set(map(key_of, (*missing, *notes.missing_codes)))
    labels = {key_of(code): without_code(label) for code, label in notes.value_labels.items()}
    found: dict[str, tuple[str, list[Code]]] = {}
    first_spelling: dict[Band, str] = {}
    for cell in sorted(series.drop_nulls().unique(), key=str):
        key = key_of(cell, sex)
        if key in skipped or _in_ranges(key, notes.missing_ranges):
            continue
        spelt = labels.get(key, str(cell).strip())
        name = key_of(spelt, sex)
        if not is_number(name) and (band := parse_band(name)):  # 60-69 is also 60 – 69
            name = first_spelling.setdefault(band, name)
        shown = name if name in SEX_WORDS or is_number(name) else spelt
        codes = found.setdefault(name, (shown, []))[1]
        if key not in codes:
            codes.append(key)
    return {found[name][0]: tuple(found[name][1]) for name in sorted(found, key=_natural_order)}


def _words(series: pl.Series) -> set[str]:
    return set() if series.dtype.is_numeric() else set(map(key_of, series.unique().drop_nulls()))


def _in_ranges(key: str, ranges: Iterable[tuple[float, float]]) -> bool:
    return is_number(key) and any(low <= float(key) <= high for low, high in ranges)


def _natural_order(key: str) -> tuple[float, str]:
    """Numbers and bands by their size, and then words by the alphabet."""
    if is_number(key):
        return float(key), key
    band = parse_band(key)
    return (band[0] if band else math.inf), key
