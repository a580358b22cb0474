"""Writing results beside the input's columns, as a frame of the input's kind or as a file."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cognorm.base.arrays import Array
from cognorm.base.errors import DataError, OutputError, notify
from cognorm.base.output import (
    TABLE_EXTENSIONS,
    PathArg,
    check_output,
    replacing,
    scratch_folder,
    writing,
)
from cognorm.data.durations import duration_from_text
from cognorm.data.formats import delimited, excel, statistical
from cognorm.data.read import Data, is_pandas
from cognorm.data.recognise import role_of
from cognorm.data.table import NUMERAL, PADDED, ColumnNotes, DataTable

_TEXT_DECIMALS = 6
_ROWS_GLANCED_AT = 20
_PARQUET_GROUP_ROWS = 50_000
_WHOLE = r"^(0|-?[1-9]\d{0,14})$"


class Words(NamedTuple):
    """A text column with few distinct values, as an index into them."""

    codes: Array
    words: list[str | None] | list[str]


Columns = dict[str, Array | Words]
"""New columns by name. NaN in an array is a blank."""


def joined(data: Data, table: DataTable, columns: Columns) -> Any:
    """`data`, which was read as `table`, with new columns. A path gives a polars frame."""
    if not is_pandas(data):
        return typed(table).hstack(_new_series(table, columns))
    import pandas as pd

    _refuse_clashes(table, columns)
    new: dict[str, Any] = {}
    for name, cells in columns.items():
        if isinstance(cells, Words):
            words = pd.Series(cells.words, dtype=None if cells.words else object)
            new[name] = words.array.take(cells.codes)
        else:
            new[name] = cells
    added = pd.DataFrame(new, index=data.index, copy=False)
    return pd.concat([data, added], axis="columns")


def _new_series(table: DataTable, columns: Columns) -> list[pl.Series]:
    _refuse_clashes(table, columns)
    return [
        pl.Series(name, cells.words, dtype=pl.String).gather(cells.codes)
        if isinstance(cells, Words)
        else pl.Series(name, cells, nan_to_null=True)
        for name, cells in columns.items()
    ]


def _refuse_clashes(table: DataTable, columns: Columns) -> None:
    if clashes := [name for name in columns if name in table.frame]:
        raise DataError(
            "result_columns_exist", table=table.name, column=clashes[0], columns=clashes
        )


def typed(table: DataTable) -> pl.DataFrame:
    """The frame, with text columns as numbers wherever that loses nothing, not even a zero."""
    if not table.untyped:
        return table.frame.with_columns(duration_from_text(*c) for c in table.durations.items())

    def all_match(cells: pl.Series, pattern: str) -> bool:
        head = cells.head(_ROWS_GLANCED_AT)  # which rules out most columns of words quickly
        return head.str.contains(pattern).all() and cells.str.contains(pattern).all()

    def converted(cells: pl.Series) -> pl.Series:
        commas = table.decimal_comma and not cells.str.contains(".", literal=True).any()
        with_points = cells.str.replace(",", ".", literal=True) if commas else cells
        if all_match(with_points, _WHOLE):
            return with_points.cast(pl.Int64)
        if all_match(with_points, NUMERAL) and not _is_numbering(cells):
            return with_points.cast(pl.Float64)
        return cells

    return pl.DataFrame([converted(cells) for cells in table.frame])


def _is_numbering(cells: pl.Series) -> bool:
    """Whether a last zero matters: the column is an id, or it has both 1.10 and 1.1."""
    padded = cells.filter(cells.str.contains(PADDED))
    twins = padded.str.strip_chars_end("0").is_in(cells.implode())
    return bool(len(padded) and (role_of(cells.name) == "id" or twins.any()))


def write_results(table: DataTable, parts: Iterable[Columns], path: PathArg | None) -> None:
    """Write `table` with new columns that arrive for one run of rows after another."""
    suffix = Path(path).suffix.lower() if path else ".csv"
    as_text = suffix in (".csv", ".tsv")
    inputs = table.frame if as_text else typed(table)
    nested = [c.name for c in inputs if c.dtype.is_nested() or c.dtype in (pl.Binary, pl.Object)]
    if nested and suffix != ".parquet":
        raise OutputError("nested_cells", column=nested[0], columns=nested, extension=suffix)
    coded = [name for name, notes in table.notes.items() if notes.missing or notes.missing_ranges]
    if coded and suffix != ".sav":
        notify("missing_codes_unmarked", column=coded[0], columns=coded, extension=suffix)

    def frames() -> Iterable[pl.DataFrame]:
        start = 0
        for columns in parts:
            new = pl.DataFrame(_new_series(table, columns))
            if as_text:
                new = new.with_columns(pl.col(pl.Float64).round(_TEXT_DECIMALS))
            yield inputs.slice(start, new.height).hstack(new)
            start += new.height

    write_frames(frames(), path, table.notes)


def write_frames(
    parts: Iterable[pl.DataFrame],
    path: PathArg | None,
    notes: Mapping[str, ColumnNotes] | None = None,
) -> None:
    """Write consecutive runs of rows in the format of the extension; CSV to standard output."""
    if path is None:
        with writing("standard output"):
            delimited.write(parts, sys.stdout.buffer)
        return
    suffix = check_output(path, TABLE_EXTENSIONS).suffix.lower()
    with replacing(path) as draft:
        if suffix in (".csv", ".tsv"):
            with draft.open("wb") as stream:
                delimited.write(parts, stream, "," if suffix == ".csv" else "\t")
        elif suffix == ".parquet":
            _write_parquet(parts, draft)
        elif suffix == ".xlsx":
            excel.write(pl.concat(parts), notes or {}, draft)
        else:
            statistical.write(pl.concat(parts), notes or {}, draft)


def _write_parquet(parts: Iterable[pl.DataFrame], path: Path) -> None:
    """By way of a scratch file for each part, so that they are never all in memory."""
    with scratch_folder(path.parent) as folder:
        files = []
        for index, part in enumerate(parts):
            files.append(folder / f"part{index}.arrow")
            part.write_ipc(files[-1], compression="lz4")
        try:
            with path.open("wb") as stream:
                pl.scan_ipc(files, glob=False).sink_parquet(
                    stream, row_group_size=_PARQUET_GROUP_ROWS
                )
        except pl.exceptions.ComputeError as error:  # how polars reports a failed write here
            raise OSError(str(error).rpartition("error: ")[2]) from None
