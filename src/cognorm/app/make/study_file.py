"""The study file as the saved project.

The sheet and the encoding belong to the data file and not to the study, so they go in comments.
"""

import re
import tomllib
from pathlib import Path

import tomli_w
from pydantic import BaseModel, ValidationError

import cognorm
from cognorm.api.drafting import Settings
from cognorm.base.errors import StudyError
from cognorm.base.schema import read_toml
from cognorm.study.measures import Code

_READING = re.compile(r'^# Read with ((?:sheet|encoding) = "(?:[^"\\]|\\["\\])*")$', re.MULTILINE)


class _Measure(BaseModel):
    missing: Code | list[Code] = []
    items: str | list[str] = []
    covariates: str | list[str] = []


class _Shape(BaseModel):
    """What the forms rely on, even in a study that is unfinished."""

    date_format: str = ""
    waves: list[Code] = []
    robust: Settings = {}
    covariates: dict[str, _Measure] = {}
    tests: dict[str, _Measure] = {}
    parts: dict[str, _Measure] = {}


def text(settings: Settings, reading: dict[str, str]) -> str:
    comments = [f"# Read with {line}\n" for line in tomli_w.dumps(reading).splitlines()]
    return "".join(comments) + tomli_w.dumps(settings)


def read(path: Path) -> tuple[Settings, dict[str, str]]:
    """The settings may be unfinished or wrong, so long as the forms can show them."""
    settings = read_toml(path, StudyError)
    if not _can_be_shown(settings):
        cognorm.Study.load(settings)  # which says what is wrong
    reading = _READING.findall(path.read_text(encoding="utf-8-sig"))
    return settings, tomllib.loads("\n".join(reading))


def _can_be_shown(settings: Settings) -> bool:
    try:
        _Shape.model_validate(settings)
    except ValidationError:
        return False
    return bool(settings) and settings.keys() <= cognorm.Study.model_fields.keys()
