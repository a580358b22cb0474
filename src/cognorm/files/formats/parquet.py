"""Read and write Parquet files, which have types and so need no tidying."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from cognorm.base.errors import DataError
from cognorm.base.parallel import one_ahead
from cognorm.base.version import VERSION
from cognorm.files.output import scratch_folder
from cognorm.files.table import DataTable, OutputTable, Source, check_size

_GROUP_ROWS = 50_000


def read(source: Source, wanted: Collection[str]) -> DataTable:
    path = Path(source)
    check_size(path.name, *shape(path))
    with _scanning(path) as scan:
        return DataTable(scan.collect(), path.name)


def read_chunks(path: Path, count: int) -> Iterator[DataTable]:
    with _scanning(path) as scan:
        for start, end in pairwise(np.linspace(0, shape(path)[0], count + 1, dtype=int).tolist()):
            frame = scan.slice(start, end - start).collect()
            check_size(path.name, *frame.shape)
            yield DataTable(frame, path.name, np.arange(start, end) + 1)


def shape(path: Path) -> tuple[int, int]:
    """Count the rows and columns, without reading the cells."""
    with _scanning(path) as scan:
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def write(table: OutputTable, path: Path) -> None:
    """Write by way of a scratch file for each chunk, so that they are never all in memory."""
    with scratch_folder(path.parent) as folder, closing(one_ahead(table.chunks)) as chunks:
        files = []
        for index, chunk in enumerate(chunks):
            files.append(folder / f"chunk{index}.arrow")
            chunk.write_ipc(files[-1], compression="lz4")
        whole = table.with_types(pl.scan_ipc(files, glob=False)).rename(table.headings)
        metadata = table.stamp and {
            "cognorm_version": VERSION,
            "cognorm_norms": table.stamp.norms,
            "cognorm_checksum": table.stamp.checksum,
        }
        try:
            with path.open("wb") as stream:
                whole.sink_parquet(stream, row_group_size=_GROUP_ROWS, metadata=metadata)
        except pl.exceptions.ComputeError as error:  # how polars reports a failed write here
            raise OSError(str(error).rpartition("error: ")[2]) from None


@contextmanager
def _scanning(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise DataError("damaged_parquet", table=path.name) from None
