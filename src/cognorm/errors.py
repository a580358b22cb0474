"""What cognorm raises, and where it sends notices. A message names the cause and the remedy."""

import difflib
import logging
from collections.abc import Iterable

notices = logging.getLogger("cognorm")


class CognormError(Exception):
    """The root of every refusal."""


class StudyError(CognormError):
    """The study's settings are unreadable or contradict each other."""


class DataError(CognormError):
    """A table is unreadable, or holds something that would corrupt the result."""


class FitError(CognormError):
    """The controls cannot support the requested norms."""


class NormFileError(CognormError):
    """A norm file is absent, damaged or from a newer release."""


class OutputError(CognormError):
    """A result cannot be written where, or as, it was asked for."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists them if none is near."""
    by_fold = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(word.casefold(), by_fold, n=1):
        return f'Did you mean "{by_fold[nearest[0]]}"?'
    return f"The choices are: {listing(by_fold.values(), 30)}."


def listing(items: Iterable[object], most: int = 8) -> str:
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
