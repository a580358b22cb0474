"""What a NACC export says beside its scores: the battery's version, and its language."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from cognorm.base.arrays import Array
from cognorm.base.errors import notify
from cognorm.base.markers import CODED, UNREADABLE
from cognorm.data.cells import as_text, is_blank, read_numbers
from cognorm.data.columns import find_column, with_columns
from cognorm.data.dates import parse_years
from cognorm.data.levels import read_levels
from cognorm.data.table import DataTable
from cognorm.study.ages import date_in_years
from cognorm.study.roles import AGE, EDUCATION, SEX
from cognorm.study.settings import Study

_NOT_COLLECTED = -4
_IS_UDS4 = "@uds4"
"""A working column."""
_IDS = ("NACCID", "PTID")
_UDS4_DATES = ("FRMDATEC2C2T", "FRMDATEA1")
_DATES = (_UDS4_DATES[0], "VISITDATE", _UDS4_DATES[1])
"""The day of testing is best. The visit's, and that of the demographics form, come near."""
_DATE_FORMATS = ("%m/%d/%Y", "%Y/%m/%d", "%m-%d-%Y")
_BATTERY_LANGUAGE = "NPSYLAN"
_OWN_LANGUAGE = {"MOCATOTS": "MOCALAN", "NACCMMSE": "MMSELAN"}
_COVARIATE_COLUMNS = {AGE: "NACCAGE", EDUCATION: "EDUC"}
_SEXES = {"male": (1,), "female": (2,)}

COLUMNS = (
    *(*_IDS, *_DATES, "FORMVER", "BIRTHSEX", "BIRTHYR", "BIRTHMO"),
    *(_BATTERY_LANGUAGE, *_OWN_LANGUAGE.values(), *_COVARIATE_COLUMNS.values()),
)
"""All that is read here."""


def as_uds3(table: DataTable, study: Study) -> tuple[DataTable, Study]:
    """A UDS-4 table with the age and sex that UDS-3 has columns for, and the study to read it.

    UDS-4 asks for birth, sex and education at the first visit, so later ones take them from there.
    """
    study = _with_nacc_columns(table, study)
    if not (rows := _uds4_rows(table)).any():
        return table, study
    table = replace(table, frame=table.frame.with_columns(pl.Series(_IS_UDS4, rows)))
    if ids := table.find(study.id or _IDS[0], *_IDS):
        constant = [table.find(name) for name in ("BIRTHYR", "BIRTHMO", "BIRTHSEX")]
        if EDUCATION in study.covariates:
            constant.append(find_column(table, study, EDUCATION))
        filled = [_from_other_visits(table, column, ids) for column in constant if column]
        table = replace(table, frame=table.frame.with_columns(filled))
        study = study.replace(id=ids) if study.id in (None, *_IDS) else study
    for name, cells in {AGE: _ages(table), SEX: _sexes(table)}.items():
        if name in study.covariates and cells is not None:
            table = _with_gaps_filled(table, study, name, cells)
    return table, study


def has_uds4_rows(table: DataTable) -> bool:
    return bool(_uds4_rows(table).any())


def row_flags(
    table: DataTable, study: Study, versions: Mapping[str, int]
) -> dict[str, dict[str, Array]]:
    """The statuses of the tests that have NACC's norms, of these `versions` of its battery.

    The table has been through `as_uds3`.
    """
    own = {
        name: _OWN_LANGUAGE.get(study.tests[name].column, _BATTERY_LANGUAGE) for name in versions
    }
    foreign = {
        column: _not_in_english(table, column)
        for column in dict.fromkeys([_BATTERY_LANGUAGE, *own.values()])
    }
    newer = (
        table.frame[_IS_UDS4].to_numpy() if _IS_UDS4 in table.frame else np.zeros(len(table), bool)
    )
    if newer.any() and 3 in versions.values():
        notify("uds3_norms_for_uds4", table=table.name)
    flags = {}
    for name, version in versions.items():
        of_test = {
            "outside_norms": foreign[_BATTERY_LANGUAGE] | foreign[own[name]],
            "uds3_norms": newer & (version == 3),
        }
        flags[name] = {word: rows for word, rows in of_test.items() if rows.any()}
    return flags


