"""The gap between a scale's neighbouring scores, read from the scores that occur."""

import math

import numpy as np

from cognorm.arrays import Array, decimals_of, quantiles

_SHARES = ((0, 1), (0, 100))
"""The ranges of proportions and of percentages."""
_MOST_ITEMS = 200


def resolution(score: Array, ends: tuple[float, float] = (-math.inf, math.inf)) -> float:
    """1 for most whole numbers, 100 / 12 for percentages of 12 items, tiny for unrounded scores.

    A gap counts by how many controls sit on both sides of it, so one stray 27.5 changes nothing.
    """
    values, counts = np.unique(score, return_counts=True)
    unit = 10.0 ** -decimals_of(values)
    if ends in _SHARES and (items := _items(values, counts, ends[1], unit)):
        return ends[1] / items
    gap = float(quantiles(np.diff(values), 0.2, np.minimum(counts[1:], counts[:-1])))
    if values.size < 5 and unit == 1 and gap <= 5 and score.size - counts.max() < 8:
        return 1.0  # too few differing scores to show a coarser scale
    # In a small sample even the closest scores may lie several steps apart.
    steps = (values - values[counts.argmax()]) / (gap / np.arange(1, 11)[:, None])
    fits = (np.abs(steps - steps.round()) < 1e-4) @ counts >= 0.9 * score.size
    step = gap / (fits.argmax() + 1) if fits.any() or values.size < 0.75 * score.size else unit
    finest = np.ptp(quantiles(values, [0.16, 0.84], counts)) / 2000
    return float(f"{max(step, finest):.9g}")


def rounding(score: Array, step: float, ends: tuple[float, float]) -> int | None:
    """The decimals that shares of items are recorded to, if they cannot write the step."""
    if ends not in _SHARES or abs((items := ends[1] / step) - round(items)) > 1e-9:
        return None
    decimals = decimals_of(np.unique(score))
    return decimals if step > 10.0**-decimals and round(step, decimals) != step else None


def _items(values: Array, counts: Array, top: float, unit: float) -> int | None:
    """Of how many items the scores are rounded shares, if chance cannot explain that they are."""
    if values.size > _MOST_ITEMS + 1:
        return None
    items = np.arange(1, _MOST_ITEMS + 1)
    steps, others = top / items, np.where(np.arange(counts.size) == counts.argmax(), 0, counts)
    misses = np.abs(values - steps[:, None] * np.round(values / steps[:, None]))
    fits = (misses <= unit / 2 + 1e-9) @ others >= 0.95 * others.sum()
    fits &= (steps > 2.1 * unit) & (others.sum() * np.log(steps / unit) >= np.log(items))
    # 100 and 95 are more likely of 20 items than of 19.
    merit = fits * steps * np.where(misses.max(axis=1) < 1e-9, 1.25, 1)
    return int(items[merit.argmax()]) if fits.any() else None
