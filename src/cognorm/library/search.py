"""Finding a test by the words that a person types."""

import re

from cognorm.base.errors import CognormError, suggestion
from cognorm.library.catalogue import other_names, shared_name


def words_of(text: str) -> list[str]:
    """Without "test", which people add to a title, as in "Trail Making Test"."""
    return [word for word in re.findall(r"[^\W_]+", text.casefold()) if word != "test"]


def spellings(name: str, label: str) -> list[list[str]]:
    """The words of each thing that a test is called."""
    return [words_of(text) for text in (name, shared_name(name), label, *other_names(name))]


def matching_tests(typed: str, tests: list[tuple[str, str]]) -> dict[str, str]:
    """Labels by shared name, from pairs of a test's name and label.

    A whole name or label picks that test. Otherwise each word typed must begin one of the test's.
    """
    wanted = words_of(typed)
    whole: dict[str, str] = {}
    partly: dict[str, str] = {}
    for name, label in tests:
        called = spellings(name, label)
        words = [word for spelling in called for word in spelling]
        if wanted in called:
            whole.setdefault(shared_name(name), label)
        elif wanted and all(any(word.startswith(start) for word in words) for start in wanted):
            partly.setdefault(shared_name(name), label)
    if not (whole or partly):
        hint = suggestion(typed, (shared_name(name) for name, _ in tests))
        raise CognormError("no_norms_for_test", value=typed, suggestion=hint)
    return whole or partly
