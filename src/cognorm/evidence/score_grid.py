"""One raw score across ages, education and sex, under several norms: Kornak's Table 2."""

from collections.abc import Collection, Mapping
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from cognorm.base.errors import CognormError, FitError, notices, suggestion
from cognorm.data.read import Data
from cognorm.data.readings import expectation, read_covariate
from cognorm.data.table import DataTable
from cognorm.evidence.findings import known_methods
from cognorm.evidence.lookup import At, covariate_columns, covariate_grid
from cognorm.evidence.subject import read_subjects
from cognorm.model.record import NormRecord
from cognorm.pipeline.batch import score_test
from cognorm.study.parsing import fold
from cognorm.study.roles import AGE, EDUCATION
from cognorm.study.settings import Study

_AS_PUBLISHED = {AGE: (40, 55, 75), EDUCATION: (10, 13, 16, 20)}
_MAX_ROWS = 100_000


def _by_method(
    controls: Data, study: Study, scores: Mapping[str, Any], methods: Collection[str] | None
) -> list[tuple[str, NormRecord]]:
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


def _people(sources: list[NormRecord], at: At) -> pl.DataFrame:
    """The paper's ages and years of education where the norms cover them; else band middles."""
    axes: dict[str, list[Any]] = {}
    for norms in sources:
        support = next(iter(norms.tests.values())).support
        for column in covariate_columns(norms, covariate_grid(norms, {}, by_band=True)):
            low, high = support.ranges.get(column.name, (0, 0))
            usual = _AS_PUBLISHED.get(column.name, ())
            covered = usual and low <= usual[0] and usual[-1] <= high
            middles = column.unique(maintain_order=True).to_list()
            axes.setdefault(column.name, list(usual) if covered else middles)
    for name, values in at.items():
        if name not in axes:
            raise CognormError(f'There is no covariate "{name}". {suggestion(name, axes)}')
        axes[name] = [values] if isinstance(values, str | int | float) else list(values)
    if not 0 < np.prod([float(len(values)) for values in axes.values()]) <= _MAX_ROWS:
        raise CognormError(f"The grid needs 1 to {_MAX_ROWS:,} rows. Choose other values with at.")
    return pl.DataFrame(list(product(*axes.values())), list(axes), orient="row", strict=False)


def _z(norms: NormRecord, name: str, raw: Any, grid: pl.DataFrame) -> pl.Series:
    study, covariates = norms.study, {}
    for key in study.covariates:
        covariates[key], _ = read_covariate(DataTable(grid), study, key)
        if not np.isfinite(covariates[key]).all():
            raise CognormError(f"Cannot make a grid at those values. {expectation(study, key)}")
    try:
        score = np.full(grid.height or 1, float(raw))
    except (TypeError, ValueError):
        score = np.full(grid.height or 1, np.nan)
    scores = score_test(study, name, norms.tests[name], score, covariates)
    if not np.isfinite(score).all() or scores.has("invalid_score").any():
        raise CognormError(f"{raw} is not a possible score. {expectation(study, name)}")
    return pl.Series(scores.z, nan_to_null=True)
