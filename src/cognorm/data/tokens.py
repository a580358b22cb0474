"""An SQL condition split into tokens. Anything but a plain comparison of columns is refused."""

import re
from typing import NamedTuple

from cognorm.base.errors import StudyError
from cognorm.base.message import Message

WITHHELD = "'…'"
"""Stands for a personal value in the conditions that a norm file records."""
EXAMPLE = Message("condition_example")

_KEYWORDS = frozenset(
    {"AND", "OR", "NOT", "IN", "IS", "NULL", "BETWEEN", "LIKE", "ILIKE", "TRUE", "FALSE"}
)
_FUNCTIONS = frozenset({"ABS", "COALESCE", "LOWER", "UPPER", "ROUND", "FLOOR", "LENGTH"})
_TOKEN = re.compile(
    r"""\s*(?:(?P<text>'(?:[^']|'')*')|(?P<number>\d+\.?\d*|\.\d+)|"(?P<quoted>[^"]+)"
    |(?P<word>[^\W\d][\w.{}]*)|(?P<sign><=|>=|<>|!=|==|[-+*/%=<>(),])|(?P<other>\S))""",
    re.VERBOSE,
)
_MAX_TOKENS = 2_000
_MAX_CHARACTERS_QUOTED = 200
_MAX_CHARACTERS_TO_BRACKET = 80


class Token(NamedTuple):
    kind: str
    """One of "column", "text", "number", "keyword" and "sign"; later also "date"."""
    text: str
    source: str
    """As it was written, with the space before it."""

    @property
    def value(self) -> str:
        """Quoted text, without its quotes."""
        return self.text[1:-1].replace("''", "'")

    @property
    def is_literal(self) -> bool:
        return self.kind in ("text", "number")


def tokens_of(condition: str) -> list[Token]:
    """Only these tokens pass on to SQL, so a condition can run no query and read no file."""
    if condition.endswith("= ?"):
        raise StudyError("condition_left_open", condition=condition)
    tokens: list[Token] = []
    for match in _TOKEN.finditer(condition):
        group = str(match.lastgroup)
        text = match[group]
        following = condition[match.end() : match.end() + _MAX_CHARACTERS_TO_BRACKET]
        kind = _kind_of(group, text, is_called=following.lstrip().startswith("("))
        if kind is None or (kind != "keyword" and len(tokens) > _MAX_TOKENS):
            quoted = condition[:_MAX_CHARACTERS_QUOTED]
            raise StudyError(
                "forbidden_in_condition", value=text, condition=quoted, example=EXAMPLE
            )
        tokens.append(Token(kind, text, match[0]))
    return tokens


def _kind_of(group: str, text: str, is_called: bool) -> str | None:
    """The kind of token that a group of `_TOKEN` matched, or None if it is not allowed."""
    if group == "word" and text.upper() in _KEYWORDS:
        return "keyword"
    if group == "word" and is_called and text.upper() in _FUNCTIONS:
        return "keyword"
    if group in ("word", "quoted"):
        return None if is_called else "column"
    return None if group == "other" else group


def columns_in(condition: str) -> list[str]:
    return [token.text for token in tokens_of(condition) if token.kind == "column"]


def clauses_of(condition: str) -> list[list[Token]]:
    """The comparisons that AND and OR join. Each keeps the keyword that follows it."""
    clauses: list[list[Token]] = [[]]
    inside_between = False
    for token in tokens_of(condition):
        clauses[-1].append(token)
        keyword = token.text.upper() if token.kind == "keyword" else ""
        if keyword == "BETWEEN":
            inside_between = True
        elif keyword == "AND" and inside_between:  # as in BETWEEN 1 AND 5, which is one comparison
            inside_between = False
        elif keyword in ("AND", "OR"):
            clauses.append([])
    return clauses
