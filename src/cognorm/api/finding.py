"""Finding norms and rules in the library."""

from functools import cache

from cognorm.api.norms import Norms
from cognorm.api.verbs import load
from cognorm.clinical.criteria.rule import Rule
from cognorm.library.catalogue import built_in, other_names, shared_name
from cognorm.pipeline.rule_files import load_rules


@cache
def library() -> dict[str, Norms]:
    """All the built-in norms, by name."""
    return {name: load(name) for name in built_in("norms")}


@cache
def rules() -> dict[str, Rule]:
    """All the built-in classification rules, by name."""
    return {rule.name: rule for rule in load_rules(built_in("rule"))}


def search(query: str) -> dict[str, list[str]]:
    """The norms in which every word is found, each with the tests that the words point to.

    A word may be part of a test's name, or of the norms' name, title or population.
    """
    words, found = query.casefold().replace("-", " ").split(), {}
    for name, norms in library().items():
        about = f"{name} {norms.title} {norms.citation and norms.citation.population}".casefold()
        texts = {test: _words_for(norms, test) for test in norms.tests}
        # A single letter, as in "trails b", would be found in any sentence.
        needed = [word for word in words if len(word) == 1 or word not in about]
        tests = [test for test, text in texts.items() if all(_has(text, word) for word in needed)]
        if tests:
            named = [test for test in tests if any(_has(texts[test], word) for word in words)]
            found[name] = named
    return found


def _words_for(norms: Norms, test: str) -> str:
    shared = shared_name(test)
    names = (test, shared, shared.replace("_", " "), norms.study.label(test), *other_names(test))
    return " ".join(names).casefold().replace("-", " ")


def _has(text: str, word: str) -> bool:
    return word in (text.split() if len(word) == 1 else text)
