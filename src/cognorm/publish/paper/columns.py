"""Captions and columns that the tables of a paper share."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from cognorm.evidence.covariate_grid import covariate_columns
from cognorm.evidence.groups import title
from cognorm.evidence.table_bands import TableBands
from cognorm.evidence.view import View
from cognorm.publish.documents.table import Column, Table
from cognorm.publish.tables.banded import as_series


def caption(view: View, heading: str) -> str:
    return f"{title(view.sample.study, view.sample.name)}: {heading}"


def cells_of(values: Any) -> pl.Series:
    """With a blank for each NaN."""
    cells = pl.Series(values)
    return cells.fill_nan(None) if cells.dtype.is_float() else cells


def columns_from(by_heading: Mapping[str, Any], decimals: int = 2) -> list[Column]:
    return [Column(heading, cells_of(values), decimals) for heading, values in by_heading.items()]


def banded_table(
    bands: TableBands, name: str, figures: list[Column], panels: Sequence[Table], note: str
) -> Table:
    """Printed as `panels`. Its numbers have a row for each cell: its middle, figures and bands."""
    study, name = bands.norms.study, f"{bands.test} {name}"
    middles = [
        Column(title(study, c.name), c) for c in covariate_columns(bands.norms, bands.middles)
    ]
    labels = [
        Column(f"{title(study, k)} band", bands.labels[k].tolist())
        for k in bands.numeric
        if any(band.low < band.high for band in bands.axes[k])
    ]
    columns = [*middles, *figures, *labels]
    return Table(panels[0].caption, columns, note, name, panels=as_series(panels, name, note))
