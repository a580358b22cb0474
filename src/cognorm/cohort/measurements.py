"""Read a table's covariates and scores as arrays, derive the others, and mark unusable cells."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from cognorm.base.arrays import Array, take
from cognorm.base.errors import notify
from cognorm.base.message import MAX_ROWS_NAMED, Message
from cognorm.base.parallel import run_all, threads_for
from cognorm.cohort.columns import (
    available_tests,
    find_column,
    score_columns_in,
    supplied,
    tests_in,
)
from cognorm.cohort.levels import read_levels
from cognorm.files.cells import read_measure, read_score
from cognorm.files.dates import date_expectation, read_years
from cognorm.files.table import DataTable
from cognorm.model.derived import SuspectCodes, derive
from cognorm.model.scorer import Cell, is_impossible
from cognorm.study.markers import BLANK, INCONSISTENT, UNBOUNDED, UNDEFINED, UNREADABLE, is_marked
from cognorm.study.measures import Codes, Covariate, Part, Score, Test
from cognorm.study.roles import AGE, SEX
from cognorm.study.settings import Study
from cognorm.study.wording import possible

YEARS_TO_ADD = "@years_to_add"
"""The column that a table gains if any of its ages is to be advanced; NaN if by an unknown time."""
_GAPS = {"parts_give_nothing": UNDEFINED, "parts_are_limits": UNBOUNDED}


@dataclass(frozen=True)
class Measurements:
    """A table's covariates and scores, as arrays of numbers, level indices or `markers`."""

    covariates: dict[str, Array]
    scores: dict[str, Array]
    columns: dict[str, str]
    """Where each measure was found. One that is only computed has no column."""
    parts: dict[str, Array] = field(default_factory=dict)
    flags: dict[str, dict[str, Array]] = field(default_factory=dict)
    """By test, the status words that other columns of the table give its scores."""
    censored: dict[str, Array] = field(default_factory=dict)
    """By test and part, where the score is a limit: the truth is this score or worse."""

    def __len__(self) -> int:
        return max(map(len, self.values.values()), default=0)

    @property
    def values(self) -> dict[str, Array]:
        return self.covariates | self.scores | self.parts

    def flags_of(self, name: str) -> dict[str, Array]:
        """Return the status words of a test that its numbers alone do not show."""
        is_censored = name in self.censored and self.censored[name].any()
        return self.flags.get(name, {}) | ({"censored": self.censored[name]} if is_censored else {})

    def take(self, rows: Array | slice) -> "Measurements":
        covariates, scores = take(self.covariates, rows), take(self.scores, rows)
        flags = {name: take(of_test, rows) for name, of_test in self.flags.items()}
        parts, censored = take(self.parts, rows), take(self.censored, rows)
        return Measurements(covariates, scores, self.columns, parts, flags, censored)


def read_covariate(table: DataTable, study: Study, name: str) -> tuple[Array, str]:
    """Read a covariate's values, and say which column they came from."""
    covariate = study.covariates[name]
    if covariate.born and study.date and (born := table.find(covariate.born)):
        visit_date = table.require(Message("for_visit_date"), study.date)
        visit_year = read_years(table, visit_date, study.date_format)
        birth_year = read_years(table, born, study.date_format, not_after=visit_year)
        unreadable = (birth_year == UNREADABLE) | (visit_year == UNREADABLE)
        age = np.subtract(
            visit_year, birth_year, out=np.full(len(table), UNREADABLE), where=~unreadable
        )
        return (age * covariate.units_a_year).round(9), born  # so that a birthday gives a whole age
    column = find_column(table, study, name)
    if not column:
        if name not in study.covariates_to_score(*available_tests(table, study) or study.tests):
            return np.full(len(table), BLANK), ""
        role = Message("for_renamable_covariate", name=name)
        column = table.require(role, covariate.born or covariate.column)
    if covariate.levels:
        return read_levels(table, column, covariate.levels, covariate.missing, name == SEX), column
    values = read_measure(table, column, covariate, name == AGE)
    if name == AGE and YEARS_TO_ADD in table.frame:
        values += table.frame[YEARS_TO_ADD].to_numpy() * covariate.units_a_year
    return values, column


def read_measures(table: DataTable, study: Study) -> Measurements:
    """Read every covariate, and the tests and parts that have a column.

    A covariate that the table lacks is blank, if none of the table's tests needs it.
    """
    measurements, workers = Measurements({}, {}, {}), threads_for(len(table))
    names = list(study.covariates)
    covariates = run_all(partial(read_covariate, table, study), names, workers=workers)
    for name, (values, column) in zip(names, covariates, strict=True):
        measurements.covariates[name], measurements.columns[name] = values, column
    found = score_columns_in(table, study)

    def read(name: str) -> tuple[Array, Array]:
        return read_score(table, found[name], study.scores[name])

    scores = run_all(read, list(found), workers=workers)
    for name, (values, censored) in zip(found, scores, strict=True):
        section = measurements.scores if name in study.tests else measurements.parts
        section[name], measurements.columns[name] = values, found[name]
        measurements.censored[name] = censored
    if YEARS_TO_ADD in table.frame:
        advanced = {"age_advanced": table.frame[YEARS_TO_ADD].to_numpy() > 0}
        aged = (name for name in study.tests if AGE in study.covariates_to_score(name))
        measurements.flags.update(dict.fromkeys(aged, advanced))
    return measurements


