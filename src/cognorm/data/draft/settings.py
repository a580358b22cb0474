"""The draft as data, for a form to show. It is read from the text, so the two cannot differ."""

import tomllib
from typing import Any, NamedTuple

from cognorm.data.draft.column import Column
from cognorm.data.draft.covariates import covariate_lines
from cognorm.data.draft.study_file import draft_study
from cognorm.data.table import DataTable

OPEN = "?"
"""The value of a setting that the user has yet to settle."""
Settings = dict[str, Any]


class Draft(NamedTuple):
    settings: Settings
    """With the keys of a study file."""
    offered: dict[str, Settings]
    """By name, the tests that the draft switches off."""


def draft_settings(table: DataTable) -> Draft:
    text = draft_study(table)
    offered: dict[str, Settings] = {}
    for section in text.split("\n\n"):
        _, heading, rest = section.partition("# [tests.")
        if heading:
            lines = (line.removeprefix("# ") for line in (heading + rest).split("\n"))
            offered |= tomllib.loads("\n".join(lines))["tests"]
    return Draft(tomllib.loads(text), offered)


def draft_covariate(table: DataTable, role: str, column: str) -> Settings:
    """The draft's settings, had it taken this column for age, education or sex."""
    lines = covariate_lines(table, role, Column(table, column))
    return tomllib.loads("\n".join(lines))["covariates"][role]
