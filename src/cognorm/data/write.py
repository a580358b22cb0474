"""Results out: beside the input's own columns, as a frame of the input's kind or as a file."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cognorm.arrays import Array
from cognorm.data.formats import delimited, excel, statistical
from cognorm.data.read import Data, is_pandas
from cognorm.data.table import ColumnNotes, Table
from cognorm.errors import DataError, listing
from cognorm.output import PathArg, check_output, replacing

EXTENSIONS = (".csv", ".tsv", ".xlsx", ".sav", ".dta", ".parquet")
_TEXT_DECIMALS = 6


class Words(NamedTuple):
    """A text column with few distinct values, as an index into them."""

    codes: Array
    words: list[str | None] | list[str]


Columns = dict[str, Array | Words]
"""New columns by name. NaN in an array is a blank."""


def joined(data: Data, table: Table, columns: Columns) -> Any:
    """`data`, which was read as `table`, with new columns. A path gives a polars frame."""
    if not is_pandas(data):
        own = typed(table)
        return own.hstack(new_series(table, columns))
    import pandas as pd

    _refuse_clashes(table, columns)
    new = {
        name: pd.Series(cells.words, dtype=None if cells.words else object).array.take(cells.codes)
        if isinstance(cells, Words)
        else cells
        for name, cells in columns.items()
    }
    added = pd.DataFrame(new, index=data.index, copy=False)
    return pd.concat([data, added], axis="columns")


def new_series(table: Table, columns: Columns) -> list[pl.Series]:
    _refuse_clashes(table, columns)
    return [
        pl.Series(name, cells.words, dtype=pl.String).gather(cells.codes)
        if isinstance(cells, Words)
        else pl.Series(name, cells, nan_to_null=True)
        for name, cells in columns.items()
    ]


def _refuse_clashes(table: Table, columns: Columns) -> None:
    if clashes := [name for name in columns if name in table.frame]:
        raise DataError(
            f"{table.name} already has {listing(clashes, 4)}, which the results would overwrite. "
            "Use the unscored data, or rename or remove those columns."
        )


def typed(table: Table) -> pl.DataFrame:
    """The frame, with text columns as numbers wherever that loses nothing, not even a zero."""
    if not table.untyped:
        return table.frame
    whole, real = r"^(0|-?[1-9]\d{0,14})$", r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d+)?$"

    def best(cells: pl.Series) -> pl.Series:
        for pattern, dtype in ((whole, pl.Int64), (real, pl.Float64)):
            if cells.head(20).str.contains(pattern).all() and cells.str.contains(pattern).all():
                return cells.cast(dtype)
        return cells

    return pl.DataFrame([best(cells) for cells in table.frame])


def write_results(table: Table, parts: Iterable[Columns], path: PathArg | None) -> None:
    """Write `table` with new columns that arrive for one run of rows after another."""
    as_text = path is None or Path(path).suffix.lower() in (".csv", ".tsv")
    own = table.frame if as_text else typed(table)

    def frames() -> Iterable[pl.DataFrame]:
        start = 0
        for columns in parts:
            new = pl.DataFrame(new_series(table, columns))
            if as_text:
                new = new.with_columns(pl.col(pl.Float64).round(_TEXT_DECIMALS))
            yield own.slice(start, new.height).hstack(new)
            start += new.height

    write_frames(frames(), path, table.notes)


def write_frames(
    parts: Iterable[pl.DataFrame],
    path: PathArg | None,
    notes: Mapping[str, ColumnNotes] | None = None,
) -> None:
    """Write consecutive runs of rows in the format of the extension; CSV to standard output."""
    if path is None:
        delimited.write(parts, sys.stdout.buffer)
        return
    suffix = check_output(path, EXTENSIONS).suffix.lower()
    with replacing(path) as draft:
        if suffix in (".csv", ".tsv"):
            with draft.open("wb") as stream:
                delimited.write(parts, stream, "," if suffix == ".csv" else "\t")
        elif suffix == ".parquet":
            _write_parquet(parts, draft)
        elif suffix == ".xlsx":
            frame = pl.concat(parts)
            excel.write([excel.Sheet("Data", frame, decimals=None, frozen_columns=1)], draft)
        else:
            statistical.write(pl.concat(parts), notes or {}, draft)


def _write_parquet(parts: Iterable[pl.DataFrame], path: Path) -> None:
    """By way of a scratch file for each part, so that they are never all in memory."""
    scratch = []
    for index, part in enumerate(parts):
        scratch.append(path.with_name(f"part{index}.arrow"))
        part.write_ipc(scratch[-1], compression="lz4")
    pl.scan_ipc(scratch, glob=False).sink_parquet(path, row_group_size=50_000)