def with_derived(study: Study, measurements: Measurements, suspect: SuspectCodes) -> Measurements:
    """Add the derived scores, or check them against their parts where the table has both."""
    values, censored = measurements.values, dict(measurements.censored)
    if names := [name for name, score in study.scores.items() if score.sources]:
        blanks = np.full(len(measurements), BLANK)
        limits = {name: where for name, where in censored.items() if where.any()}
        typed = {
            name: Cell.of(values.get(name, blanks), limits.get(name, np.False_))
            for name in study.with_sources(*names)
        }
        with np.errstate(all="ignore"):  # unusable cells flow through, and are marked
            cells = derive(study, typed, suspect)
        for name in names:
            values[name] = cells[name].marked()
            censored[name] = cells[name].censored & np.isfinite(values[name])
    present = supplied(study, measurements.columns)
    return replace(
        measurements,
        scores={name: values[name] for name in study.tests if name in present},
        parts={name: values[name] for name in study.parts if name in present},
        censored={name: censored[name] for name in study.scores if name in present},
    )


def derived_faults(
    table: DataTable, study: Study, scores: Mapping[str, Array], used: Array | bool = True
) -> Iterator[Message]:
    """Name the `used` rows in which a derived score disagrees with its parts, or is impossible."""
    for name, values in scores.items():
        if (score := study.scores[name]).sources:
            disagree = used & is_marked(values, INCONSISTENT)
            beyond = used & np.isfinite(values) & impossible(score, values)
            yield from _in_rows("parts_disagree", table, study, name, disagree)
            yield from _in_rows("parts_give_impossible", table, study, name, beyond)


def _derived_gaps(table: DataTable, study: Study, scores: Mapping[str, Array]) -> Iterator[Message]:
    """Name the rows in which a formula has no value, or none that its limits bound."""
    for name, values in scores.items():
        if study.scores[name].sources:
            for kind, marker in _GAPS.items():
                yield from _in_rows(kind, table, study, name, is_marked(values, marker))


def _in_rows(
    kind: str, table: DataTable, study: Study, name: str, mask: Array
) -> Iterator[Message]:
    if mask.any():
        score, rows = study.scores[name], table.row_numbers()[mask]
        yield Message(
            "in_rows",
            table=table.name,
            row=int(rows[0]),
            column=table.find(score.column),
            rows=rows[:MAX_ROWS_NAMED].tolist(),
            count=rows.size,
            problem=Message(kind, name=name, parts=score.sources, possible=possible(score)),
        )


def notify_of_time_outs(
    table: DataTable, study: Study, measurements: Measurements, used: Array | bool = True
) -> None:
    """Name the `used` rows in which a time past the limit was read as the limit."""
    for name, censored in measurements.censored.items():
        if (limit := study.scores[name].time_limit) is not None:
            rows = np.flatnonzero(used & censored & (measurements.values[name] == limit))
            if rows.size:
                cells = table.cells(measurements.columns[name], rows)
                notify("past_time_limit", cells=cells, limit=limit)


def read_patients(
    table: DataTable, study: Study, suspect: SuspectCodes | None = None
) -> Measurements:
    """Read and derive patients' scores, and warn of absent tests and impossible cells."""
    measurements = read_measures(table, study)
    tests = tests_in(table, study)
    needed = {*study.covariates_to_score(*tests), *study.with_sources(*tests)}
    for name, values in measurements.values.items():
        rows = np.flatnonzero(impossible(study.measure(name), values))
        if rows.size and name in needed:
            cells = table.cells(measurements.columns[name], rows)
            remedy = expectation(study, name, values[rows])
            notify("impossible_cells", cells=cells, expectation=remedy)
    notify_of_time_outs(table, study, measurements)
    measurements = with_derived(study, measurements, suspect or {})
    scores = measurements.scores
    for fault in (*derived_faults(table, study, scores), *_derived_gaps(table, study, scores)):
        notify("derived_without_z", fault=fault)
    return measurements


def impossible(measure: Covariate | Score, values: Array) -> Array:
    """Mark the cells that are unreadable, or hold a value that nobody can have."""
    if isinstance(measure, Covariate) and measure.levels:
        return values == UNREADABLE
    with np.errstate(invalid="ignore"):
        return (values == UNREADABLE) | (is_impossible(measure, values) & np.isfinite(values))


def expectation(study: Study, name: str, faulty: Array | None = None) -> Message:
    """Say what a cell must hold, and how to write it unless the `faulty` values were all read."""
    measure = study.measure(name)
    if name == AGE and study.numeric_age and not study.numeric_age.born:
        name = f"{name} in {study.unit(name)}"
    if isinstance(measure, Covariate):
        if measure.levels:
            levels = [_level_with_codes(*level) for level in measure.levels.items()]
            return Message("expect_level", name=name, levels=levels)
        if measure.born:
            return Message("expect_birth_date", expectation=date_expectation(study.date_format))
    number = Message("expect_number", name=name, possible=possible(measure))
    if isinstance(measure, Part) and measure.may_hide_codes:
        return Message("expect_part_range", expectation=number)
    if faulty is not None and UNREADABLE not in faulty:
        return Message("expect_within", name=name, possible=possible(measure))
    if isinstance(measure, Covariate):
        return number if measure.clamp else Message("expect_clamp", expectation=number)
    if isinstance(measure, Test) and measure.better == "lower" and not measure.unit:
        return Message("expect_time_unit", expectation=number)
    return number


def _level_with_codes(level: str, codes: Codes) -> Message | str:
    """Write a level as "male (1, m)", or its name alone if that is its only code."""
    if [str(code) for code in codes] == [level.casefold()]:
        return level
    return Message("level_with_codes", level=level, codes=codes)
