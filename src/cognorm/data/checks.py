"""Refusing controls' values that would corrupt everyone's norms."""

import numpy as np

from cognorm.base.arrays import Array
from cognorm.base.errors import DataError
from cognorm.base.markers import UNREADABLE
from cognorm.data.cells import read_measure, read_numbers
from cognorm.data.condition import words_named_for
from cognorm.data.fractions import refuse_hidden_formats
from cognorm.data.levels import find_levels
from cognorm.data.readings import Readings, expectation, find_column, impossible
from cognorm.data.table import DataTable
from cognorm.model.codes import suspect_controls
from cognorm.study.bands import parse_band
from cognorm.study.measures import Covariate, Test
from cognorm.study.roles import AGE, SEX
from cognorm.study.settings import Study

MAX_LEVELS = 200


def with_age_bands(table: DataTable, study: Study) -> Study:
    """The study, with age as categories if every age is a band such as "60-69"."""
    age = study.numeric_age
    column = age and not age.born and find_column(table, study, AGE)
    if not (age and column) or table.frame[column].dtype.is_numeric():
        return study
    if np.isfinite(read_numbers(table, column, age.missing)).any():
        return study
    levels = find_levels(table, column, age.missing, sex=False)
    bands = {name: codes for name, codes in levels.items() if parse_band(name)}
    if not bands:
        return study
    banded = age.replace(levels=bands, clamp=None, bands=None)
    return study.replace(covariates={**study.covariates, AGE: banded})


def with_levels(table: DataTable, study: Study) -> Study:
    """The study, with the levels that the controls show for categorical covariates that name none.

    Sex is categorical, and so is any covariate but age if most of its cells are words.
    """
    covariates = dict(study.covariates)
    for name, covariate in covariates.items():
        column = find_column(table, study, name)
        if covariate.levels or covariate.bands or covariate.clamp or name == AGE or not column:
            continue
        if name != SEX and not isinstance(covariate.margins, dict):
            numbers = read_measure(table, column, covariate)
            if np.isfinite(numbers).sum() >= (numbers == UNREADABLE).sum():
                continue
        named = words_named_for(table, study, column)
        levels = find_levels(table, column, covariate.missing, name == SEX, named)
        if not 0 < len(levels) <= MAX_LEVELS:
            raise DataError(
                f'{table.name}, column "{column}" has {len(levels):,} different values, and a '
                f"categorical covariate needs 1 to {MAX_LEVELS}. Is it the right column?"
            )
        if name == SEX and len(levels) > 2:
            raise DataError(
                f'{table.name}, column "{column}" has more than two values: {", ".join(levels)}. '
                "Say what they mean under [covariates.sex], as in "
                'levels = { male = [1, "M"], female = [2, "F"] } and missing = [9].'
            )
        if name == SEX and "M" in map(str.upper, levels):  # not taken for male, as beside H
            raise DataError(
                f'{table.name}, column "{column}" has {" and ".join(levels)}, and M may be either '
                "sex. Say which under [covariates.sex]: levels = { male = [...], female = [...] }."
            )
        covariates[name] = covariate.replace(levels=levels)
    return study.replace(covariates=covariates)


def refuse_bad_cells(table: DataTable, study: Study, readings: Readings, used: Array) -> None:
    """Raise one error for all the impossible cells in the `used` rows."""
    problems = []
    for name, values in (readings.covariates | readings.scores).items():
        section = f"[{'tests' if name in study.tests else 'covariates'}.{name}]"
        bad, remedy = _bad_cells(study, name, values, used)
        if bad.any():
            problems.append(
                f"{table.cells(readings.columns[name], np.flatnonzero(bad))}. {remedy} Correct the "
                f"cell or, if it is a missing code, add it to missing = [...] under {section}."
            )
    if problems:
        raise DataError("\n".join(problems))
    for name, values in readings.scores.items():
        refuse_hidden_formats(table, readings.columns[name], values, study.tests[name])


def _bad_cells(study: Study, name: str, values: Array, used: Array) -> tuple[Array, str]:
    measure, known = study.measure(name), used & np.isfinite(values)
    bad = used & impossible(measure, values)
    if bad.any() or (isinstance(measure, Covariate) and measure.levels):
        return bad, expectation(study, name)
    age = study.numeric_age if name == AGE else None
    clamps_to_adult = age and age.clamp and age.clamp[0] >= age.adulthood
    if age and clamps_to_adult and (children := known & (values < age.adulthood)).any():
        return children, "The clamp would count a child as an adult; keep can leave such rows out."
    sign = measure.sign if isinstance(measure, Test) else 0
    return (
        known & suspect_controls(values, values[known], measure.range, sign),
        "That lies far beyond the other controls; if it is real, give a finite range.",
    )


def refuse_shared_ids(
    table: DataTable, study: Study, sex: Array, first: Array, used: Array
) -> None:
    """Where sex often changes between "visits", the ids do not tell people apart."""
    later = used & (first != np.arange(first.size)) & np.isfinite(sex) & np.isfinite(sex[first])
    changed = np.flatnonzero(later & (sex != sex[first]))
    if study.id and changed.size > max(2, 0.1 * later.sum()):
        cells = table.cells(table.require("the id", study.id), changed)
        raise DataError(
            f"{cells}. Each shares its id with a row of another sex. Give each person an id of "
            "their own or, if every row is another person, remove id from the study."
        )
