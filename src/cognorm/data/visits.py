"""Repeated visits: bringing them into long form, and telling who came when."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cognorm.arrays import Array
from cognorm.data.cells import BLANKS, date_expectation, read_numbers, read_years, translate
from cognorm.data.condition import names_in
from cognorm.data.read import REDCAP_COLUMNS
from cognorm.data.readings import find_column, read_covariate
from cognorm.data.table import Table, fold
from cognorm.errors import notices
from cognorm.study import WAVE, Study

_PERSON, _WAVE = "@person", "@wave"
_NO_ID = BLANKS | {"unknown", "none", "anonymous"}
_FIRST_VISIT = r"baseline|bl|screening|sc|initial|intake|enroll?ment|first|pre(test)?"
_LAST_VISIT = r"final|last|end|exit|follow(up)?|post(test)?|retest"
_DAYS = {"w|wks?|weeks?": 7, "m|mos?|months?": 365 / 12, "y|yrs?|years?": 365}


def long_form(table: Table, study: Study) -> Table:
    """A row a visit. Visits that lie side by side are stacked, wave after wave."""
    if table.find(REDCAP_COLUMNS[-1]) or table.find(REDCAP_COLUMNS[0]):
        return _redcap_filled(table, study)
    if not waves_in(table, study):
        return table
    names = [m.column for m in (*study.covariates.values(), *study.tests.values())]
    names += [name for condition in study.conditions for name in names_in(condition)]
    templates = {name for name in (*names, study.date) if name and WAVE in name}
    notes, parts = dict(table.notes), []
    for index, wave in enumerate(study.waves):
        found = {t: column for t in templates if (column := table.find(t.replace(WAVE, wave)))}
        notes |= {template: table.notes_on(column) for template, column in found.items()}
        own = [table.frame[column].alias(template) for template, column in found.items()]
        marks = [pl.int_range(pl.len()).alias(_PERSON), pl.lit(index).alias(_WAVE)]
        parts.append(table.frame.with_columns(own).with_columns(marks))
    lines = np.tile(table.row_numbers(), len(parts))
    return replace(table, frame=pl.concat(parts, how="diagonal_relaxed"), lines=lines, notes=notes)


def waves_in(table: Table, study: Study) -> tuple[str, ...]:
    """The study's waves, if this table has its tests side by side."""
    templates = [test.column for test in study.tests.values() if WAVE in test.column]
    wide = any(table.find(t.replace(WAVE, wave)) for t in templates for wave in study.waves)
    return study.waves if wide else ()


def _redcap_filled(table: Table, study: Study) -> Table:
    """REDCap spreads a person over rows: give each row the demographics from the others."""
    record = table.frame.columns[0]
    event, instance, instrument = (table.find(name) for name in REDCAP_COLUMNS)
    tests = {find_column(table, study, name) for name in study.tests}
    keys = [key for key in (record, event, instance) if key]
    shared = [c for c in table.frame.columns if c not in {*tests, *keys, instrument}]
    frame = table.frame.with_columns(pl.col(pl.String).replace("", None))
    frame = frame.with_columns(pl.col(pl.Float64).fill_nan(None))
    base = pl.col(instance).is_null() if instance else pl.lit(True)

    def filled(name: str) -> pl.Expr:
        cells = pl.selectors.by_name(name).as_expr()
        same_visit = cells.drop_nulls().first().over(keys)
        standing = cells.filter(base & cells.is_not_null())
        same_event = standing.first().over([key for key in (record, event) if key])
        # Age at one event says nothing of age at another.
        if event and "age" in study.covariates and name == find_column(table, study, "age"):
            return pl.coalesce(cells, same_visit, same_event)
        return pl.coalesce(cells, same_visit, same_event, standing.first().over(record))

    frame = frame.with_columns(*map(filled, shared), pl.col(record).alias(_PERSON))
    return replace(table, frame=frame)


def held_visits(table: Table, study: Study) -> Table:
    """A long-form table without the rows that its layout alone created."""
    if _PERSON not in table.frame:
        return table
    tests = [c for name in study.tests if (c := find_column(table, study, name))]
    if _WAVE in table.frame:
        tests += [column for column in table.frame.columns if WAVE in column]
    else:  # instruments that REDCap repeats apart belong to one visit
        keys = [_PERSON, *(c for name in REDCAP_COLUMNS[:2] if (c := table.find(name)))]
        merged = table.frame.with_columns(pl.col(tests).drop_nulls().first().over(keys))
        first = merged.select(pl.struct(keys).is_first_distinct()).to_series()
        table = replace(table, frame=merged).take(np.flatnonzero(first.to_numpy()))
    held = np.zeros(len(table), bool)
    for column in tests:
        held |= ~np.isnan(read_numbers(table, column))
    return table.take(np.flatnonzero(held))


