"""The part that each column plays, which is how the Describe step shows a study."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cognorm.api.drafting import OPEN, Settings, draft_covariate, open_keys
from cognorm.app.make.project import Project
from cognorm.base.errors import DataError
from cognorm.base.message import Message
from cognorm.study.measures import as_list
from cognorm.study.roles import AGE, ROLES
from cognorm.study.settings import WAVE

STUDY_COLUMNS = {
    "id": "Person's id",
    "visit": "Visit",
    "date": "Date of visit",
    "weight": "Sampling weight",
}
"""The roles that are keys of the study itself."""
TITLES = {
    "": "Not used",
    "test": "Test score",
    "age": "Age",
    "education": "Education",
    "sex": "Sex",
    "numbers": "Other covariate",
    "categories": "Other, in categories",
    "born": "Date of birth",
    **STUDY_COLUMNS,
}


@dataclass
class Entry:
    """A column, or a measure that has none: one that is derived, or that the table lacks."""

    key: str
    column: str | None
    role: str = ""
    section: str = ""
    name: str = ""
    measure: Settings = field(default_factory=dict)
    problems: list[Message] = field(default_factory=list)
    item_of: str = ""
    """The name of a total that this column adds to."""

    @property
    def open(self) -> list[str]:
        return open_keys(self.measure)

    @property
    def needs_attention(self) -> bool:
        return bool(self.open or self.problems)


def entries(project: Project) -> dict[str, Entry]:
    """By key. The columns are in the file's order, after the measures that have none."""
    assert project.table
    columns = {name: Entry(name, name) for name in project.table.frame.columns}
    others = {}
    for role in STUDY_COLUMNS:
        if column := column_named(project, project.settings.get(role)):
            columns[column].role = role
    for section, name, measure in project.measures():
        column = column_named(project, measure.get("born") or measure.get("column", name))
        entry = Entry(column or "", column, _role(section, name, measure), section, name, measure)
        if column and not columns[column].section:
            columns[column] = entry
        else:
            entry.key = f"{section}.{name}"
            others[entry.key] = entry
    for _, name, measure in project.measures():
        for item in as_list(measure.get("items", [])):
            if column := column_named(project, item):
                columns[column].item_of = name
    found = others | columns
    for message in project.review.problems:
        if owner := next((e for e in found.values() if _is_about(message, e, project)), None):
            owner.problems.append(message)
    return found


def _role(section: str, name: str, measure: Settings) -> str:
    if section != "covariates":
        return section.removesuffix("s")
    if "born" in measure:
        return "born"
    return name if name in ROLES else "categories" if "levels" in measure else "numbers"


def _is_about(message: Message, entry: Entry, project: Project) -> bool:
    place = message.facts.get("place", "") + "."
    if entry.section and place.startswith(f"{entry.section}.{entry.name}."):
        return True
    if fault := message.facts.get("fault"):
        return fault.facts["problem"].facts["name"] == entry.name
    column = message.column
    if column is None:
        return False
    if entry.column:
        return column_named(project, column) == entry.column
    return column == entry.measure.get("column", entry.name)


def column_named(project: Project, name: Any) -> str | None:
    """The table's column of that name. For visits side by side, the first of them."""
    assert project.table
    if not isinstance(name, str):
        return None
    with suppress(DataError):  # a repeated name, which the review reports
        return project.table.find(name, *(name.replace(WAVE, w) for w in _waves(project)))
    return None


def _waves(project: Project) -> list[str]:
    return [str(wave) for wave in project.settings.get("waves", ())]


def over_waves(project: Project, column: str) -> str:
    """Such as "MMSE_{wave}" for MMSE_1, if the table has that column for another wave too."""
    assert project.table
    waves = _waves(project)
    for wave in waves:
        before, found, after = column.rpartition(wave)
        if found and sum(before + other + after in project.table.frame for other in waves) > 1:
            return before + WAVE + after
    return column


def change_waves(project: Project, waves: list[str]) -> None:
    """The covariates and tests follow, from one column to a set of them, or back."""
    held = [entry for entry in entries(project).values() if entry.column and entry.section]
    project.settings.pop("waves", None)
    if waves:
        project.settings["waves"] = waves
    for entry in held:
        if entry.role != "born":
            entry.measure["column"] = over_waves(project, str(entry.column))


def change_role(project: Project, entry: Entry, role: str) -> None:
    _release(project, entry)
    if entry.column is None or not role:
        return
    settings, column = project.settings, over_waves(project, entry.column)
    if role in STUDY_COLUMNS:
        settings[role] = column if role == "date" else entry.column
        return
    if role == "test":
        name, measure = _offered_test(project, entry.column)
        settings.setdefault("tests", {})[name] = measure | {"column": column}
        return
    name = AGE if role == "born" else role if role in ROLES else new_name(project, entry.column)
    former = project.former_covariates.get((role, entry.column))
    measure = former or _new_covariate(project, role, entry.column)
    named = {"born": entry.column} if role == "born" else {"column": column}
    settings.setdefault("covariates", {})[name] = measure | named


def _new_covariate(project: Project, role: str, column: str) -> Settings:
    assert project.table
    if role in ROLES:
        draft = draft_covariate(project.table, role, column)
        project.answers |= draft.answers
        return draft.settings["covariates"][role]
    if role == "categories":
        categories = project.summary(column).categories
        return {"levels": {c.label or str(c.code): [c.code] for c in categories} or OPEN}
    return {}


def taken(entries: Iterable[Entry]) -> set[str]:
    """The roles that only one column can have, and that one has.

    They are not offered to others: arrow keys pass through a menu's choices, making each in turn.
    """
    held = {entry.role for entry in entries if entry.column} & {*ROLES, *STUDY_COLUMNS, "born"}
    return held | {AGE, "born"} if held & {AGE, "born"} else held


def _release(project: Project, entry: Entry) -> None:
    settings = project.settings
    if entry.role in STUDY_COLUMNS:
        del settings[entry.role]
    elif entry.section:
        del settings[entry.section][entry.name]
    if entry.section == "tests":
        project.offered = {entry.name: entry.measure} | {
            name: test for name, test in project.offered.items() if name != entry.name
        }
    if entry.section == "covariates":
        project.former_covariates[entry.role, entry.key] = entry.measure
        for test in settings.get("tests", {}).values():
            if entry.name in test.get("covariates", ()):
                test["covariates"] = [name for name in test["covariates"] if name != entry.name]


def _offered_test(project: Project, column: str) -> tuple[str, Settings]:
    """The settings that the column last had as a test, or else the draft's."""
    for name, test in project.offered.items():
        if column_named(project, test.get("column", name)) == column:
            return new_name(project, name), test
    return new_name(project, column), {"better": OPEN, "range": OPEN}


def new_name(project: Project, wish: str) -> str:
    """Plain enough for a formula, and unlike any other covariate's or test's."""
    name = re.sub(r"\W+", "_", wish.lower()).strip("_") or "score"
    in_use = {*ROLES, *(name for _, name, _ in project.measures())}
    while name in in_use:
        name += "_"
    return name
