"""SPSS, Stata and SAS files, with their labels and missing codes."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from cognorm.data.table import ColumnNotes, Source, Table, check_size
from cognorm.errors import DataError, OutputError, listing, notices

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_LONGEST_NAME = {".sav": 64, ".dta": 32}


def read(source: Source) -> Table:
    import pyreadstat

    path = Path(source)
    reader = READERS[path.suffix.lower()]
    options: dict[str, Any] = {"output_format": "polars"}
    if reader == "read_sav":  # Stata's and SAS's tagged missing values arrive as blanks
        options["user_missing"] = True
    if source.encoding:
        options["encoding"] = source.encoding
    try:
        _, meta = getattr(pyreadstat, reader)(str(path), metadataonly=True, **options)
        check_size(path.name, meta.number_rows or 0, meta.number_columns)
        frame, meta = getattr(pyreadstat, reader)(str(path), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"Cannot read {path.name}: {error}. Save it again from its own program, "
            "or name its encoding with --encoding."
        ) from None
    singles = [name for name, kind in meta.readstat_variable_types.items() if kind == "float"]
    frame = frame.with_columns(
        frame[name].cast(pl.Float32) for name in singles if frame[name].dtype.is_float()
    )
    return Table(
        frame,
        path.name,
        notes={name: _notes(meta, name, reader == "read_sav") for name in frame.columns},
    )


def _notes(meta: Any, column: str, spss: bool) -> ColumnNotes:
    ranges = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(column, ())]
    return ColumnNotes(
        label=meta.column_names_to_labels.get(column),
        value_labels=meta.variable_value_labels.get(column, {}),
        missing=tuple(low for low, high in ranges if low == high),
        missing_ranges=tuple((low, high) for low, high in ranges if low != high),
        spss_format=meta.original_variable_types.get(column) if spss else None,
        spss_measure=meta.variable_measure.get(column) if spss else None,
    )


def write(frame: pl.DataFrame, notes: Mapping[str, ColumnNotes], path: Path) -> None:
    import pyreadstat

    suffix = path.suffix.lower()
    names = _legal_names(frame.columns, _LONGEST_NAME[suffix])
    if renamed := [f"{old} to {new}" for old, new in names.items() if old != new]:
        notices.warning(f"Renamed for {suffix}, with the old name as label: {listing(renamed)}.")
    known = {names[column]: notes[column] for column in frame.columns if column in notes}
    labels = {new: old for old, new in names.items() if old != new}
    options: dict[str, Any] = {
        "column_labels": labels | {name: n.label for name, n in known.items() if n.label},
        "variable_value_labels": {
            name: n.value_labels for name, n in known.items() if n.value_labels
        },
    }
    frame = frame.rename(names).with_columns(
        pl.col(pl.Enum, pl.Categorical, pl.Null).cast(pl.String)
    )
    try:
        if suffix == ".sav":
            missing: dict[str, Any] = {
                name: [*n.missing, *({"lo": low, "hi": high} for low, high in n.missing_ranges)]
                for name, n in known.items()
                if n.missing or n.missing_ranges
            }
            options["variable_format"] = {
                name: n.spss_format
                for name, n in known.items()
                if n.spss_format
                and frame[name].dtype != pl.String  # text's width follows its cells
            }
            options["variable_measure"] = {
                name: n.spss_measure for name, n in known.items() if n.spss_measure
            }
            pyreadstat.write_sav(frame, str(path), missing_ranges=missing, **options)
        else:
            options["variable_value_labels"] = {
                name: {int(code): label for code, label in value_labels.items()}
                for name, value_labels in options["variable_value_labels"].items()
                if frame[name].dtype.is_integer() and all(map(_is_whole, value_labels))
            }
            pyreadstat.write_dta(frame, str(path), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OutputError(
            f"Cannot write {path.name}: {error}. Write CSV or Excel instead."
        ) from None


def _is_whole(code: float | str) -> bool:
    return not isinstance(code, str) and code == int(code)


def _legal_names(columns: list[str], longest: int) -> dict[str, str]:
    names: dict[str, str] = {}
    taken: set[str] = set()
    for column in columns:
        plain = re.sub(r"\W", "_", column.strip(), flags=re.ASCII)
        plain = plain if plain[:1].isalpha() else f"v{plain}"
        name, copy = plain[:longest], 1
        while name.lower() in taken:
            copy += 1
            name = f"{plain[: longest - 5]}_{copy}"
        names[column] = name
        taken.add(name.lower())
    return names
