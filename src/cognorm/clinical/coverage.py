"""Telling a person's details apart from what the norms cover, in words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cognorm.base.arrays import Covariates
from cognorm.base.message import listing
from cognorm.model.fitted import Support
from cognorm.model.record import NormRecord
from cognorm.model.scorer import any_of, place, place_covariate
from cognorm.study.settings import Study


class CoverageNote(NamedTuple):
    """`sentence` may have a gap, {value}, for the first of `covariates` as it was given."""

    covariates: list[str]
    tests: list[str]
    sentence: str
    applies: Any


def coverage_notes(norms: NormRecord, covariates: Covariates) -> Iterator[CoverageNote]:
    """Every note that these norms can give, and where it applies. Element-wise.

    Tests that cover the same people share a note.
    """
    study = norms.study
    for name in study.covariates:
        groups: dict[Any, list[str]] = {}
        for test, fitted in norms.tests.items():
            support = fitted.support
            groups.setdefault(support.levels.get(name) or support.ranges[name], []).append(test)
        for tests in groups.values():
            yield from _of_covariate(norms, name, tests, covariates[name])
    yield from _of_strata(norms, covariates)


def possible_notes(norms: NormRecord) -> list[CoverageNote]:
    """`coverage_notes` for their words alone."""
    return list(coverage_notes(norms, dict.fromkeys(norms.study.covariates, np.zeros(()))))


def _of_covariate(
    norms: NormRecord, name: str, tests: list[str], value: Any
) -> Iterator[CoverageNote]:
    study, support = norms.study, norms.tests[tests[0]].support
    label, scope = _plain(study.label(name)), _scope(study, tests)
    # Tests with the same controls may still differ in how far past them they reach.
    supports = {own.allowed.get(name): own for own in (norms.tests[t].support for t in tests)}
    placed = [place_covariate(study, own, name, value) for own in supports.values()]
    possible = np.logical_not(placed[0].invalid)
    refused = possible & any_of(own.outside for own in placed)
    scored = possible & any_of(np.logical_not(own.outside) for own in placed)

    covered = _covered(study, support, name)
    sentence = f"{scope}These norms do not cover {label} {{value}}; they cover {covered}."
    yield CoverageNote([name], tests, sentence, refused)
    if name in support.ranges:
        (low, high), counted = support.ranges[name], f"{scope}Scored with {label} counted as"
        for edge, word, beyond in ((low, "lowest", value < low), (high, "highest", value > high)):
            sentence = f"{counted} {edge:.4g}, the {word} that the norms cover."
            yield CoverageNote([name], tests, sentence, scored & beyond)


def _of_strata(norms: NormRecord, covariates: Covariates) -> Iterator[CoverageNote]:
    study = norms.study
    groups: dict[Any, list[str]] = {}
    for test, fitted in norms.tests.items():
        if (strata := fitted.distribution.strata) and strata.edges:
            key = (tuple(strata.edges.items()), tuple(count > 0 for count in strata.counts))
            groups.setdefault(key, []).append(test)
    for tests in groups.values():
        fitted = norms.tests[tests[0]]
        strata, placed = fitted.distribution.strata, place(study, fitted, covariates)
        assert strata
        first, *others = (_plain(study.label(name)) for name in strata.edges)
        combination = f" together with this {' and '.join(others)}" if others else ""
        sentence = f"{_scope(study, tests)}Too few controls have {first} {{value}}{combination}."
        yield CoverageNote(list(strata.edges), tests, sentence, placed.in_empty_stratum)


def _covered(study: Study, support: Support, name: str) -> str:
    if levels := study.covariates[name].levels:
        known = zip(levels, support.levels[name], strict=True)
        return _plain(listing((level for level, has_norms in known if has_norms), 20))
    low, high = support.ranges[name]
    return f"{low:.4g} to {high:.4g}" if low < high else f"only {low:.4g}"


def _scope(study: Study, tests: list[str]) -> str:
    return "" if len(tests) == len(study.tests) else f"{_plain(listing(map(study.label, tests)))}: "


def _plain(text: str) -> str:
    """Braces in a user's text must not read as a gap."""
    return text.replace("{", "(").replace("}", ")")
