"""Score arrays of any length, working out repeated rows once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array, Covariates, Numeric, chunks, take
from cognorm.base.parallel import run_all
from cognorm.base.schema import EMPTY
from cognorm.model.conversion import FIGURES
from cognorm.model.fitted import FittedTest
from cognorm.model.scorer import Cell, assess_cells, open_ended
from cognorm.model.status import WITHOUT_Z, WORDS, Flags, status_text
from cognorm.study.settings import Study

MIN_ROWS = 10_000
_MAX_COMBINATIONS = 1 << 24
_MAX_DISTINCT_SHARE = 0.7
_ROWS_GLANCED_AT = 200
_CHUNK = 1 << 17
"""Rows at a time: few enough to stay in the processor's cache, enough for threads to overlap."""
_REASONS = sum(1 << WORDS.index(word) for word in WITHOUT_Z)
"""The bits of a status that allow no z."""


class Repeats(NamedTuple):
    """The rows of a table, grouped by their values."""

    distinct: Array
    """One row of each kind."""
    kind: Array
    """For every row, its place among those."""


class Scores(NamedTuple):
    """One test's results for many people.

    NaN where there is no z. Bit i of `status` stands for `status.WORDS[i]`.
    """

    z: Array
    percentile: Array
    z_low: Array
    z_high: Array
    status: Array
    numbers: Mapping[str, Array] = EMPTY
    """What else the norms give: see `conversion.FIGURES`."""

    @classmethod
    def of(cls, standing: Sequence[Numeric], status: Array) -> "Scores":
        """Collect z, percentile and limits, and blank them where the status allows no z.

        There, only the reasons remain of the status.
        """
        reasons = status & _REASONS
        scored = reasons == 0
        blank = np.where(scored, 0.0, np.nan)
        z, percentile, low, high = (
            blank + (np.nan if values is None else values) for values in (*standing, None, None)[:4]
        )
        return cls(z, percentile, low, high, np.where(scored, status, reasons))

    def with_flags(self, flags: Flags) -> "Scores":
        """Add further statuses, which may take the result away."""
        if not flags:
            return self
        scores = Scores.of(self[:4], self.status | status_code(flags, self.status.size))
        scores, numbers = open_ended(scores, self.numbers, flags.get("censored", np.False_))
        numbers = {key: np.where(scores.scored, v, np.nan) for key, v in numbers.items()}
        return scores._replace(numbers=numbers)

    @property
    def scored(self) -> Array:
        """Where there is a result, be it a z or another number."""
        return self.status & _REASONS == 0

    def take(self, rows: Array) -> "Scores":
        z, percentile, low, high, status = (values.take(rows) for values in self[:5])
        return Scores(z, percentile, low, high, status, take(self.numbers, rows))

    @property
    def sampling_width(self) -> Array:
        """The width of the 95% interval of z; 0 where the norms give none."""
        return np.nan_to_num(self.z_high - self.z_low)

    def has(self, word: str) -> Array:
        """Tell where a status applies."""
        return self.status >> WORDS.index(word) & 1 == 1

    def status_words(self) -> tuple[Array, list[str]]:
        """Return each row's index into a list of the statuses that occur, and that list."""
        seen = np.union1d(0, self.status[self.status > 0])
        return np.searchsorted(seen, self.status), [status_text(code) for code in seen.tolist()]


def find_repeats(columns: Sequence[Array]) -> Repeats | None:
    """Group equal rows, or return None if too few repeat to save time.

    A row with a fraction or a marker stands alone.
    """
    size = columns[0].size
    if size < MIN_ROWS or any(_mostly_fractions(values) for values in columns):
        return None
    key, plain, combinations = np.zeros(size, np.intp), np.ones(size, bool), 1
    for values in columns:
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int16)
        is_whole = whole == values
        whole *= is_whole
        low = int(whole.min())
        count = int(whole.max()) - low + 1
        if (combinations := combinations * count) > _MAX_COMBINATIONS:
            return None
        key *= count
        key += whole
        key -= low
        plain &= is_whole
    rows, alone = np.arange(size, dtype=np.int32), np.flatnonzero(~plain)
    key[alone] = combinations + np.arange(alone.size)
    slots = np.empty(combinations + alone.size, np.int32)
    slots[key] = rows
    distinct = np.flatnonzero(slots[key] == rows)
    if distinct.size > _MAX_DISTINCT_SHARE * size:
        return None
    slots[key[distinct]] = rows[: distinct.size]
    return Repeats(distinct, slots[key].astype(np.intp))


def score_test(
    study: Study, name: str, fitted: FittedTest, score: Array, covariates: Covariates
) -> Scores:
    """Score one test for every row."""
    covariates = {key: covariates[key] for key in fitted.support.covariates}
    if not (repeats := find_repeats([*covariates.values(), score])):
        return _score_every_row(study, name, fitted, score, covariates)
    rows = repeats.distinct
    return _score_every_row(study, name, fitted, score[rows], take(covariates, rows)).take(
        repeats.kind
    )


def status_code(flags: Flags, size: int) -> Array:
    """Pack each row's flags into the bits of one number."""
    code = np.zeros(size, np.uint32)
    for word, applies in flags.items():
        if np.count_nonzero(applies):
            code |= np.multiply(applies, 1 << WORDS.index(word), dtype=np.uint32)
    return code


def _mostly_fractions(values: Array) -> bool:
    first = values[:_ROWS_GLANCED_AT]
    return bool(np.mean(np.floor(first) < first) > 0.5)


def _score_every_row(
    study: Study, name: str, fitted: FittedTest, score: Array, covariates: Covariates
) -> Scores:
    z, percentile, low, high = np.empty((4, score.size))
    further = {key: np.empty(score.size) for key in fitted.gives if key in FIGURES}
    result = Scores(z, percentile, low, high, np.empty(score.size, np.uint32), further)

    def score_rows(chunk: slice) -> None:
        with np.errstate(all="ignore"):  # unusable cells flow through, and are blanked below
            cells = {key: Cell.of(values[chunk]) for key, values in covariates.items()}
            assessed = assess_cells(study, name, fitted, Cell.of(score[chunk]), cells)
        part = Scores.of(assessed.standing[:4], status_code(assessed.flags, score[chunk].size))
        for target, values in zip(result[:5], part[:5], strict=True):
            target[chunk] = values
        for key, values in assessed.figures.items():
            further[key][chunk] = np.where(part.scored, values, np.nan)

    run_all(score_rows, chunks(score.size, _CHUNK))
    return result