def _with_nacc_columns(table: DataTable, study: Study) -> Study:
    """Combined norms may look for age and education in another source's columns."""
    columns = {
        name: column
        for name, column in _COVARIATE_COLUMNS.items()
        if name in study.covariates
        and not find_column(table, study, name)
        and not table.find(study.covariates[name].born or "")
        and table.find(column)
    }
    return with_columns(study, columns) if columns else study


def _uds4_rows(table: DataTable) -> Array:
    """By the form's version or, where that is not given, by the columns that only one has."""
    rows = np.zeros(len(table), bool)
    if own := list(filter(None, map(table.find, (*_UDS4_DATES, "BIRTHSEX")))):
        rows |= _is_gap(table, sex) if (sex := table.find("SEX")) else True
        for column in own:
            rows |= ~_is_gap(table, column)
    if form := table.find("FORMVER"):
        version = read_numbers(table, form, (_NOT_COLLECTED,))
        rows = np.where(np.isfinite(version), version >= 4, rows)
    return rows


def _not_in_english(table: DataTable, name: str) -> Array:
    if not (column := table.find(name)):
        return np.zeros(len(table), bool)
    levels = {"English": (1, "1 english"), "Spanish": (2,), "other": (3,)}
    foreign = read_levels(table, column, levels, (_NOT_COLLECTED,), sex=False) > 0
    if foreign.any():
        notify("tested_in_other_language", cells=table.cells(column, np.flatnonzero(foreign)))
    return foreign


def _ages(table: DataTable) -> pl.Series | None:
    """In completed years. NACC records no day of birth, so the first of the month stands in."""
    year, month = table.find("BIRTHYR"), table.find("BIRTHMO")
    dates = list(filter(None, map(table.find, _DATES)))
    if not (year and month and dates):
        return None
    tested = np.full(len(table), np.nan)
    for column in dates:
        text = as_text(table.frame[column]).str.strip_chars()
        for date_format in _DATE_FORMATS:
            tested = np.where(np.isnan(tested), parse_years(text, date_format), tested)
        unread = np.isnan(tested) & ~_is_gap(table, column)
        if unread.any():
            notify("unreadable_uds4_date", cells=table.cells(column, np.flatnonzero(unread)))
        tested[unread] = UNREADABLE  # another form's date is no stand-in for a mistyped one
    years, months = read_numbers(table, year), read_numbers(table, month)
    with np.errstate(invalid="ignore"):
        ages = np.floor(tested - date_in_years(years, months, 1) + 1e-9)
    known = np.isfinite(ages) & np.isin(months, range(1, 13))
    return pl.Series(np.where(known, ages, np.nan), nan_to_null=True).cast(pl.Int64)


def _sexes(table: DataTable) -> pl.Series | None:
    if not (column := table.find("BIRTHSEX")):
        return None
    levels = read_levels(table, column, _SEXES, (_NOT_COLLECTED, 8, 9), sex=True)
    cells = as_text(table.frame[column])
    for level, word in {0: "male", 1: "female", CODED: None}.items():
        cells = cells.set(pl.Series(levels == level), word)
    return cells


def _from_other_visits(table: DataTable, column: str, ids: str) -> pl.Expr:
    """Gaps are filled where the person's other rows agree."""
    gap = pl.lit(pl.Series(_is_gap(table, column)))
    visits = table.frame.select(ids, known=pl.when(~gap).then(pl.col(column)))
    known = pl.col("known").drop_nulls()
    shared = visits.select(pl.when(known.n_unique() == 1).then(known.first()).over(ids))
    is_named = pl.lit(~is_blank(table.frame[ids]))
    return pl.when(gap & is_named).then(shared.to_series()).otherwise(column).alias(column)


def _with_gaps_filled(table: DataTable, study: Study, name: str, cells: pl.Series) -> DataTable:
    if column := find_column(table, study, name):
        gaps = pl.Series(_is_gap(table, column)) & cells.is_not_null()
        if not gaps.any():
            return table
        cells = as_text(cells).zip_with(gaps, as_text(table.frame[column]))
    cells = cells.alias(column or study.covariates[name].column)
    return replace(table, frame=table.frame.with_columns(cells))


def _is_gap(table: DataTable, column: str) -> Array:
    return is_blank(table.frame[column]).to_numpy() | (
        read_numbers(table, column) == _NOT_COLLECTED
    )
