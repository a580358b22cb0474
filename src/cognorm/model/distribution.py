"""The fitted form: F(t | x) = Φ(g((h(t) - centre(x)) / spread(x))).

Scores here are *oriented*: a lower-is-better test is negated first, so that higher is always better
and no method has to know a test's direction.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, FiniteFloat, NonNegativeInt
from scipy import special

from cognorm.base.arrays import Array, Covariates
from cognorm.base.schema import Record
from cognorm.model.adaptation import Adaptation
from cognorm.model.conversion import held_within
from cognorm.model.ranks import Ranks
from cognorm.model.shape import Tails, Warp, mid_z_and_percentile, unrounded
from cognorm.model.strata import Strata
from cognorm.model.surface import STRATUM, Surface, Variables, Z
from cognorm.model.uncertainty import Uncertainty


class Standing(NamedTuple):
    """Where a score stands among comparable controls. Norms without intervals leave None."""

    z: Any
    percentile: Any
    z_low: Any = None
    z_high: Any = None
    leverage: Any = None
    unranked: Any = None
    """For ranks: whether the score lies beyond every control's."""


class Distribution(Record):
    """The distribution of a test's oriented score among healthy people with given covariates.

    With no `shape`, g is the identity and z is the classic (score - centre) / spread.
    """

    centre: Surface
    spread: Surface
    log_spread: bool = False
    warp: Warp | None = None
    shape: Annotated[Tails | Ranks, Field(discriminator="kind")] | None = None
    step: Annotated[FiniteFloat, Field(ge=0)] = 0.0
    decimals: NonNegativeInt | None = None
    strata: Strata | None = None
    uncertainty: Uncertainty | None = None
    adaptation: Adaptation | None = None
    adjusted_to: FiniteFloat | None = None
    """If given, scores are moved to this centre, and held within the scale, before ranking."""
    if_screened: "Distribution | None" = None
    """The other reading of controls who may have been screened. Intervals span both."""

    @property
    def is_normal(self) -> bool:
        """Whether z is (score - expected) / SD."""
        return not (self.shape or self.warp) and (
            not self.adaptation or self.adaptation.keeps_shape
        )

    def standing(self, score: Any, covariates: Covariates, ends: tuple[float, float]) -> Standing:
        """Work out a score's z, percentile and interval.

        `ends` are the worst and best possible scores, each of which takes its whole tail.
        """
        covariates = self._with_stratum(covariates)
        if isinstance(self.shape, Ranks):
            standard = self.ranked(score, covariates, ends)
            stratum = covariates.get(STRATUM, 0)
            z, percentile, *limits = self.shape.rank(standard, stratum, bool(self.uncertainty))
            unranked = (percentile <= 0) | (percentile >= 100)
            if self.adaptation:  # much of another population may lie beyond these controls
                excess = self.shape.excess(standard, stratum)
                z, *limits = self.adaptation(covariates, *(w + excess for w in (z, *limits)))
                percentile = 100 * special.ndtr(z)
            standing = Standing(z, percentile, *limits)._replace(unranked=unranked)
        elif self.shape:
            standing = Standing(*mid_z_and_percentile(*self.deviates(score, covariates, ends)))
        else:
            (z,) = self.deviates(score, covariates, ends)
            standing = Standing(z, 100 * special.ndtr(z))
        variables = Variables({**covariates, Z: standing.z})
        if self.uncertainty:
            standing = standing._replace(leverage=self.uncertainty.leverage_at(variables))
            if standing.z_low is None:
                low, high = self.uncertainty.limits(standing.z, standing.leverage, variables)
                standing = standing._replace(z_low=low, z_high=high)
        if (other := self.if_screened) and standing.z_low is not None:
            other = other.replace(adaptation=self.adaptation) if self.adaptation else other
            also = other.standing(score, covariates, ends)
            standing = standing._replace(
                z_low=np.minimum(standing.z_low, also.z_low),
                z_high=np.maximum(standing.z_high, also.z_high),
            )
        if self.adaptation and standing.z_low is not None:
            low, high = self.adaptation.widen(
                standing.z, standing.z_low, standing.z_high, variables
            )
            local = self.adaptation.variance({**covariates, Z: np.zeros(())})
            return standing._replace(
                z_low=low, z_high=high, leverage=np.maximum(standing.leverage, local)
            )
        return standing

    def ranked(self, score: Any, covariates: Covariates, ends: tuple[float, float]) -> Any:
        """The standardised score that the rank methods rank."""
        if self.adjusted_to is None:
            return self._standardise(covariates, score)[0]
        adjusted = held_within(ends, score, score - self.centre(covariates) + self.adjusted_to)
        return (adjusted - self.adjusted_to) / self._spread(covariates)

    def deviates(self, score: Any, covariates: Covariates, ends: tuple[float, float]) -> list[Any]:
        """Φ⁻¹ of F at the score's lower and upper edge; or, for a classic z, at the score alone."""
        if not isinstance(self.shape, Tails):
            deviates = self._standardise(covariates, score)
            return self.adaptation(covariates, *deviates) if self.adaptation else deviates
        score = unrounded(score, self.step, self.decimals)
        below, above = score - self.step / 2, score + self.step / 2
        deviates = self.shape(covariates, *self._standardise(covariates, below, above))
        low, high = self.adaptation(covariates, *deviates) if self.adaptation else deviates
        return [
            np.where(below < ends[0], -40.0, low) if np.isfinite(ends[0]) else low,
            np.where(above > ends[1], 40.0, high) if np.isfinite(ends[1]) else high,
        ]

    def score_at(self, z: Any, covariates: Covariates) -> Any:
        """The score, on a continuous and unbounded scale, with Φ(z) of people below it."""
        covariates = self._with_stratum(covariates)
        if self.adaptation:
            z = self.adaptation.inverse(covariates, z)
        if isinstance(self.shape, Ranks):
            stratum = covariates.get(STRATUM, np.zeros(()))
            z = self.shape.standard_at(z, stratum, extrapolate=bool(self.adaptation))
        elif self.shape:
            z = self.shape.standard_at(z, covariates)
        value = self.centre(covariates) + self._spread(covariates) * z
        return self.warp.inverse(value) if self.warp else value

    def scores_at(self, rising_z: Array, covariates: Covariates) -> Array:
        """Apply `score_at` to many z, with a row for each z and a column for each person."""
        z = rising_z.reshape(-1, *[1] * max(map(np.ndim, covariates.values()), default=1))
        halves = np.split(z, [np.searchsorted(rising_z, 0)])  # only the worse may need a search
        return np.concatenate([self.score_at(half, covariates) for half in halves])

    def expected(self, covariates: Covariates) -> Any:
        """The fitted mean where the centre is one, on the score's own scale; else the median."""
        if isinstance(self.shape, Ranks) and not self.adaptation:
            return self.centre(self._with_stratum(covariates))
        return self.score_at(0.0, covariates)

    def sd(self, covariates: Covariates, ends: tuple[float, float]) -> Any:
        if not (self.adaptation or self.warp or isinstance(self.shape, Tails)):
            return self._spread(self._with_stratum(covariates))
        if self.is_normal:
            return self.score_at(1.0, covariates) - self.score_at(0.0, covariates)
        nodes = np.linspace(-4, 4, 81)
        weights = special.softmax(-(nodes**2) / 2)
        scores = np.clip(self.scores_at(nodes, covariates), *ends)
        return np.sqrt(weights @ (scores - weights @ scores) ** 2)

    def centre_and_spread(self, covariates: Covariates) -> tuple[Any, Any]:
        """Return each person's warped centre and spread; NaN in a stratum without norms."""
        shape = np.broadcast_shapes(*(values.shape for values in covariates.values()))
        covered = np.broadcast_to(self.strata.covers(covariates) if self.strata else True, shape)
        covariates = self._with_stratum(covariates)
        centre, spread = self.centre(covariates), self._spread(covariates)
        return np.where(covered, centre, np.nan), np.where(covered, spread, np.nan)

    def _standardise(self, covariates: Covariates, *scores: Any) -> list[Any]:
        centre, spread = self.centre(covariates), self._spread(covariates)
        return [((self.warp(t) if self.warp else t) - centre) / spread for t in scores]

    def _spread(self, covariates: Covariates) -> Any:
        return np.exp(self.spread(covariates)) if self.log_spread else self.spread(covariates)

    def _with_stratum(self, covariates: Covariates) -> Covariates:
        if self.strata:
            covariates = {**covariates, STRATUM: self.strata.index(covariates)}
        return Variables.of(covariates)
