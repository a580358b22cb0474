"""Norms by a file's path or a built-in name."""

from pathlib import Path

from cognorm.base.errors import NormFileError
from cognorm.base.output import TABLE_EXTENSIONS, PathArg
from cognorm.model.file import read_norm_file
from cognorm.model.record import NormRecord


def load_record(source: PathArg) -> NormRecord:
    path = Path(source)
    if path.suffix.lower() == ".toml" or not (path.suffix or path.is_file()):
        from cognorm.library.file import load_published

        return load_published(source)
    if path.suffix.lower() in TABLE_EXTENSIONS:
        raise NormFileError("data_for_norms", path=path)
    return read_norm_file(path)
