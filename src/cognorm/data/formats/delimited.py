"""CSV and TSV. Cells are read as text, so that ids and other columns come back as they were."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np
import polars as pl
import polars.selectors as cs

from cognorm.base.errors import DataError, notify
from cognorm.base.parallel import one_ahead
from cognorm.data import grid
from cognorm.data.source import Source
from cognorm.data.table import DataTable, check_size, with_durations_as_text

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_IN_BLANK_ROWS = _SEPARATORS + '" \n'
_SPARE_COLUMNS = 2
"""Read beyond the header's last, to catch rows that have too many cells."""
_HEAD_CHARACTERS = 4 * 1024**2
_DIALECT_LINES = 30
_DIALECT_SAMPLE = 20_000
_FORMULA = r"^\s*(=.|[-+@].*[(|!]|[-+]\d+[-+*/]\d)"


def read(source: Source, wanted: Collection[str]) -> DataTable:
    text = _decode(source)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    (table,) = _tables(Path(source).name, iter([text]), wanted)
    return table


def read_runs(source: Source, wanted: Collection[str], characters: int) -> Iterator[DataTable]:
    """The table in runs of rows. The text must be UTF-8, unless the source names its encoding."""
    with Path(source).open(encoding=source.codec() or "utf-8") as stream:
        yield from _tables(Path(source).name, _blocks(stream, characters), wanted)


def _blocks(stream: TextIO, characters: int) -> Iterator[str]:
    """Whole rows, of which one may have several lines inside quotes.

    No block is short or nearly blank, so the last one holds any footer, and the rows above that.
    """
    block = ""
    while more := stream.read(characters) + stream.readline():
        if "\0" in more[:_DIALECT_SAMPLE]:
            raise UnicodeError
        is_full = len(more.strip(_IN_BLANK_ROWS)) > characters // 2
        if block and is_full and block.count('"') % 2 == 0:
            yield block
            block = ""
        block += more
    yield block


def _tables(name: str, blocks: Iterator[str], wanted: Collection[str]) -> Iterator[DataTable]:
    """One for each block of the text."""
    text = next(blocks).lstrip("\ufeff")
    if not text or text.isspace():
        raise DataError("empty_table", table=name)
    separator = _separator(text)
    try:
        rows = csv.reader(io.StringIO(text[:_HEAD_CHARACTERS]), delimiter=separator)
        head = [(row, rows.line_num) for row in islice(rows, grid.HEAD_ROWS)]
        cells = [row for row, _ in head]
        index = grid.header_index(cells, wanted)
        rows_above = grid.body_start(name, cells, index)
        header, lines_above = cells[index], head[rows_above - 1][1]
        text = "".join(text.split("\n", lines_above)[lines_above:])
        for body, following in pairwise(chain([text], blocks, [None])):
            table = _body(name, body or "", separator, len(header), rows_above)
            rows_above += len(table)
            yield grid.lay_out(table, header, is_last_run=following is None)
    except (csv.Error, pl.exceptions.PolarsError):
        raise DataError("malformed_csv", table=name) from None


def _body(name: str, text: str, separator: str, columns: int, rows_above: int) -> DataTable:
    check_size(name, text.count("\n"), columns)
    frame = pl.read_csv(
        (separator.join(map(str, range(columns + _SPARE_COLUMNS))) + "\n" + text).encode(),
        separator=separator,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    lines = np.arange(frame.height) + rows_above + 1
    overlong = frame.select(pl.any_horizontal(pl.nth(-1, -2).str.strip_chars() != "")).to_series()
    if overlong.any():
        raise DataError(
            "too_many_cells", table=name, row=lines[overlong.arg_true()[0]], separator=separator
        )
    return DataTable(frame, name, lines, decimal_comma=separator == ";", untyped=True)


def _decode(source: Source) -> str:
    content, codec = Path(source).read_bytes(), source.codec()
    try:
        text = content.decode(codec) if codec else _detect_and_decode(content)
    except UnicodeError:
        text = None
    if text is None or "\0" in text[:_DIALECT_SAMPLE]:
        tried = [source.encoding] if source.encoding else _ENCODINGS
        raise DataError("undecodable_text", table=Path(source).name, encodings=tried)
    return text


def _detect_and_decode(content: bytes) -> str | None:
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10, enable_fallback=False)
    # A lone sign such as ≥ looks more like language when misread, so valid UTF-8 comes first.
    return next(map(str, sorted(matches, key=lambda match: match.encoding != "utf_8")), None)


def _separator(text: str) -> str:
    import clevercsv

    sample = "\n".join(text[:_DIALECT_SAMPLE].lstrip().split("\n")[:_DIALECT_LINES])
    dialect = clevercsv.Detector().detect(sample, delimiters=list(_SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def write(parts: Iterable[pl.DataFrame], stream: BinaryIO, separator: str = ",") -> None:
    guarded = 0
    for frame, count in one_ahead(map(_as_safe_text, _with_header(parts))):
        frame.write_csv(stream, include_header=False, separator=separator)
        guarded += count
    if guarded:
        notify("formulas_guarded", count=guarded)


def _with_header(parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for index, part in enumerate(parts):
        if index == 0:
            yield pl.DataFrame([part.columns], orient="row")
        yield part


def _as_safe_text(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """With an apostrophe before each cell that a spreadsheet would run, and how many they are."""
    frame = with_durations_as_text(frame)
    frame = frame.with_columns(cs.categorical().cast(pl.String), cs.enum().cast(pl.String))
    text = pl.col(pl.String)
    # Most columns hold only cells that begin with a letter or digit, which is quicker to see.
    odd = frame.select(((text < "0") | ((text > ":") & (text < "A")) | (text > "~")).any())
    suspects = cs.by_name([column.name for column in odd if column.item()])
    counts = frame.select(suspects.str.contains(_FORMULA).sum())
    risky = [column.name for column in counts if column.item()]
    guarded = cs.by_name(risky).str.replace(f"({_FORMULA})", "'${1}")
    return frame.with_columns(guarded), sum(counts[name].item() for name in risky)
