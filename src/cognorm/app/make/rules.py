"""A condition as a list of rules that all must hold, so that it can be set without SQL.

Only the condition is kept. One that these rules cannot express is shown as it was written.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from cognorm.api.columns import code_of
from cognorm.api.drafting import OPEN, Settings
from cognorm.base.errors import StudyError
from cognorm.data.tokens import columns_in
from cognorm.study.measures import Code

RELATIONS = {
    "IN": "is",
    "NOT IN": "is not",
    ">=": "is at least",
    "<=": "is at most",
    ">": "is above",
    "<": "is below",
    "IS NOT NULL": "is not blank",
}
_SYNONYMS = {"=": "IN", "<>": "NOT IN", "!=": "NOT IN"}
_VALUE = r"'(?:[^']|'')*'|-?\d*\.?\d+"
_RULE = re.compile(
    rf"""\s*(?:"(?P<quoted>[^"]+)"|(?P<word>[^\W\d][\w.{{}}]*))\s*
    (?P<relation>IS\ NOT\ NULL|NOT\ IN\b|IN\b|[<>!]=|<>|[<>=])\s*
    (?P<values>\?|{_VALUE}|\((?:\s*(?:{_VALUE})\s*,?)+\))?\s*(?:AND\b|$)""",
    re.VERBOSE | re.IGNORECASE,
)


class Rule(NamedTuple):
    column: str
    relation: str = "IN"
    values: tuple[Code, ...] = ()

    @property
    def is_open(self) -> bool:
        return not self.values and self.relation != "IS NOT NULL"

    @property
    def takes_several(self) -> bool:
        return self.relation.endswith("IN")

    def __str__(self) -> str:
        start = f"{_named(self.column)} {self.relation}"
        if not self.values or self.relation == "IS NOT NULL":
            return f"{start} {OPEN}" if self.is_open else start
        as_text = any(isinstance(value, str) for value in self.values)
        values = [_quoted(value) if as_text else str(value) for value in self.values]
        return f"{start} ({', '.join(values)})" if self.takes_several else f"{start} {values[0]}"


def _named(column: str) -> str:
    """In quotes only where it must be, since reports print the condition."""
    with suppress(StudyError):
        if re.fullmatch(r"\w+", column) and columns_in(column) == [column]:
            return column
    return f'"{column}"'


def _quoted(value: Code) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def parse(condition: str) -> list[Rule] | None:
    """None if it is not a plain list of rules."""
    found, position = [], 0
    while position < len(condition):
        if not (match := _RULE.match(condition, position)):
            return None
        relation = _SYNONYMS.get(match["relation"], match["relation"].upper())
        values = [
            text[1:-1].replace("''", "'") if text.startswith("'") else code_of(text)
            for text in re.findall(_VALUE, match["values"] or "")
        ]
        found.append(Rule(match["quoted"] or match["word"], relation, tuple(values)))
        position = match.end()
    return found


def condition_in(settings: Settings, key: str) -> str:
    """`key` is "keep" or "always"."""
    return str((settings.get("robust", {}) if key == "always" else settings).get(key, ""))


def with_condition(settings: Settings, key: str, condition: str | list[Rule]) -> Settings:
    text = condition if isinstance(condition, str) else " AND ".join(map(str, condition))
    top = "robust" if key == "always" else key
    if not text:
        return {name: value for name, value in settings.items() if name != top}
    return settings | {top: settings.get(top, {}) | {key: text} if key == "always" else text}


def settled(settings: Settings) -> Settings:
    """Without the rules whose values are yet to be chosen."""
    for key in ("keep", "always"):
        rules = parse(condition_in(settings, key)) or []
        if any(rule.is_open for rule in rules):
            settings = with_condition(settings, key, [rule for rule in rules if not rule.is_open])
    return settings
