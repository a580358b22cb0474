"""The 95% limits of a z-score that follow from the finite number of controls."""

from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat
from scipy import special

from cognorm.base.arrays import Covariates
from cognorm.base.schema import Positive, Record
from cognorm.model.surface import Surface, Z
from cognorm.model.tabulated import Tabulated

ONE_SIDED_95 = 1.6448536269514722
TWO_SIDED_95 = 1.959963984540054
Share = Annotated[float, Field(ge=0, lt=1)]


class Uncertainty(Record):
    """The sampling error of z, from which its 95% limits follow.

    The variance of z is about leverage + z² / (2 df).

    `leverage` is one over the number of controls that a person's norms effectively rest on.
    `df` belongs to the spread. Without it, the variance is (leverage + `in_tails`) (1 + z² / 2),
    where `in_tails` may depend on z. The upper limit is at least `min_high`, since a sample cannot
    rule out lapses so rare that it holds none. Below a z among the `anchors`, it is at most what
    it is at that z, since a worse score cannot rank higher.
    """

    leverage: Surface
    df: Surface | None = None
    in_tails: Surface = Surface()
    min_leverage: Positive = 1e-12
    min_high: FiniteFloat | None = None
    anchors: tuple[FiniteFloat, ...] | None = None
    min_fall: Positive | None = None
    """Below an anchor, the least by which the upper limit falls for each unit of z."""
    set_aside: tuple[Share, Share] | None = None
    """How many more people would lie below everyone, and above, if those set aside were real."""

    def leverage_at(self, covariates: Covariates) -> Any:
        return np.maximum(self.leverage(covariates), self.min_leverage)

    def limits(self, z: Any, leverage: Any, variables: Covariates) -> tuple[Any, Any]:
        if self.df is not None:
            return noncentral_t_limits(z, leverage, self.df(variables))
        margin = self._margin(z, leverage, variables)
        high = z + margin
        for anchor in map(np.array, self.anchors or ()):
            at_anchor = anchor + self._margin(anchor, leverage, {**variables, Z: anchor})
            if self.min_fall:
                at_anchor = at_anchor + self.min_fall * (z - anchor)
            high = np.where(z < anchor, np.minimum(high, at_anchor), high)
        low = z - margin
        if self.set_aside:
            worse, better = self.set_aside
            high, low = _with_more_below(high, worse), -_with_more_below(-low, better)
        return low, high if self.min_high is None else np.maximum(high, self.min_high)

    def _margin(self, z: Any, leverage: Any, variables: Covariates) -> Any:
        leverage = np.maximum(leverage + self.in_tails(variables), self.min_leverage)
        return TWO_SIDED_95 * np.sqrt(leverage * (1 + z * z / 2))


def _with_more_below(z: Any, share: float) -> Any:
    """Return what z becomes if a further `share` of people lie below it."""
    return np.maximum(z, _moved_up(share)(z)) if share else z


@lru_cache(maxsize=128)
def _moved_up(share: float) -> Tabulated:
    return Tabulated(lambda z: -special.ndtri((1 - share) * special.ndtr(-z)))


def noncentral_t_limits(z: Any, leverage: Any, df: Any) -> tuple[Any, Any]:
    """Crawford and Garthwaite's limits, without a root search for each person.

    Inverting the non-central t gives the 2.5th and 97.5th points of z·S + √leverage·N, with
    S = √(χ²/df) and N standard normal. A Cornish-Fisher expansion in the cumulants of S finds them.

    `z`, `leverage` and `df` broadcast together. The method is Crawford and Garthwaite's of 2002.
    """
    r = 1 / df
    mean = 1 + r * (-1 / 4 + r * (1 / 32 + r * (5 / 128 - r * 21 / 2048)))
    third = r * r * (1 / 4 + r * (1 / 16 - r * 13 / 128))
    fourth = r * r * r * r * (3 / 16 + r * 3 / 16)
    variance = z * z * (1 - mean * mean) + leverage
    sd = np.sqrt(variance)
    share = z / sd
    cube = share * share * share
    skew, kurtosis = cube * third, cube * share * fourth
    q = TWO_SIDED_95
    centre = z * mean + sd * skew * ((q**2 - 1) / 6)
    margin = sd * (q + kurtosis * ((q**3 - 3 * q) / 24) - skew * skew * ((2 * q**3 - 5 * q) / 36))
    return centre - margin, centre + margin
