"""The library's names in each language, and the search that finds a test by any of them."""

import re
import tomllib

import pytest

import cognorm
from cognorm.base.locale import local_name, using_locale
from cognorm.library.catalogue import (
    built_in,
    built_in_tests,
    library_contents,
    search_index,
    shared_name,
    titled,
)
from cognorm.library.language_files import language_text, load_language

TRANSLATED = [code for code in built_in("language") if code != "en"]
SYMBOLS = {"%", "ms"}


def found(query):
    return {shared_name(test) for tests in cognorm.search(query).values() for test in tests}


@pytest.fixture(scope="module")
def english():
    """Every label, level, domain, unit, title and population of the built-in norms."""
    texts = set()
    for name, contents in library_contents().items():
        study = cognorm.load(name).study
        texts |= {contents.title, contents.population, *(t.domain for t in study.tests.values())}
        texts |= {text for key in study.measures for text in (study.label(key), study.unit(key))}
        texts |= {level for each in study.covariates.values() for level in each.levels or ()}
    return {text.casefold() for text in texts if text} - SYMBOLS


def test_the_quick_look_ups_agree_with_the_norms_themselves():
    loaded = {name: cognorm.load(name) for name in built_in("norms")}
    assert built_in_tests() == {shared_name(test) for n in loaded.values() for test in n.tests}
    assert all(name in titled(norms.title) for name, norms in loaded.items())


@pytest.mark.parametrize("code", TRANSLATED)
def test_nothing_built_in_lacks_a_translation(code, english):
    own, template = (tomllib.loads(language_text(each)) for each in (code, "en"))
    for section in ("tests", "norms"):
        assert own[section].keys() == template[section].keys()
    assert english - load_language(code).names.keys() == set()


@pytest.mark.parametrize("code", TRANSLATED)
def test_a_translated_title_or_population_keeps_its_numbers(code):
    def numbers(text):
        return sorted(re.findall(r"\d+", text))

    with using_locale(load_language(code)):
        for title, population, _ in library_contents().values():
            for text in (title, population):
                assert numbers(local_name(text)) == numbers(text)


@pytest.mark.parametrize("code", built_in("language"))
def test_the_name_that_is_shown_is_no_other_tests_name(code):
    spellings = search_index(library_contents()).spellings
    for test, (shown, *_) in tomllib.loads(language_text(code))["tests"].items():
        words = [word for word in re.findall(r"\w+|/", shown.lower()) if word != "test"]
        assert [name for name, called in spellings.items() if words in called] == [test]


@pytest.mark.parametrize(
    ("query", "test"),
    [
        ("Tiere", "animals"),
        ("wortflussigkeit tiere", "animals"),
        ("test del trazo B", "trails_b"),
        ("15 parole di Rey differito", "ravlt_delayed"),
        ("dieren", "animals"),
        ("Digit symbol", "wais3_digit_symbol"),
        ("Trail Making B - A", "trails_b_minus_a"),
        ("Trail Making B/A", "trails_b_over_a"),
    ],
)
def test_a_test_is_found_in_any_language(query, test):
    assert found(query) == {test}


def test_a_users_file_names_tests_and_norms(tmp_path):
    (file := tmp_path / "fr.toml").write_text(
        '[tests]\nanimals = ["Fluence, animaux", "bêtes"]\n[norms]\nuds3 = ["Titre", "Des gens."]',
        encoding="utf-8",
    )
    with using_locale(load_language(file)):
        assert found("betes") == {"animals"}
        assert local_name("Animal fluency") == "Fluence, animaux"
        assert local_name(library_contents()["uds3"].population) == "Des gens."
        assert local_name("Trail Making B") == "Trail Making B"


@pytest.mark.parametrize("text", ['tests = "x"', '[tests]\nanimals = "x"', "[norms]\nuds3 = []"])
def test_a_name_that_is_no_list_is_refused(text, tmp_path):
    (file := tmp_path / "fr.toml").write_text(text)
    with pytest.raises(cognorm.CognormError, match="must be a list of texts"):
        load_language(file)
