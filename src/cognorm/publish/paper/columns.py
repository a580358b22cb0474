"""Columns that the tables of a paper share."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from cognorm.base.arrays import Covariates
from cognorm.evidence.groups import title
from cognorm.evidence.lookup import covariate_columns
from cognorm.model.record import NormRecord
from cognorm.publish.documents.table import Column


def cells_of(values: Any) -> pl.Series:
    """With a blank for each NaN."""
    cells = pl.Series(values)
    return cells.fill_nan(None) if cells.dtype.is_float() else cells


def columns_from(by_heading: Mapping[str, Any], decimals: int = 2) -> list[Column]:
    return [Column(heading, cells_of(values), decimals) for heading, values in by_heading.items()]


def person_columns(norms: NormRecord, covariates: Covariates) -> list[Column]:
    """A column for each covariate, to say whom a row is for."""
    described = covariate_columns(norms, covariates)
    return [Column(title(norms.study, cells.name), cells) for cells in described]
