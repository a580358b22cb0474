"""A table's covariates and scores as arrays, unusable cells marked but not yet judged."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cognorm.arrays import Array
from cognorm.data.cells import date_expectation, read_numbers, read_years
from cognorm.data.levels import read_levels
from cognorm.data.table import Table
from cognorm.errors import DataError, listing, notices
from cognorm.norms.batch import UNREADABLE
from cognorm.study import Study


@dataclass(frozen=True)
class Readings:
    """Cells hold numbers, level indices, or the markers of `norms.batch`."""

    people: dict[str, Array]
    scores: dict[str, Array]
    columns: dict[str, str]
    """Where each covariate and test was found."""

    def take(self, rows: Array | slice) -> "Readings":
        people, scores = ({k: v[rows] for k, v in d.items()} for d in (self.people, self.scores))
        return Readings(people, scores, self.columns)


def with_columns(study: Study, columns: Mapping[str, str] | None) -> Study:
    """The study, with other column names for some covariates, tests, `id`, `visit` or `date`."""
    covariates, tests, changes = dict(study.covariates), dict(study.tests), {}
    for name, column in (columns or {}).items():
        if name in ("id", "visit", "date") and name not in covariates:
            changes[name] = column
        elif name in covariates:
            covariates[name] = covariates[name].model_copy(update={"column": column, "born": None})
        else:
            tests[name] = study.measure(name).model_copy(update={"column": column})  # type: ignore[assignment]
    return study.model_copy(update={"covariates": covariates, "tests": tests, **changes})


def find_column(table: Table, study: Study, name: str) -> str | None:
    """A measure's column; failing that, one that bears the measure's own name."""
    others = {study.measure(other).column for other in (*study.covariates, *study.tests)}
    return table.find(study.measure(name).column, *(() if name in others else (name,)))


def read_covariate(table: Table, study: Study, name: str) -> tuple[Array, str]:
    covariate = study.covariates[name]
    if covariate.born and study.date and (born := table.find(covariate.born)):
        seen = table.require("the date of the visit", study.date)
        then, now = (read_years(table, column, study.date_format) for column in (born, seen))
        unreadable = (then == UNREADABLE) | (now == UNREADABLE)
        age = np.subtract(now, then, out=np.full(len(table), UNREADABLE), where=~unreadable)
        if "%y" in (study.date_format or ""):  # two digits put 1950 in 2050
            age = np.where(age < 0, age + 100, age)
        return age.round(9), born
    column = find_column(table, study, name) or table.require(
        f'the covariate {name} (to name another, use --column "{name}=..."; columns= in Python)',
        covariate.born or covariate.column,
    )
    if covariate.levels:
        return read_levels(
            table, column, covariate.levels, covariate.missing, name == "sex"
        ), column
    return read_numbers(table, column, covariate.missing), column


def read_measures(table: Table, study: Study) -> Readings:
    """Every covariate, and the tests that the table has."""
    people, scores, columns = {}, {}, {}
    for name in study.covariates:
        people[name], columns[name] = read_covariate(table, study, name)
    for name, test in study.tests.items():
        if column := find_column(table, study, name):
            scores[name], columns[name] = read_numbers(table, column, test.missing), column
    return Readings(people, scores, columns)


def tests_in(table: Table, study: Study) -> list[str]:
    """The tests that the table has. The user is told of the others."""
    present = [name for name in study.tests if find_column(table, study, name)]
    absent = [test.column for name, test in study.tests.items() if name not in present]
    if not present:
        raise DataError(
            f"{table.name} has none of the tests' columns: {listing(absent, 20)}. Rename its "
            f'columns, or match them with --column "{next(iter(study.tests))}=..." '
            "(columns= in Python)."
        )
    if absent:
        notices.warning(f"Skipped, as {table.name} has no such column: {listing(absent, 20)}.")
    return present


def read_patients(table: Table, study: Study) -> Readings:
    """As `read_measures`, telling the user of absent tests and unreadable cells."""
    readings = read_measures(table, study)
    tests_in(table, study)
    refuse_education_categories(table, study)
    for name, values in (readings.people | readings.scores).items():
        if (rows := np.flatnonzero(values == UNREADABLE)).size:
            cells = table.cells(readings.columns[name], rows, most=3)
            notices.warning(f"{cells}. Such rows get no z. {expectation(study, name)}")
    return readings


def refuse_education_categories(table: Table, study: Study) -> None:
    """1 = primary to 4 = university would pass for very few years of education."""
    covariate = study.covariates.get("education")
    column = covariate and find_column(table, study, "education")
    if not (covariate and column and table.notes_on(column).value_labels) or covariate.levels:
        return
    notes, values = table.notes_on(column), read_numbers(table, column, covariate.missing)
    values = values[np.isfinite(values)]
    codes = [
        c for c in notes.value_labels if not isinstance(c, str) and c not in notes.missing_codes
    ]
    in_years = max(covariate.bands or [np.inf]) > max(codes, default=np.inf)
    if in_years and len(codes) > 2 and max(codes) < 10 and np.isin(values, codes).all():
        raise DataError(
            f'{table.name}, column "{column}" holds categories '
            f"({listing(notes.value_labels[code] for code in codes)}), and these norms need "
            "education in years. Recode it as years."
        )


def expectation(study: Study, name: str) -> str:
    """What a cell of this covariate or test must hold."""
    levels = study.covariates[name].levels if name in study.covariates else None
    if levels:
        known = (
            level
            if [level.casefold()] == [str(c) for c in codes]
            else f"{level} ({listing(codes)})"
            for level, codes in levels.items()
        )
        return f"The known levels of {name} are {listing(known, 40)}; recode any other."
    if name in study.covariates and study.covariates[name].born:
        return (
            f"Age comes from dates of birth and of the visit. {date_expectation(study.date_format)}"
        )
    low, high = study.measure(name).range
    limits = f" from {low:g} to {high:g}" if np.isfinite([low, high]).any() else ""
    return f"A value of {name} is a number{limits}, without units or thousands separators."
