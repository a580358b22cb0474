"""The battery that the library's page saves: by test, the name of its built-in norms."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from cognorm.base.errors import NormFileError
from cognorm.base.output import PathArg
from cognorm.base.schema import MAX_TOML_BYTES, Ordered, Record, read_text
from cognorm.library.catalogue import find


class SavedBattery(Record):
    """A test has None until its norms are chosen."""

    cognorm_battery: Literal[1]
    tests: Ordered[str | None]


def read_saved(path: PathArg) -> dict[str, Path]:
    try:
        saved = SavedBattery.model_validate_json(
            read_text(Path(path), MAX_TOML_BYTES, NormFileError)
        )
    except ValidationError:
        raise NormFileError("not_a_saved_battery", path=path) from None
    if undecided := [test for test, name in saved.tests.items() if not name]:
        raise NormFileError("saved_without_norms", path=path, tests=undecided)
    return {test: find("norms", str(name), NormFileError) for test, name in saved.tests.items()}
