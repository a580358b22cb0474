"""Whether a sample's scores stop so abruptly that worse ones seem to have been screened out."""

from collections.abc import Iterable

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.base.message import Message

SCREENING_NOTES = (
    "screened",
    "screened_ignored",
    "seems_screened",
    "seems_screened_ignored",
    "local_seems_screened",
)

_MIN_STEPS_BELOW = 8
"""A span stops abruptly too, but close to the end of its scale."""
_MAX_BIN_WIDTH, _BIN_WIDTH_FACTOR = 0.5, 2.5
"""In SDs. As in a histogram, bins narrow with the cube root of the sample's size."""
_BINS, _MIN_BINS, _EMPTY_BINS = 4, 3, 2
_MIN_IN_WORST_BIN = 8
_MIN_HEAP = 2.5
"""A worst score this many times as common as its neighbours is a time limit or a floor."""
_MIN_DEVIANCE = 8.0
"""A smooth tail reaches this about once in 400 samples."""


def apparent_cut(score: Array, worst: float, step: float) -> float | None:
    """The lowest of these oriented scores, if a smooth tail would surely have gone below it.

    `worst` is the worst possible score. The counts of the lowest scores are fitted by a curve that
    may fall as fast as it likes, so an easy test's short tail is no cut.
    """
    lowest = float(score.min())
    if lowest - worst < _MIN_STEPS_BELOW * step:
        return None
    steps = np.round((score - lowest) / step)
    width = min(_BIN_WIDTH_FACTOR / np.cbrt(score.size), _MAX_BIN_WIDTH) * steps.std()
    bins = steps // max(round(width), 1)
    counts = np.bincount(bins[bins < _BINS].astype(int))
    if counts.size < _MIN_BINS or counts[0] < _MIN_IN_WORST_BIN or not counts.all():
        return None
    nearest = np.unique(steps, return_counts=True)[1][:3]
    if nearest[0] > _MIN_HEAP * (nearest[1:].mean() + 1):
        return None
    continued = np.append(np.zeros(_EMPTY_BINS), counts)
    return lowest if _deviance(continued) - _deviance(counts) > _MIN_DEVIANCE else None


def _deviance(counts: Array) -> float:
    """Of a Poisson regression of the counts on a parabola."""
    design, expected = np.vander(np.arange(counts.size), 3), counts + 0.5
    for _ in range(15):  # iteratively reweighted least squares
        root, working = np.sqrt(expected), np.log(expected) + counts / expected - 1
        coefficients = np.linalg.lstsq(design * root[:, None], working * root, rcond=None)[0]
        expected = np.exp(np.clip(design @ coefficients, -30, 30))
    return float(2 * special.kl_div(counts, expected).sum())


def notes_on_screening(notes: Iterable[Message]) -> list[Message]:
    return [note for note in notes if note.kind in SCREENING_NOTES]
