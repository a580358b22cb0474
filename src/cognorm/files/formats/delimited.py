"""Read and write CSV and TSV. Cells are read as text, so that ids come back as they were."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO, cast

import numpy as np
import polars as pl

from cognorm.base.errors import DataError, notify
from cognorm.base.parallel import one_ahead
from cognorm.files.footer import MAX_FOOTER_ROWS, ends_in_footer, without_footer
from cognorm.files.layout import (
    HEAD_ROWS,
    body_start,
    header_index,
    with_header,
    without_empty_rows,
)
from cognorm.files.table import DataTable, OutputTable, Source, check_size

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_CHUNK_CHARACTERS = 8 * 1024**2
_HEAD_CHARACTERS = 4 * 1024**2
_DIALECT_LINES = 30
_DIALECT_SAMPLE = 20_000
_FORMULA = r"^\s*(=.|[-+@].*[(|!]|[-+]\d+[-+*/]\d)"


class _Layout(NamedTuple):
    """What the first rows of a file say about the rest."""

    name: str
    separator: str
    header: list[str]
    rows_above: int
    """The titles, the header and any units."""
    fewest_cells: int
    """In the first rows of data. Some programs leave out a row's last cells if they are empty."""

    @property
    def width(self) -> int:
        return len(self.header)


def read(source: Source, wanted: Collection[str]) -> DataTable:
    """Read a whole file, in whichever of the usual encodings it has."""
    path = Path(source)
    try:
        as_utf8, encoding = _as_utf8(path.read_bytes(), source.codec())
        stream = io.TextIOWrapper(io.BytesIO(as_utf8), encoding="utf-8")
        layout = _read_layout(stream, path.name, wanted)
    except UnicodeError:
        tried = [source.encoding] if source.encoding else _ENCODINGS
        raise DataError("undecodable_text", table=path.name, encodings=tried) from None
    bodies = []
    for body in _bodies(stream, layout, _CHUNK_CHARACTERS):
        bodies.append(body)
        check_size(layout.name, sum(map(len, bodies)), layout.width)
    return replace(without_footer(with_header(_stacked(bodies), layout.header)), encoding=encoding)


def read_chunks(source: Source, wanted: Collection[str], characters: int) -> Iterator[DataTable]:
    """Read a file in chunks of rows. It must be UTF-8, unless the source names its encoding."""
    with Path(source).open(encoding=source.codec() or "utf-8") as stream:
        layout = _read_layout(stream, Path(source).name, wanted)
        bodies = map(without_empty_rows, _bodies(stream, layout, characters))
        held, count = next(bodies), 0
        for body in bodies:
            # The last chunk must hold any footer, and some of the people above it.
            if len(held) and len(body) > MAX_FOOTER_ROWS:
                yield with_header(held, layout.header)
                held, count = body, count + 1
            else:
                held = _stacked([held, body])
    last = with_header(held, layout.header)
    yield without_footer(last, lambda: islice(read_chunks(source, wanted, characters), count))


def write(table: OutputTable, path: Path) -> None:
    with path.open("wb") as stream:
        write_to(stream, table, "\t" if path.suffix.lower() == ".tsv" else ",")


def write_to(stream: BinaryIO, table: OutputTable, separator: str = ",") -> None:
    """Write a table to a stream, with text that a spreadsheet would run as a formula disarmed."""
    header, guarded = pl.DataFrame([list(table.headings.values())], orient="row"), 0
    with closing(one_ahead(map(_as_safe_text, chain([header], table.chunks)))) as chunks:
        for frame, count in chunks:
            frame.write_csv(stream, include_header=False, separator=separator)
            guarded += count
    if guarded:
        notify("formulas_guarded", count=guarded)


def _stacked(tables: list[DataTable]) -> DataTable:
    lines = np.concatenate([table.row_numbers() for table in tables])
    return replace(tables[0], frame=pl.concat(table.frame for table in tables), lines=lines)


def _read_layout(stream: TextIO, name: str, wanted: Collection[str]) -> _Layout:
    """Find the separator and the header, and leave the stream at the first row of data."""
    text = stream.read(_HEAD_CHARACTERS).lstrip("\ufeff")
    if "\0" in text[:_DIALECT_SAMPLE]:
        raise UnicodeError
    if not text or text.isspace():
        raise DataError("empty_table", table=name)
    separator = _separator(text)
    reader = csv.reader(io.StringIO(text), delimiter=separator)
    head, last_lines = [], []
    try:
        for row in islice(reader, HEAD_ROWS):
            head.append(row)
            last_lines.append(reader.line_num)
    except csv.Error:
        raise DataError("malformed_csv", table=name, row=len(head) + 1) from None
    index = header_index(head, wanted)
    header, start = head[index], body_start(name, head, index)
    if _holds_rows(pl.Series(header, dtype=pl.String), separator, len(header)).any():
        raise DataError("malformed_csv", table=name, row=index + 1)
    stream.seek(0)
    for _ in range(last_lines[start - 1]):
        stream.readline()
    fewest = min(map(len, [header, *filter(any, head[start:-1])]))
    return _Layout(name, separator, header, start, fewest)


