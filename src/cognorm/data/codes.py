"""Spotting missing-value codes that nobody declared, such as 99 and 996."""

import numpy as np

from cognorm.arrays import Array

USUAL_CODES = (
    *(-9999, -999, -99, -88, -9, -8, -7, -4, -1),
    *(77, 88, 95, 96, 97, 98, 99, 777, 888, 995, 996, 997, 998, 999, 7777, 8888, 9998, 9999, 99999),
)
_WILD_SPANS = 10


def suspect(values: Array, controls: Array, ends: tuple[float, float]) -> Array:
    """On a scale's open side, where no range catches them: likely codes, and wild values."""
    if np.isfinite(ends).all() or not controls.size:
        return np.zeros(values.size, bool)
    low, high = np.quantile(controls, [0.05, 0.95], method="nearest")
    reach = _WILD_SPANS * (high - low) if high - low > 2 or np.any(controls % 1) else np.inf
    wild = _open_beyond(values, low - reach, high + reach, ends)
    return wild | np.isin(values, suspect_codes(controls, ends))


def suspect_codes(controls: Array, ends: tuple[float, float]) -> list[float]:
    if np.isfinite(ends).all():
        return []
    codes = np.array(USUAL_CODES, float)
    plain = controls[~np.isin(controls, codes)]
    if not plain.size:
        return []
    # A short code is more often a true value, so it has to stand further out.
    gap = np.ptp(plain) * np.where(np.abs(codes) < 100, 1.5, 0.25)
    far = _open_beyond(codes, plain.min() - gap, plain.max() + gap, ends)
    never_negative = (codes < 0) & (plain.min() >= 0) & np.isinf(ends[0])
    return codes[(far & (np.abs(codes) > 9)) | never_negative].tolist()


def likely_codes(values: Array) -> list[float]:
    """The usual missing codes that occur among the values, and stand apart from the rest."""
    short = [7.0, 8.0, 9.0]  # on a five-point scale, and rare
    is_short = np.isin(values, short)
    coded = 0 < is_short.sum() < 0.05 * values.size and values[~is_short].max() <= 5
    codes = suspect_codes(values, (-np.inf, np.inf)) + (short if coded else [])
    return [code for code in codes if code in values]


def _open_beyond(values: Array, low: Array, high: Array, ends: tuple[float, float]) -> Array:
    return ((values < low) & np.isinf(ends[0])) | ((values > high) & np.isinf(ends[1]))
