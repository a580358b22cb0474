"""Norms by a file's path or a built-in name."""

from pathlib import Path

from cognorm.base.errors import NormFileError
from cognorm.base.output import TABLE_EXTENSIONS, PathArg
from cognorm.library.catalogue import find
from cognorm.model.file import read_norm_file
from cognorm.model.record import NormRecord


def load_record(source: PathArg) -> NormRecord:
    path = Path(source)
    if not (path.suffix or path.is_file()):
        path = find("norms", str(source), NormFileError)
    if path.suffix.lower() == ".toml":
        from cognorm.library.file import load_published

        return load_published(path)
    if path.suffix.lower() in TABLE_EXTENSIONS:
        raise NormFileError("data_for_norms", path=path)
    return read_norm_file(path)