def _bodies(stream: TextIO, layout: _Layout, characters: int) -> Iterator[DataTable]:
    """Read the rows under the header, about so many characters at a time. There is always one."""
    first_row, text = layout.rows_above + 1, stream.read(characters) + stream.readline()
    while True:
        frame = _parse_regular(text, layout)
        if frame is None:
            text, frame = _parse_irregular(text, stream, layout, first_row)
        lines = np.arange(frame.height) + first_row
        body = DataTable(
            frame, layout.name, lines, decimal_comma=layout.separator == ";", untyped=True
        )
        _refuse_lost_cells(body, text, layout)
        yield body
        first_row += len(body)
        if not (text := stream.read(characters) + stream.readline()):
            return


def _parse_regular(text: str, layout: _Layout) -> pl.DataFrame | None:
    """Parse rows quickly, with a spare last column. None if polars could misread them.

    It takes any quotation mark to open or close a cell, so its own batches cannot be used either.
    """
    ends = re.escape(layout.separator) + r"\n"
    cell = f'(?:"(?:[^"]|"")*"|[^"{ends}]*)'
    if '"' in text and not pl.Series([text]).str.contains(f"^{cell}(?:[{ends}]{cell})*$").item():
        return None
    names = layout.separator.join(map(str, range(layout.width + 1)))
    try:
        return pl.read_csv(
            f"{names}\n{text}".encode(), separator=layout.separator, infer_schema=False
        )
    except pl.exceptions.PolarsError:  # a row is longer still
        return None


def _parse_irregular(
    text: str, stream: TextIO, layout: _Layout, first_row: int
) -> tuple[str, pl.DataFrame]:
    """Parse rows in which a quotation mark may be text, as in 5'10", or cells may be surplus.

    A row that `text` ends within is finished from the stream. Returns all the text, and its rows.
    """
    lines = io.StringIO(text).readlines()

    def continued() -> Iterator[str]:
        for line in iter(stream.readline, ""):
            lines.append(line)
            yield line

    # The reader's limit on a cell's length ends the search for a mark that is never closed.
    reader = csv.reader(chain(lines, continued()), delimiter=layout.separator, strict=True)
    regular, count = io.StringIO(), 0
    writer = csv.writer(regular, delimiter=layout.separator, lineterminator="\n")
    try:
        while reader.line_num < len(lines):
            row = next(reader)
            writer.writerow([*row[: layout.width], "".join(row[layout.width :])])
            count += 1
    except csv.Error:
        raise DataError("malformed_csv", table=layout.name, row=first_row + count) from None
    return "".join(lines), cast(pl.DataFrame, _parse_regular(regular.getvalue(), layout))


def _refuse_lost_cells(body: DataTable, text: str, layout: _Layout) -> None:
    """Refuse surplus cells, rows inside a cell, and a last row that is cut short."""
    frame, separator = body.frame, layout.separator

    def refuse(kind: str, rows: pl.Series) -> None:
        if rows.any():
            row = body.row_numbers()[rows.arg_true()[0]]
            raise DataError(kind, table=layout.name, row=row, separator=separator)

    if '"' in text and text.count("\n", 0, -1) >= len(body):
        for cells in frame:
            refuse("malformed_csv", _holds_rows(cells, separator, layout.width))
    refuse("too_many_cells", frame[:, -1].str.strip_chars() != "")
    if text and not text.endswith("\n"):
        filled = [place for place, cell in enumerate(frame.row(-1)) if cell and cell.strip()]
        empty_after = text.count(separator, len(text.rstrip(f'{separator}" ')))
        is_short = filled and filled[-1] + 1 + empty_after < layout.fewest_cells
        if is_short and not ends_in_footer(without_empty_rows(body)):
            raise DataError("cut_short", table=layout.name, row=body.row_numbers()[-1])


def _holds_rows(cells: pl.Series, separator: str, width: int) -> pl.Series:
    """Mark the cells in which two stray quotation marks enclose whole rows, with their numbers."""
    mark = re.escape(separator)
    has_number = cells.str.contains(rf"\n(.*{mark})?-?\d[\d.,]*({mark}|\n)")
    breaks = cells.str.count_matches(r"\n[^\n]")
    return has_number & (cells.str.count_matches(mark) == breaks * (width - 1))


def _as_utf8(content: bytes, codec: str | None) -> tuple[bytes, str]:
    """Convert text to UTF-8, and name the encoding that it was read in."""
    if codec:
        return content.decode(codec).encode(), codec
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10, enable_fallback=False)
    if not matches:
        raise UnicodeError
    # A lone sign such as ≥ looks more like language when misread, so valid UTF-8 comes first.
    best = min(matches, key=lambda match: match.encoding != "utf_8")
    return str(best).encode(), best.encoding.replace("_", "-")


def _separator(text: str) -> str:
    sample = "\n".join(text[:_DIALECT_SAMPLE].lstrip().split("\n")[:_DIALECT_LINES])
    if set(sample).intersection(_SEPARATORS) <= {","}:
        return ","
    import clevercsv  # which takes a fifth of a second

    dialect = clevercsv.Detector().detect(sample, delimiters=list(_SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def _as_safe_text(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Put an apostrophe before each cell that a spreadsheet would run, and count those cells."""
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    text = pl.col(pl.String)
    # Most columns hold only cells that begin with a letter or digit, which is quicker to see.
    odd = frame.select(((text < "0") | ((text > ":") & (text < "A")) | (text > "~")).any())
    suspects = pl.col([column.name for column in odd if column.item()])
    counts = frame.select(suspects.str.contains(_FORMULA).sum())
    risky = [column.name for column in counts if column.item()]
    guarded = pl.col(risky).str.replace(f"({_FORMULA})", "'${1}")
    return frame.with_columns(guarded), sum(counts[name].item() for name in risky)
