"""Which level of a categorical covariate a cell means."""

import math
from collections.abc import Collection, Iterable, Mapping

import polars as pl

from cognorm.arrays import Array
from cognorm.data.cells import BLANKS, SEX_WORDS, is_number, key_of, translate
from cognorm.data.table import Table, without_code
from cognorm.errors import listing, notices
from cognorm.norms.batch import BLANK, CODED, UNREADABLE
from cognorm.study import Code, Codes


def read_levels(
    table: Table, column: str, levels: Mapping[str, Codes], missing: Codes, sex: bool
) -> Array:
    """The index of each cell's level. A cell may hold a level's code or its name."""
    notes, series = table.notes_on(column), table.frame[column]
    declared = {key_of(code): name for name, codes in levels.items() for code in codes}
    seen = _words(series) if sex else set()
    m_is_female = sex and key_of(declared.get("m"), sex) == "female"
    explained = "m" in declared and seen & {"h", "v"} <= declared.keys()
    m_is_doubtful = "f" in seen if m_is_female else _m_may_be_mujer(seen) and not explained

    def spelling(cell: object) -> str:
        return key_of(cell, sex and not (m_is_female and key_of(cell) == "m"))

    by_name = {spelling(name): float(index) for index, name in enumerate(levels)}
    meanings = by_name | {key_of(code): CODED for code in (*missing, *notes.missing_codes)}
    for index, codes in enumerate(levels.values()):
        meanings |= {spelling(code): index for code in codes}
    # A file's own value labels know better than the controls' coding what its codes mean.
    unchecked = []
    for code, label in notes.value_labels.items():
        name, known = spelling(without_code(label)), meanings.get(spelling(code), CODED)
        if name in by_name and meanings.get(key_of(code)) != CODED:
            meanings[spelling(code)] = by_name[name]
        elif sex and known != CODED and set(levels) <= set(SEX_WORDS):
            unchecked.append(f'{key_of(code)} ("{label}") as {list(levels)[int(known)]}')
    if unchecked:
        notices.warning(f'{table.name}, column "{column}": read {listing(unchecked)}.')

    def level(cell: object) -> float:
        key = spelling(cell)
        if m_is_doubtful and key_of(cell) == "m":
            return UNREADABLE
        if key in meanings:
            return meanings[key]
        if _in_ranges(key, notes.missing_ranges):
            return CODED
        return BLANK if key in BLANKS else UNREADABLE

    return translate(series, level)


def find_levels(table: Table, column: str, missing: Codes, sex: bool) -> dict[str, Codes]:
    """The levels that a column shows, named by their value labels if it has them."""
    notes, series = table.notes_on(column), table.frame[column]
    sex = sex and not _m_may_be_mujer(_words(series))
    skipped = BLANKS | {key_of(code) for code in (*missing, *notes.missing_codes)}
    labels = {key_of(code): without_code(label) for code, label in notes.value_labels.items()}
    found: dict[str, tuple[str, list[Code]]] = {}
    for cell in series.drop_nulls().unique().sort():
        key = key_of(cell, sex)
        if key in skipped or _in_ranges(key, notes.missing_ranges):
            continue
        spelt = labels.get(key, str(cell).strip())
        name = key_of(spelt, sex)
        shown = name if name in SEX_WORDS or is_number(name) else spelt
        codes = found.setdefault(name, (shown, []))[1]
        if key not in codes:
            codes.append(key)
    return {found[name][0]: tuple(found[name][1]) for name in sorted(found, key=_natural)}


def _m_may_be_mujer(keys: Collection[str]) -> bool:
    """Beside H (hombre) or V (varón), and with no F, M is a woman; but Dutch has M and V too."""
    return ("h" in keys or "v" in keys) and "f" not in keys


def _words(series: pl.Series) -> set[str]:
    return set() if series.dtype.is_numeric() else set(map(key_of, series.unique().drop_nulls()))


def _in_ranges(key: str, ranges: Iterable[tuple[float, float]]) -> bool:
    return is_number(key) and any(low <= float(key) <= high for low, high in ranges)


def _natural(key: str) -> tuple[float, str]:
    return (float(key) if is_number(key) else math.inf, key)