@dataclass(frozen=True)
class Timeline:
    """For each row: the person's index, the visit's place among theirs, and its time in years."""

    person: Array
    place: Array
    years: Array

    @classmethod
    def of(cls, table: Table, study: Study) -> "Timeline":
        """Visits go by `visit`, by date or age, and lastly by file order."""
        person, size = _people(table, study), len(table)
        if study.date:
            column = table.require("the date", study.date)
            years = read_years(table, column, study.date_format)
            if (unread := np.flatnonzero(np.isposinf(years))).size:
                cells, remedy = table.cells(column, unread, 3), date_expectation(study.date_format)
                notices.warning(f"{cells}. Such visits have no known time. {remedy}")
        elif "age" in study.covariates and not study.covariates["age"].levels:
            years, _ = read_covariate(table, study, "age")
            low, high = study.covariates["age"].range
            years = np.where((low <= years) & (years <= high), years, np.nan)
        else:
            years = np.full(size, np.nan)
        years = np.where(np.isfinite(years), years, np.nan)
        if person.max(initial=-1) + 1 == size:
            return cls(person, np.zeros(size, int), years)
        order = np.lexsort((*_visit_order(table, study, person, years), person))
        place = np.empty(size, int)
        place[order] = np.arange(size) - np.searchsorted(person[order], person[order])
        return cls(person, place, years)

    def first_among(self, eligible: Array) -> Array:
        """For each row, the row of that person's earliest eligible visit, or -1."""
        rows = np.flatnonzero(eligible)
        earliest = np.full(self.person.max(initial=-1) + 1, self.place.size)
        np.minimum.at(earliest, self.person[rows], self.place[rows])
        rows = rows[self.place[rows] == earliest[self.person[rows]]]
        first = np.full(earliest.size, -1)
        first[self.person[rows]] = rows
        return first[self.person]

    def count_before(self, eligible: Array) -> Array:
        """For each row, how many of that person's earlier visits are eligible."""
        order = np.lexsort((self.place, self.person))
        running = eligible[order].cumsum() - eligible[order]
        counts = np.empty(order.size, int)
        counts[order] = running - running[np.arange(order.size) - self.place[order]]
        return counts


def names_people(table: Table, study: Study) -> bool:
    return _PERSON in table.frame or bool(study.id)


def _people(table: Table, study: Study) -> Array:
    """A number for each person. A row with a blank id is a person of its own."""
    if _PERSON in table.frame:
        ids = table.frame[_PERSON]
    elif study.id:
        ids = table.frame[table.require("the id", study.id)]
    else:
        return np.arange(len(table))
    text = ids.cast(pl.String).str.strip_chars()
    blank = text.str.to_lowercase().is_in(_NO_ID).fill_null(True).to_numpy()
    ranks = text.rank("dense").fill_null(0).to_numpy().astype(int)
    return np.unique(np.where(blank, -1 - np.arange(len(table)), ranks), return_inverse=True)[1]


def _visit_order(table: Table, study: Study, person: Array, years: Array) -> list[Array]:
    """What to sort a person's visits by, the weakest key first."""

    def if_complete(key: Array) -> Array:
        return np.where(np.bincount(person, np.isnan(key))[person] > 0, 0, key)

    if _WAVE in table.frame:
        return [table.frame[_WAVE].to_numpy()]
    if not study.visit:
        return [years]
    column = table.require("the visit", study.visit)
    numbers, text = read_numbers(table, column), table.frame[column].cast(pl.String)
    if np.isposinf(numbers).any():
        if not text.str.contains(r"\d[-/.]\d+[-/.]\d").any():
            # A name is only a hint, so it decides where time cannot.
            return [years, if_complete(translate(text, _place_of_name)), if_complete(years)]
        numbers = read_years(table, column, study.date_format)
    return [years, if_complete(np.where(np.isfinite(numbers), numbers, np.nan))]


def _place_of_name(name: str) -> float:
    """A baseline; then V2 before V10, and 6 months before 1 year; then such as "final"."""
    name = re.sub(r"_arm_\d+$", "", fold(name))
    words = re.findall(r"[^\W\d_]+", name)
    if any(re.fullmatch(_FIRST_VISIT, word) for word in words):
        return -math.inf
    if not (number := re.search(r"((?<= )-)?\d+(\.\d+)?", name)):
        return math.inf if any(re.fullmatch(_LAST_VISIT, word) for word in words) else math.nan
    days = (length for word in words for unit, length in _DAYS.items() if re.fullmatch(unit, word))
    return float(number[0]) * next(days, 1)
