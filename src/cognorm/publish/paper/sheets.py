"""Paper tables are sheets of numbers, so that Excel can calculate with them. Here they get their
printed form, in which an interval shares the cell of its estimate."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from cognorm.base.arrays import Covariates
from cognorm.data.formats.excel import Sheet
from cognorm.evidence.groups import title
from cognorm.evidence.lookup import covariate_columns
from cognorm.evidence.subject import Subject
from cognorm.publish.document import NOTHING, Table, number

LOW, HIGH = ", from", ", to"
"""Ends of the names of the columns that hold another column's interval."""
P_VALUE = "p value"


def frame_of(*parts: Mapping[str, Any]) -> pl.DataFrame:
    """Columns side by side. A user's label may repeat a heading, which then gains a space."""
    columns: dict[str, pl.Series] = {}
    for name, values in (item for part in parts for item in part.items()):
        while name in columns:
            name += " "
        columns[name] = pl.Series(values)
    return pl.DataFrame(columns).fill_nan(None)


def who(subject: Subject, covariates: Covariates) -> dict[str, Any]:
    """A column for each covariate."""
    described = covariate_columns(subject.norms, covariates)
    return {title(subject.study, column.name): column for column in described}


def printed(sheet: Sheet) -> Table:
    def text(name: str) -> list[str]:
        cells = sheet.frame[name]
        decimals = (
            sheet.decimals.get(name, 2) if isinstance(sheet.decimals, dict) else sheet.decimals
        )
        if name == P_VALUE and cells.dtype.is_float():
            return ["<0.001" if value < 0.001 else number(value, 3) for value in cells]
        if cells.dtype.is_float():
            return [number(value, decimals) for value in cells]
        return [NOTHING if value is None else str(value) for value in cells]

    names = sheet.frame.columns
    ends = {name + end for name in names for end in (LOW, HIGH)}
    columns = []
    for name in (name for name in names if name not in ends):
        cells = text(name)
        if name + LOW in names:
            triples = zip(cells, text(name + LOW), text(name + HIGH), strict=True)
            cells = [c if a == b == NOTHING else f"{c} ({a} to {b})" for c, a, b in triples]
        columns.append([name, *cells])
    return Table(sheet.title or sheet.name, list(zip(*columns, strict=True)), sheet.note or "")
