"""The smooth shape: a warped score axis, skewed or heavy tails, lapses, and a floor mass."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator
from scipy import special

from cognorm.base.arrays import Covariates
from cognorm.base.errors import SettingError
from cognorm.base.schema import Positive, Record
from cognorm.model.lapses import Lapses, share_and_offset
from cognorm.model.search import interpolate
from cognorm.model.surface import Surface

_COMPRESS_BEYOND = 8.0
_MAX_STANDARD = 1e30


class Warp(Record):
    """h: an increasing function of the score, in straight pieces that extend past the ends."""

    scores: Annotated[tuple[FiniteFloat, ...], Field(min_length=2)]
    values: tuple[FiniteFloat, ...]

    @model_validator(mode="after")
    def _increasing(self) -> Self:
        if len(self.scores) != len(self.values) or np.diff([self.scores, self.values]).min() <= 0:
            raise SettingError("warp_must_rise")
        return self

    def __call__(self, score: Any) -> Any:
        return interpolate(score, self.scores, self.values)

    def inverse(self, value: Any) -> Any:
        return interpolate(value, self.values, self.scores)


class Tails(Record):
    """g: a sinh-arcsinh function (Jones and Pewsey 2009), moved so that g(0) = 0 and g'(0) = 1.

    `power` below 1 makes both tails heavier. The *floor mass* is the share of people who get the
    worst score outright, as in a zero-inflated model. `floor_mass` is the logit of twice that
    share, so the share stays under a half.

    References
    ----------
    Jones MC, Pewsey A (2009). Sinh-arcsinh distributions. Biometrika 96, 761–780.
    """

    kind: Literal["tails"] = "tails"
    skew: Surface = Surface()
    power: Positive = 1.0
    floor_mass: Surface | None = None
    lapses: Lapses | None = None

    def __call__(self, covariates: Covariates, *standards: Any) -> list[Any]:
        """The normal deviate of each standardised score."""
        deviate_of, _ = self._sinh_arcsinh(covariates)
        deviates = [deviate_of(u) for u in standards]
        if self.lapses:
            mixed = self.lapses.mixer(covariates)
            deviates = [mixed(u, _compressed(w)) for u, w in zip(standards, deviates, strict=True)]
        if self.floor_mass is None:
            return deviates if self.lapses else [_compressed(w) for w in deviates]
        mass, offset = share_and_offset(self.floor_mass(covariates))
        return [
            -special.ndtri((1 - mass) * special.ndtr(-_compressed(w + offset))) for w in deviates
        ]

    def standard_at(self, z: Any, covariates: Covariates) -> Any:
        """The standardised score with Φ(z) of people below it; -inf within the floor mass."""
        if isinstance(z, float) and z == 0:
            return z  # every piece keeps the median at the centre
        if self.floor_mass is not None:
            mass, offset = share_and_offset(self.floor_mass(covariates))
            z = special.ndtri(np.maximum(special.ndtr(z) - mass, 0) / (1 - mass)) - offset
        deviate_of, standard_of = self._sinh_arcsinh(covariates)
        if self.lapses:
            return self.lapses.standard_at(z, covariates, deviate_of, standard_of)
        return standard_of(z)

    def _sinh_arcsinh(self, covariates: Covariates) -> tuple[Callable[[Any], Any], ...]:
        """The function at these covariates, and its inverse."""
        skew = self.skew(covariates)
        tilt = np.exp(skew)
        lift = (tilt - 1 / tilt) / 2  # sinh(skew); NumPy's exp is four times as quick as its sinh
        slope = self.power * (tilt - lift)

        def deviate_of(u: Any) -> Any:
            rising = np.exp(self.power * _arcsinh(u) - skew)
            return ((rising - 1 / rising) / 2 + lift) / slope

        return deviate_of, lambda w: np.sinh((np.arcsinh(w * slope - lift) + skew) / self.power)


def _arcsinh(u: Any) -> Any:
    """Three times as quick as NumPy's."""
    size = np.minimum(abs(u), _MAX_STANDARD)
    return np.sign(u) * np.log(size + np.sqrt(size * size + 1))


def mid_z(below: Any, above: Any) -> Any:
    """Φ⁻¹(P(worse) + P(equal) / 2), for a score that spans these normal deviates."""
    return mid_z_and_percentile(below, above)[0]


def mid_z_and_percentile(below: Any, above: Any) -> tuple[Any, Any]:
    is_high = 1.0 * (below + above > 0)
    side = 1 - 2 * is_high  # the nearer tail keeps its precision
    below, above = (special.ndtr(np.maximum(side * w, -37)) for w in (below, above))
    tail = (below + above) / 2
    return side * special.ndtri(tail), 100 * (is_high + side * tail)


def unrounded(score: Any, step: float, decimals: int | None) -> Any:
    """The multiple of `step` that a score was rounded from: 86% of 7 items is 600 / 7."""
    if decimals is None:
        return score
    exact = step * np.floor(score / step + 0.5)
    return np.where(abs(score - exact) <= 0.5 * 10.0**-decimals + 1e-9, exact, score)


def _compressed(w: Any) -> Any:
    """Grows slowly beyond ±8, so that the most extreme scores stay finite and in order."""
    near = np.clip(w, -_COMPRESS_BEYOND, _COMPRESS_BEYOND)
    return near + np.clip(np.arcsinh(w - near), -12, 12)
