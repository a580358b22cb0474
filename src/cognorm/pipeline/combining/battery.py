"""Joining the sources' shares into one record."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cognorm.base.errors import CognormError
from cognorm.model.battery import Battery, Member
from cognorm.model.fitted import FittedTest
from cognorm.model.provenance import Provenance
from cognorm.model.record import NormRecord
from cognorm.pipeline.combining.covariates import column_among, with_shared_covariates
from cognorm.pipeline.combining.shares import Share, Source, shares_of, with_scores_renamed
from cognorm.study.measures import Score
from cognorm.study.settings import Study

_LAYOUT = ("id", "visit", "date", "date_format", "waves", "constant")
"""How a table of patients is laid out. The first source that says so decides."""


def combine(sources: Sequence[Source], take: Mapping[str, Source], title: str) -> NormRecord:
    if not (sources or take):
        raise CognormError("nothing_to_combine")
    shares, covariates = with_shared_covariates(_with_unlike_parts_apart(shares_of(sources, take)))
    studies = [share.norms.study for share in shares]
    provenance: list[Provenance] = []
    fitted: dict[str, FittedTest] = {}
    for share in shares:
        for name, test in share.norms.tests.items():
            fitted[name] = test.replace(source=len(provenance) + test.source)
        provenance += [
            each.replace(title=each.title or share.norms.title) for each in share.norms.sources
        ]
    tests = {
        name: _read_as_all_do(name, test, studies).replace(
            covariates=tuple(study.covariates_of(name))
        )
        for study in studies
        for name, test in study.tests.items()
    }
    parts = {
        name: _read_as_all_do(name, part, studies)
        for study in reversed(studies)
        for name, part in study.parts.items()
        if name not in tests
    }
    layout = {
        key: getattr(study, key)
        for study in reversed(studies)
        for key in _LAYOUT
        if getattr(study, key)
    }
    study = Study(title=title, covariates=covariates, tests=tests, parts=parts, **layout)
    battery = _battery([share.norms.battery for share in shares], list(fitted))
    return NormRecord(study=study, tests=fitted, sources=tuple(provenance), battery=battery)


def _with_unlike_parts_apart(shares: Sequence[Share]) -> list[Share]:
    """Two studies may each have an "item_1", in columns of their own."""
    columns = {
        name: test.column for share in shares for name, test in share.norms.study.tests.items()
    }
    apart = []
    for share in shares:
        names = {
            name: share.own(name)
            for name, part in share.norms.study.parts.items()
            if len({columns.setdefault(name, part.column), part.column} - {name}) > 1
        }
        apart.append(share._replace(norms=with_scores_renamed(share.norms, names)))
    return apart


def _read_as_all_do(name: str, score: Score, studies: Sequence[Study]) -> Any:
    """A score that is also part of another source's test knows that source's column and codes."""
    versions = [score, *(study.parts[name] for study in studies if name in study.parts)]
    low, high = score.range

    def codes(field: str) -> tuple[Any, ...]:
        theirs = (code for version in versions for code in getattr(version, field))
        beyond = (code for code in theirs if isinstance(code, str) or not low <= code <= high)
        own = (*score.missing, *score.unable)
        return (*getattr(score, field), *dict.fromkeys(c for c in beyond if c not in own))

    column = column_among(name, versions)
    return score.replace(column=column, missing=codes("missing"), unable=codes("unable"))


def _battery(batteries: Sequence[Battery | None], names: list[str]) -> Battery | None:
    """Nobody took tests from two sources, so their correlation is marked as unknown."""
    if not any(batteries):
        return None
    members = dict.fromkeys(names, Member())
    correlations, pairs = np.eye(len(names)), np.zeros((len(names), len(names)))
    for battery in filter(None, batteries):
        rows = [names.index(name) for name in battery.members]
        members |= battery.members
        correlations[np.ix_(rows, rows)] = battery.correlations
        pairs[np.ix_(rows, rows)] = battery.pairs
    return Battery.model_validate(
        {"members": members, "correlations": correlations.tolist(), "pairs": pairs.tolist()}
    )
