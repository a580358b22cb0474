"""Scoring arrays of any length, with blank, coded and unreadable cells among them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cognorm.base.arrays import Array, Covariates, runs
from cognorm.base.parallel import run_all
from cognorm.model.fitted import FittedTest
from cognorm.model.scorer import Cell, assess_cells
from cognorm.model.status import WITH_Z, WORDS, Flags, status_text
from cognorm.study.settings import Study

_CHUNK = 1 << 16
"""Rows at a time: few enough to stay in the processor's cache, enough for threads to overlap."""


class Scores(NamedTuple):
    """NaN where there is no z. Bit i of `status` stands for `status.WORDS[i]`."""

    z: Array
    percentile: Array
    z_low: Array
    z_high: Array
    status: Array

    @classmethod
    def of(cls, numbers: Sequence[Any], status: Array) -> "Scores":
        """Where a status allows no z, only such statuses remain, and no number does."""
        refusals = status >> len(WITH_Z) << len(WITH_Z)
        blank = np.where(refusals > 0, np.nan, 0.0)
        z, percentile, low, high = (
            blank + (np.nan if values is None else values) for values in (*numbers, None, None)[:4]
        )
        return cls(z, percentile, low, high, np.where(refusals > 0, refusals, status))

    def has(self, word: str) -> Array:
        return self.status >> WORDS.index(word) & 1 == 1

    def status_words(self) -> tuple[Array, list[str]]:
        """Each row's index into a list of the statuses that occur, and that list."""
        seen = np.bincount(self.status, minlength=1) > 0
        return (seen.cumsum() - 1)[self.status], [
            status_text(c) for c in np.flatnonzero(seen).tolist()
        ]


def score_test(
    study: Study, name: str, fitted: FittedTest, score: Array, covariates: Covariates
) -> Scores:
    z, percentile, low, high = np.empty((4, score.size))
    result = Scores(z, percentile, low, high, np.empty(score.size, np.uint16))

    def score_rows(rows: slice) -> None:
        cells = {key: Cell.of(covariates[key][rows]) for key in fitted.support.covariates}
        with np.errstate(all="ignore"):  # unusable cells flow through, and are blanked below
            standing, flags = assess_cells(study, name, fitted, Cell.of(score[rows]), cells)
        code = status_code(flags, score[rows].size)
        for target, values in zip(result, Scores.of(standing[:4], code), strict=True):
            target[rows] = values

    run_all(score_rows, runs(score.size, _CHUNK))
    return result


def status_code(flags: Flags, size: int) -> Array:
    code = np.zeros(size, np.uint16)
    for word, applies in flags.items():
        if np.any(applies):
            code |= np.multiply(applies, 1 << WORDS.index(word), dtype=np.uint16)
    return code
