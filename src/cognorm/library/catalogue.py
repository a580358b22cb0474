"""List and search the norms, study files, rules and languages that come with cognorm."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from cognorm.base.errors import CognormError, suggestion
from cognorm.base.locale import current_locale, local_name
from cognorm.study.settings import READY_STUDIES

_HERE = Path(__file__).parent
FOLDERS = {
    "norms": _HERE / "norms",
    "study": READY_STUDIES,
    "rule": _HERE / "rules",
    "language": _HERE / "languages",
}
NAMES = _HERE / "names"
"""What each language calls the tests and the norms. English has only further names for tests."""

_SHARED_NAMES = {
    "mocatots": "moca",
    "craftvrs": "craft_immediate_verbatim",
    "craftdvr": "craft_delayed_verbatim",
    "udsbentc": "benson_copy",
    "udsbentd": "benson_delayed",
    "digforct": "number_span_forward_trials",
    "digforsl": "number_span_forward_longest",
    "digbacct": "number_span_backward_trials",
    "digbacls": "number_span_backward_longest",
    "minttots": "mint",
    "udsverfc": "letter_f",
    "udsverlc": "letter_l",
    "veg": "vegetables",
    "traila": "trails_a",
    "trailb": "trails_b",
}
"""What the other norms call the tests that `uds3` and `uds3-stratified` name as NACC does."""


class Contents(NamedTuple):
    """What a set of norms is called, whom it covers, and its tests' labels by name."""

    title: str
    population: str
    tests: dict[str, str]


class SearchIndex(NamedTuple):
    """The words by which tests are found. The calculator searches the same index."""

    spellings: dict[str, list[list[str]]]
    """By shared name, the words of each thing that a test is called."""
    descriptions: dict[str, list[str]]
    """By set of norms, the words of its name, title and population."""


def shared_name(test: str) -> str:
    """Return the name that all built-in norms share for a test."""
    return _SHARED_NAMES.get(test.casefold(), test.casefold())


@cache
def _names_of_tests() -> list[dict[str, list[str]]]:
    files = sorted(NAMES.glob("*.toml"))
    return [tomllib.loads(file.read_text(encoding="utf-8"))["tests"] for file in files]


def built_in_tests() -> set[str]:
    """Collect the shared name of every test that has built-in norms."""
    return set().union(*_names_of_tests())


def titled(title: str) -> list[str]:
    """Name the built-in norms that have this title. Only files that mention it are parsed."""
    return [
        name
        for name, file in built_in("norms").items()
        if title.encode() in file.read_bytes() and _contents(file).title == title
    ]


def _contents(file: Path) -> Contents:
    """Read what built-in norms hold, without the work of loading them."""
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".json":
        saved = json.loads(text)
        study, citation = saved["study"], saved["sources"][0]["citation"]
    else:
        study = tomllib.loads(text)
        citation = study["citation"]
    labels = {name: test.get("label", name) for name, test in study["tests"].items()}
    return Contents(study["title"], citation["population"], labels)


@cache
def library_contents() -> dict[str, Contents]:
    return {name: _contents(file) for name, file in built_in("norms").items()}


def built_in(kind: str) -> dict[str, Path]:
    """List the built-in files of one of the kinds in `FOLDERS`, by name."""
    if kind not in FOLDERS:
        raise CognormError(
            "unknown_built_in_kind", value=kind, suggestion=suggestion(kind, FOLDERS)
        )
    files = [*FOLDERS[kind].glob("*.toml"), *FOLDERS[kind].glob("*.json")]
    return {file.stem: file for file in sorted(files, key=lambda file: file.stem)}


def find(kind: str, name: str, refusal: type[CognormError] = CognormError) -> Path:
    """Find a built-in file by its name, or raise `refusal` with a suggestion."""
    files = built_in(kind)
    if (kind, name.casefold()) == ("norms", "mayo"):
        raise refusal("mayo_withdrawn")
    if name.casefold() not in files:
        raise refusal(
            "unknown_built_in", file_kind=kind, value=name, suggestion=suggestion(name, files)
        )
    return files[name.casefold()]


def search_index(sets: Mapping[str, Contents]) -> SearchIndex:
    """Index each test by its names in every language, with and without their accents."""
    index, languages = SearchIndex({}, {}), [*_names_of_tests(), current_locale().tests]
    for name, (title, population, tests) in sets.items():
        described = (name, title, population, local_name(title), local_name(population))
        index.descriptions[name] = list(dict.fromkeys(_words(" ".join(described))))
        for test, label in tests.items():
            shared = shared_name(test)
            names = [test, shared, label, local_name(label)]
            names += [local for language in languages for local in language.get(shared, ())]
            called = index.spellings.setdefault(shared, [])
            for words in map(_words, [*names, *map(_without_accents, names)]):
                if words not in called:
                    called.append(words)
    return index


def find_tests(query: str, sets: Mapping[str, Contents]) -> dict[str, list[str]]:
    """Find the tests that a query means, by set of norms. An empty query finds them all.

    The first of three steps to find anything decides. The query is a test's whole name or label;
    each of its words begins a word of those; or each begins one of those or of the set's
    description. `findTests` in the calculator's `search.js` follows the same steps.
    """
    typed, (spellings, descriptions) = _words(query), search_index(sets)

    def begun(*texts: list[str]) -> bool:
        return all(any(word.startswith(start) for word in chain(*texts)) for start in typed)

    steps: list[Callable[[list[list[str]], list[str]], bool]] = [
        lambda called, _: bool(typed) and typed in called,
        lambda called, _: begun(*called),
        lambda called, description: begun(*called, description),
    ]
    for matches in steps:
        found = {
            name: [t for t in each.tests if matches(spellings[shared_name(t)], descriptions[name])]
            for name, each in sets.items()
        }
        if any(found.values()):
            return {name: tests for name, tests in found.items() if tests}
    return {}


def _words(text: str) -> list[str]:
    """Split into words, without "test", which people add as in "Trail Making Test".

    A slash is a word, as it alone tells "B / A" from "B - A".
    """
    return [word for word in re.findall(r"[^\W_]+|/", text.lower()) if word != "test"]


def _without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
