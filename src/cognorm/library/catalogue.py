"""The norms and study files that come with cognorm."""

from pathlib import Path

from cognorm.base.errors import CognormError, suggestion
from cognorm.study.settings import READY_STUDIES

FOLDERS = {"norms": Path(__file__).parent / "norms", "study": READY_STUDIES}


def built_in(kind: str) -> dict[str, Path]:
    """The files of a kind, "norms" or "study", by name."""
    if kind not in FOLDERS:
        raise CognormError(
            "unknown_built_in_kind", value=kind, suggestion=suggestion(kind, FOLDERS)
        )
    return {file.stem: file for file in sorted(FOLDERS[kind].glob("*.toml"), key=lambda f: f.stem)}


def find(kind: str, name: str, refusal: type[CognormError] = CognormError) -> Path:
    files = built_in(kind)
    if name.casefold() not in files:
        raise refusal(
            "unknown_built_in", file_kind=kind, value=name, suggestion=suggestion(name, files)
        )
    return files[name.casefold()]
