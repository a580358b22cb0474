"""Bands for numeric covariates whose study gives none."""

import math

import numpy as np

from cognorm.base.arrays import Array, Covariates, round_step
from cognorm.model.strata import MIN_CONTROLS
from cognorm.study.roles import AGE, EDUCATION
from cognorm.study.settings import Study

_CONTROLS_PER_STRATUM = 40
_MAX_STRANDED = 0.02
"""The share of controls that may end up in strata too small to give a z."""


def default_bands(study: Study, covariates: Covariates) -> dict[str, tuple[float, ...]]:
    """About equally filled bands at round numbers, as many as the sample can carry."""
    open_ = [name for name, c in study.covariates.items() if not (c.levels or c.bands)]
    if not open_:
        return {}
    size = covariates[open_[0]].size
    fixed = {
        name: c.bands or tuple(range(len(c.levels or ())))
        for name, c in study.covariates.items()
        if name not in open_
    }
    most = {name: {AGE: 6, EDUCATION: 3}.get(name, 2) for name in open_}
    counts = dict.fromkeys(open_, 1)
    budget = size / _CONTROLS_PER_STRATUM / math.prod(map(len, fixed.values()))
    history = [dict(counts)]
    while growing := [name for name in open_ if counts[name] < most[name]]:
        counts[min(growing, key=lambda name: counts[name] / most[name])] += 1
        if math.prod(counts.values()) > budget:
            break
        history.append(dict(counts))
    ordered = {name: np.sort(covariates[name]) for name in open_}
    for counts in reversed(history):
        bands = {name: _edges(ordered[name], counts[name]) for name in open_}
        if _stranded(fixed | bands, covariates, size) <= _MAX_STRANDED:
            break
    return bands


def _edges(ordered: Array, count: int) -> tuple[float, ...]:
    span = float(ordered[-1] - ordered[0])
    if span == 0:
        return (float(ordered[0]),)
    unit = round_step(span / count / 1.5)
    cuts = np.round(ordered[np.arange(1, count) * ordered.size // count] / unit) * unit
    first = math.floor(ordered[0] / min(unit, 1)) * min(unit, 1)
    inside = {round(cut, 10) for cut in cuts.tolist() if ordered[0] < cut <= ordered[-1]}
    return (min(round(first, 10), float(ordered[0])), *sorted(inside))


def _stranded(edges: dict[str, tuple[float, ...]], covariates: Covariates, size: int) -> float:
    index = np.zeros(size)
    for name, own in edges.items():
        index = index * len(own) + np.searchsorted(own[1:], covariates[name], side="right")
    counts = np.unique(index, return_counts=True)[1]
    return float(counts[counts < MIN_CONTROLS].sum() / size)
