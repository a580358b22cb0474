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
from cognorm.study.measures import Code, Codes
from cognorm.study.parsing import (
    BLANK_WORDS,
    SEX_WORDS,
    LevelParser,
    is_number,
    key_of,
    m_may_be_mujer,
)


def read_levels(
    table: DataTable, column: str, levels: Mapping[str, Codes], missing: Codes, sex: bool
) -> Array:
    """The index of each cell's level, or a marker."""
    notes, series = table.notes_on(column), table.frame[column]
    parser = LevelParser(
        levels, (*missing, *notes.missing_codes), sex, _words(series) if sex else ()
    )

    # A file's own value labels know better than the controls' coding what its codes mean.
    unchecked, meanings = [], parser.meanings
    for code, label in notes.value_labels.items():
        name, known = (
            parser.spelling(without_code(label)),
            meanings.get(parser.spelling(code), CODED),
        )
        if name in parser.by_name and meanings.get(key_of(code)) != CODED:
            meanings[parser.spelling(code)] = parser.by_name[name]
        elif sex and known != CODED and set(levels) <= set(SEX_WORDS):
            read_as = list(levels)[int(known)]
            unchecked.append(Message("code_read_as", code=key_of(code), label=label, level=read_as))
    if unchecked:
        notify("unknown_sex_labels", table=table.name, column=column, readings=unchecked)

    def level(cell: object) -> float:
        key = parser.spelling(cell)
        coded = key not in meanings and _in_ranges(key, notes.missing_ranges)
        return CODED if coded else parser(cell)

    return translate(series, level)


def find_levels(
    table: DataTable, column: str, missing: Codes, sex: bool, named: Collection[str] = ()
) -> dict[str, Codes]:
    """The levels that a column shows, named by their value labels if it has them.

    `named` words, such as "na", are levels and not blanks.
    """
    notes, series = table.notes_on(column), table.frame[column]
    sex = sex and not m_may_be_mujer(_words(series))
    skipped = BLANK_WORDS - set(named) | {key_of(code) for code in (*missing, *notes.missing_codes)}
    labels = {key_of(code): without_code(label) for code, label in notes.value_labels.items()}
    found: dict[str, tuple[str, list[Code]]] = {}
    first_spelling: dict[Band, str] = {}
    for cell in series.drop_nulls().unique().sort():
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
    return {found[name][0]: tuple(found[name][1]) for name in sorted(found, key=_natural)}


def _words(series: pl.Series) -> set[str]:
    return set() if series.dtype.is_numeric() else set(map(key_of, series.unique().drop_nulls()))


def _in_ranges(key: str, ranges: Iterable[tuple[float, float]]) -> bool:
    return is_number(key) and any(low <= float(key) <= high for low, high in ranges)


def _natural(key: str) -> tuple[float, str]:
    if is_number(key):
        return float(key), key
    return (parse_band(key) or (math.inf,))[0], key
