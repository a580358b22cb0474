"""One raw score across ages, education and sex, under several norms: Kornak's Table 2."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cognorm.data.read import Data
from cognorm.data.readings import expectation, read_covariate
from cognorm.data.table import Table
from cognorm.errors import CognormError, FitError, listing, notices, suggestion
from cognorm.evidence.findings import known_methods
from cognorm.evidence.subject import read_subjects
from cognorm.norms.batch import score_test
from cognorm.norms.file import load
from cognorm.norms.norms import Norms
from cognorm.parsing import fold
from cognorm.publish.lookup import At, describe_people, people_grid
from cognorm.study import METHODS, Study, StudyLike

NormsLike = Norms | str | PathLike[str]
_AS_PUBLISHED = {"age": (40, 55, 75), "education": (10, 13, 16, 20)}
_MOST_ROWS = 100_000


def score_grid(
    scores: Mapping[str, Any],
    norms: Mapping[str, NormsLike] | Sequence[NormsLike] | NormsLike = (),
    *,
    controls: Data | None = None,
    study: StudyLike | None = None,
    methods: Collection[str] | None = None,
    at: At | None = None,
) -> pl.DataFrame:
    """The z of each raw score in `scores`, with a row for each kind of person.

    There is a column for each of `norms` (files, built-in names or `Norms`; a dict names them)
    and, given `controls` and `study`, for each method. `at` chooses the covariates' values.
    """
    if (controls is None) != (study is None):
        raise CognormError("A column for each method needs both the controls and the study.")
    sources = _named(norms)
    if study is not None:
        fitted = _by_method(controls, Study.load(study), scores, methods)
        sources = fitted + [(f"{k} (file)" if k in METHODS else k, own) for k, own in sources]
    if not (sources and scores):
        raise CognormError("Give a raw score, and either norms or controls with their study.")
    chosen = []
    for test, raw in scores.items():
        names = _names_of(test, [own.study for _, own in sources])
        chosen += [
            (f"{test}: {label}", own, name, raw)
            for (label, own), name in zip(sources, names, strict=True)
            if name
        ]
    used = {heading.split(": ", 1)[-1] for heading, *_ in chosen}
    if idle := [label for label, _ in sources if label not in used]:
        notices.warning(f"Skipped, as they have none of these tests: {listing(idle)}.")
    people = _people([own for _, own, _, _ in chosen], at or {})
    columns = [_z(own, name, raw, people).alias(heading) for heading, own, name, raw in chosen]
    return pl.DataFrame([*people, *columns])


def _named(norms: Any) -> list[tuple[str, Norms]]:
    if not isinstance(norms, Mapping):
        listed, norms = [norms] if isinstance(norms, Norms | str | PathLike) else norms, {}
        for place, own in enumerate(listed, 1):
            label = own.title if isinstance(own, Norms) else Path(own).stem
            norms[f"{label} ({place})" if label in norms else label] = own
    return [(str(k), own if isinstance(own, Norms) else load(own)) for k, own in norms.items()]


def _by_method(
    controls: Data, study: Study, scores: Mapping[str, Any], methods: Collection[str] | None
) -> list[tuple[str, Norms]]:
    names, sources = [name for test in scores if (name := _test_in(study, [test]))], []
    subjects = read_subjects(controls, study, tests=names or list(scores))
    for subject, method in product(subjects, known_methods(methods)):
        if isinstance(fitted := subject.attempt(method), str):
            notices.warning(f'No column for "{subject.name}" by {method}: {fitted}')
        else:
            sources.append((method, subject.norms_from(fitted)))
    if not sources:
        raise FitError("No method can fit these controls; the notices above say why.")
    return sources


def _names_of(test: str, studies: list[Study]) -> list[str | None]:
    """What each study calls a test. One that names it `trails_b` in column TRAILB links the two."""
    aliases = [test]
    for study in studies:
        if name := _test_in(study, [test]):
            aliases += [name, study.tests[name].column]
    if not aliases[1:]:
        known = [name for study in studies for name in study.tests]
        raise CognormError(f'None of the norms has a test "{test}". {suggestion(test, known)}')
    return [_test_in(study, aliases) for study in studies]


def _test_in(study: Study, aliases: list[str]) -> str | None:
    known = {fold(own.column): name for name, own in study.tests.items()}
    known |= {fold(name): name for name in study.tests}
    return next((known[fold(alias)] for alias in aliases if fold(alias) in known), None)


def _people(sources: list[Norms], at: At) -> pl.DataFrame:
    """The paper's ages and years of education where the norms cover them; else band middles."""
    axes: dict[str, list[Any]] = {}
    for norms in sources:
        support = next(iter(norms.tests.values())).support
        for column in describe_people(norms, people_grid(norms, {}, by_band=True)):
            low, high = support.ranges.get(column.name, (0, 0))
            usual = _AS_PUBLISHED.get(column.name, ())
            covered = usual and low <= usual[0] and usual[-1] <= high
            middles = column.unique(maintain_order=True).to_list()
            axes.setdefault(column.name, list(usual) if covered else middles)
    for name, values in at.items():
        if name not in axes:
            raise CognormError(f'There is no covariate "{name}". {suggestion(name, axes)}')
        axes[name] = [values] if isinstance(values, str | int | float) else list(values)
    if not 0 < np.prod([float(len(values)) for values in axes.values()]) <= _MOST_ROWS:
        raise CognormError(f"The grid needs 1 to {_MOST_ROWS:,} rows. Choose other values with at.")
    return pl.DataFrame(list(product(*axes.values())), list(axes), orient="row", strict=False)


def _z(norms: Norms, name: str, raw: Any, grid: pl.DataFrame) -> pl.Series:
    study, people = norms.study, {}
    for key in study.covariates:
        people[key], _ = read_covariate(Table(grid), study, key)
        if not np.isfinite(people[key]).all():
            raise CognormError(f"Cannot make a grid at those values. {expectation(study, key)}")
    try:
        score = np.full(grid.height or 1, float(raw))
    except (TypeError, ValueError):
        score = np.full(grid.height or 1, np.nan)
    scores = score_test(study, name, norms.tests[name], score, people)
    if not np.isfinite(score).all() or scores.has("invalid_score").any():
        raise CognormError(f"{raw} is not a possible score. {expectation(study, name)}")
    return pl.Series(scores.z, nan_to_null=True)
