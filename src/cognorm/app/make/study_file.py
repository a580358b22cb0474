"""The study file as the saved project.

The sheet and the encoding belong to the data file and not to the study, so they go in comments.
"""

import re
import tomllib
from pathlib import Path

import tomli_w

import cognorm
from cognorm.api.drafting import SECTIONS, Settings
from cognorm.base.errors import StudyError
from cognorm.base.schema import read_toml

_READING = re.compile(r'^# Read with ((?:sheet|encoding) = "(?:[^"\\]|\\["\\])*")$', re.MULTILINE)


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
    sections = [settings.get(section, {}) for section in SECTIONS]
    return (
        bool(settings)
        and settings.keys() <= cognorm.Study.model_fields.keys()
        and all(isinstance(section, dict) for section in (*sections, settings.get("robust", {})))
        and all(isinstance(measure, dict) for section in sections for measure in section.values())
    )
