"""`score_grid`: one raw score's z for many kinds of people."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from cognorm.base.errors import CognormError, notices
from cognorm.base.message import listing
from cognorm.data.read import Data
from cognorm.evidence.lookup import At
from cognorm.evidence.score_grid import _by_method, _names_of, _people, _z
from cognorm.model.record import NormRecord
from cognorm.pipeline.loading import load_record
from cognorm.study.measures import METHODS
from cognorm.study.settings import Study, StudyLike

NormsLike = NormRecord | str | PathLike[str]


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
    covariates = _people([own for _, own, _, _ in chosen], at or {})
    columns = [_z(own, name, raw, covariates).alias(heading) for heading, own, name, raw in chosen]
    return pl.DataFrame([*covariates, *columns])


def _named(norms: Any) -> list[tuple[str, NormRecord]]:
    if not isinstance(norms, Mapping):
        listed, norms = [norms] if isinstance(norms, NormRecord | str | PathLike) else norms, {}
        for place, own in enumerate(listed, 1):
            label = own.title if isinstance(own, NormRecord) else Path(own).stem
            norms[f"{label} ({place})" if label in norms else label] = own
    return [
        (str(k), own if isinstance(own, NormRecord) else load_record(own))
        for k, own in norms.items()
    ]
