"""The changes of setting that would make a bad cell right. The data are never altered."""

import math
import re
from typing import Any, NamedTuple

from cognorm.api.columns import code_of
from cognorm.api.drafting import OPEN
from cognorm.app.make.fields import shown
from cognorm.app.make.project import Project
from cognorm.app.make.roles import Entry
from cognorm.base.message import Message, in_words
from cognorm.study.measures import Code, as_list

_MAX_CODES = 6
_AT_LEAST = re.compile(r"(?:>=?|≥) ?(\d+)|(\d+) ?\+")
_BOUND = re.compile(r"[<>≤≥]|\d ?\+")


class Remedy(NamedTuple):
    words: str
    key: str
    value: Any


def remedies(project: Project, entry: Entry) -> list[Remedy]:
    if entry.column and entry.measure.get("missing") == OPEN:
        return _for_doubtful_codes(project.summary(entry.column).likely_codes)
    for message in entry.problems:
        if message.kind == "bad_control_cells":
            return _for_bad_cells(entry, message)
    return []


def _for_doubtful_codes(likely: list[Code]) -> list[Remedy]:
    codes = _possible_codes(likely)
    as_missing = [Remedy(f"Treat {_listed(codes)} as missing", "missing", codes)] if codes else []
    return [*as_missing, Remedy("These are real values", "missing", [])]


def _for_bad_cells(entry: Entry, message: Message) -> list[Remedy]:
    assert message.cells
    values = list(dict.fromkeys(code_of(str(value).strip()) for value in message.cells.values))
    settings = entry.measure
    found = []
    if codes := _possible_codes(values)[:_MAX_CODES]:
        meanings = {"missing": "missing"}
        if message.facts["section"] != "covariates":
            meanings["unable"] = "too impaired to do it"
        for key, meaning in meanings.items():
            known = as_list(settings.get(key, []))
            found.append(Remedy(f"Treat {_listed(codes)} as {meaning}", key, [*known, *codes]))
    if "levels" in settings:
        return found
    numbers = [value for value in values if not isinstance(value, str)]
    if numbers and isinstance(ends := settings.get("range"), list):
        wider = [min(ends[0], *numbers), max(ends[1], *numbers)]
        if wider != ends:
            words = f"Widen the range: {shown(wider[0])} to {shown(wider[1])}"
            found.append(Remedy(words, "range", wider))
    if settings.get("whole") and any(isinstance(value, float) for value in numbers):
        found.append(Remedy("Allow fractions", "whole", False))
    limits = [int(m[1] or m[2]) for value in values if (m := _AT_LEAST.fullmatch(str(value)))]
    if limits and entry.section == "covariates":
        words = f"Count all from {min(limits)} up as {min(limits)}"
        found.append(Remedy(words, "clamp", [settings.get("clamp", [-math.inf])[0], min(limits)]))
    return found


def _possible_codes(values: list[Code]) -> list[Code]:
    """A cell such as ">300" is no missing code: calling it one would drop the slowest people."""
    return [value for value in values if not _BOUND.search(str(value))]


def _listed(codes: list[Code]) -> str:
    return in_words(f'"{code}"' if isinstance(code, str) else shown(code) for code in codes)
