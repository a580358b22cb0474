"""The fitted form: F(t | x) = Φ(g((h(t) - centre(x)) / spread(x))).

Scores here are *turned*: a lower-is-better test is negated first, so that higher is always better
and no method has to know a test's direction.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, FiniteFloat
from scipy import special

from cognorm.arrays import People
from cognorm.norms.ranks import Ranks
from cognorm.norms.shape import Tails, Warp, mid_z
from cognorm.norms.strata import Strata
from cognorm.norms.surface import STRATUM, Surface, Z
from cognorm.norms.uncertainty import Z_975, Uncertainty
from cognorm.schema import Record
from cognorm.study import Positive


class Standing(NamedTuple):
    """Where a score stands among comparable controls. Norms without intervals leave None."""

    z: Any
    percentile: Any
    z_low: Any = None
    z_high: Any = None
    leverage: Any = None


class Adaptation(Record):
    """A move to another population: each normal deviate w becomes (w - shift) / stretch.

    `variance`, a function of the covariates and the new z, is what estimating the move adds.
    """

    shift: Surface
    stretch: Positive = 1.0
    variance: Surface = Surface()

    def __call__(self, people: People, *deviates: Any) -> list[Any]:
        shift = self.shift(people)
        return [(w - shift) / self.stretch for w in deviates]

    def widen(self, standing: Standing, variables: People) -> Standing:
        z, added = standing.z, Z_975**2 * np.maximum(self.variance(variables), 0)
        down, up = z - standing.z_low, standing.z_high - z
        return standing._replace(
            z_low=z - np.sqrt(down * down + added), z_high=z + np.sqrt(up * up + added)
        )


class Distribution(Record):
    """The distribution of a test's turned score among healthy people with given covariates.

    With no `shape`, g is the identity and z is the classic (score - centre) / spread.
    """

    centre: Surface
    spread: Surface
    log_spread: bool = False
    warp: Warp | None = None
    shape: Annotated[Tails | Ranks, Field(discriminator="kind")] | None = None
    step: Annotated[FiniteFloat, Field(ge=0)] = 0.0
    strata: Strata | None = None
    uncertainty: Uncertainty | None = None
    adaptation: Adaptation | None = None

    def standing(self, score: Any, people: People, ends: tuple[float, float]) -> Standing:
        """`ends` are the worst and best possible scores, each of which takes its whole tail."""
        people = self._with_stratum(people)
        if isinstance(self.shape, Ranks):
            (standard,) = self._standardise(people, score)
            z, percentile, *limits = self.shape.rank(
                standard, people.get(STRATUM, 0), bool(self.uncertainty)
            )
            if self.adaptation:
                z, *limits = self.adaptation(people, z, *limits)
                percentile = 100 * special.ndtr(z)
            standing = Standing(z, percentile, *limits)
        else:
            edges = self.deviates(score, people, ends)
            z = mid_z(*edges) if self.shape else edges[0]
            standing = Standing(z, 100 * special.ndtr(z))
        variables = {**people, Z: standing.z}
        if self.uncertainty:
            standing = standing._replace(leverage=self.uncertainty.leverage_at(variables))
            if standing.z_low is None:
                low, high = self.uncertainty.limits(standing.z, standing.leverage, variables)
                standing = standing._replace(z_low=low, z_high=high)
        if self.adaptation and standing.z_low is not None:
            return self.adaptation.widen(standing, variables)
        return standing

    def deviates(self, score: Any, people: People, ends: tuple[float, float]) -> list[Any]:
        """Φ⁻¹ of F at the score's lower and upper edge; or, for a classic z, at the score alone."""
        if not isinstance(self.shape, Tails):
            deviates = self._standardise(people, score)
            return self.adaptation(people, *deviates) if self.adaptation else deviates
        below, above = score - self.step / 2, score + self.step / 2
        deviates = self.shape(people, *self._standardise(people, below, above))
        low, high = self.adaptation(people, *deviates) if self.adaptation else deviates
        return [
            np.where(below < ends[0], -40.0, low) if np.isfinite(ends[0]) else low,
            np.where(above > ends[1], 40.0, high) if np.isfinite(ends[1]) else high,
        ]

    def score_at(self, z: Any, people: People) -> Any:
        """The score, on a continuous and unbounded scale, with Φ(z) of people below it."""
        people = self._with_stratum(people)
        if self.adaptation:
            z = self.adaptation.shift(people) + self.adaptation.stretch * z
        if isinstance(self.shape, Ranks):
            z = self.shape.standard_at(special.ndtr(z), people.get(STRATUM, np.zeros(())))
        elif self.shape:
            z = self.shape.standard_at(z, people)
        value = self.centre(people) + self._spread(people) * z
        return self.warp.inverse(value) if self.warp else value

    def expected(self, people: People) -> Any:
        """The fitted mean where the centre is one, on the score's own scale; else the median."""
        if isinstance(self.shape, Ranks) and not self.adaptation:
            return self.centre(self._with_stratum(people))
        return self.score_at(0.0, people)

    def sd(self, people: People, ends: tuple[float, float]) -> Any:
        if not isinstance(self.shape, Tails):
            stretch = self.adaptation.stretch if self.adaptation else 1.0
            return self._spread(self._with_stratum(people)) * stretch
        nodes = np.linspace(-4, 4, 81)
        weights = special.softmax(-(nodes**2) / 2)
        scores = np.array([np.clip(self.score_at(z, people), *ends) for z in nodes])
        return np.sqrt(weights @ (scores - weights @ scores) ** 2)

    def _standardise(self, people: People, *scores: Any) -> list[Any]:
        centre, spread = self.centre(people), self._spread(people)
        return [((self.warp(t) if self.warp else t) - centre) / spread for t in scores]

    def _spread(self, people: People) -> Any:
        return np.exp(self.spread(people)) if self.log_spread else self.spread(people)

    def _with_stratum(self, people: People) -> People:
        return {**people, STRATUM: self.strata.index(people)} if self.strata else people
