"""Refusing controls' values that would corrupt everyone's norms."""

import numpy as np

from cognorm.arrays import Array
from cognorm.data.cells import read_numbers
from cognorm.data.codes import suspect
from cognorm.data.levels import find_levels
from cognorm.data.readings import Readings, expectation, find_column
from cognorm.data.table import Table
from cognorm.errors import DataError
from cognorm.norms.batch import UNREADABLE
from cognorm.study import Study

MOST_LEVELS = 200


def with_levels(table: Table, study: Study) -> Study:
    """The study, with the levels that the controls show for categorical covariates that name none.

    Sex is categorical, age is not, and any other covariate is if most of its cells are words.
    """
    covariates = dict(study.covariates)
    for name, covariate in covariates.items():
        column = find_column(table, study, name)
        if covariate.levels or covariate.bands or covariate.clamp or name == "age" or not column:
            continue
        if name != "sex" and not isinstance(covariate.margins, dict):
            numbers = read_numbers(table, column, covariate.missing)
            if np.isfinite(numbers).sum() >= (numbers == UNREADABLE).sum():
                continue
        levels = find_levels(table, column, covariate.missing, name == "sex")
        if not 0 < len(levels) <= MOST_LEVELS:
            raise DataError(
                f'{table.name}, column "{column}" has {len(levels):,} different values, and a '
                f"categorical covariate needs 1 to {MOST_LEVELS}. Is it the right column?"
            )
        if name == "sex" and len(levels) > 2:
            raise DataError(
                f'{table.name}, column "{column}" has more than two values: {", ".join(levels)}. '
                "Say what they mean under [covariates.sex], as in "
                'levels = { male = [1, "M"], female = [2, "F"] } and missing = [9].'
            )
        if name == "sex" and "M" in map(str.upper, levels):  # not taken for male, as beside H
            raise DataError(
                f'{table.name}, column "{column}" has {" and ".join(levels)}, and M may be either '
                "sex. Say which under [covariates.sex]: levels = { male = [...], female = [...] }."
            )
        covariates[name] = covariate.model_copy(update={"levels": levels})
    return study.model_copy(update={"covariates": covariates})


def refuse_bad_cells(table: Table, study: Study, readings: Readings, used: Array) -> None:
    """Raise one error for all the impossible cells in the `used` rows."""
    problems = []
    for name, values in (readings.people | readings.scores).items():
        measure = study.measure(name)
        section = f"[{'tests' if name in study.tests else 'covariates'}.{name}]"
        known = used & np.isfinite(values)
        bad, remedy = used & (values == UNREADABLE), expectation(study, name)
        if not (name in study.covariates and study.covariates[name].levels):
            bad |= known & ((values < measure.range[0]) | (values > measure.range[1]))
            if not bad.any():
                bad = known & suspect(values, values[known], measure.range)
                remedy = (
                    "That lies far beyond the other controls; if it is real, give a finite range."
                )
        if bad.any():
            problems.append(
                f"{table.cells(readings.columns[name], np.flatnonzero(bad))}. {remedy} Correct the "
                f"cell or, if it is a missing code, add it to missing = [...] under {section}."
            )
    if problems:
        raise DataError("\n".join(problems))


def refuse_shared_ids(table: Table, study: Study, sex: Array, first: Array, used: Array) -> None:
    """Where sex often changes between "visits", the ids do not tell people apart."""
    later = used & (first != np.arange(first.size)) & np.isfinite(sex) & np.isfinite(sex[first])
    changed = np.flatnonzero(later & (sex != sex[first]))
    if study.id and changed.size > max(2, 0.1 * later.sum()):
        cells = table.cells(table.require("the id", study.id), changed, most=3)
        raise DataError(
            f"{cells}. Each shares its id with a row of another sex. Give each person an id of "
            "their own or, if every row is another person, remove id from the study."
        )
