"""Writing a file so that it is either whole or untouched."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from cognorm.errors import OutputError, listing

PathArg = str | PathLike[str]
TABLE_EXTENSIONS = (".csv", ".tsv", ".xlsx", ".sav", ".dta", ".parquet")


def check_output(path: PathArg, extensions: Collection[str], inputs: Iterable[object] = ()) -> Path:
    """Refuse an output of an unknown format, or one that is an input of the same run."""
    path = Path(path)
    if path.suffix.lower() not in extensions:
        raise OutputError(
            f"Cannot write {path}: the format follows the extension, "
            f"so end the name with one of {listing(extensions)}."
        )
    if not path.parent.is_dir():
        raise OutputError(f"Cannot write {path}: create the folder {path.parent} first.")
    for source in inputs:
        if isinstance(source, str | PathLike) and _same_file(path, Path(source)):
            raise OutputError(f"{path} is an input of this run. Give the output another name.")
    return path


def _same_file(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


@contextmanager
def replacing(path: PathArg) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".cognorm-") as folder:
            draft = Path(folder) / target.name
            yield draft
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Check that the folder exists and "
            "has room, and that the file is not open in another program."
        ) from None
