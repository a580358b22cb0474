"""What a method is given, and what it returns."""

from dataclasses import dataclass, field

from cognorm.base.arrays import Array
from cognorm.base.message import Message
from cognorm.model.distribution import Distribution
from cognorm.model.fitted import Details
from cognorm.study.measures import Test
from cognorm.study.settings import Study

MIN_OFF_MODE = 8
"""Fewer controls away from the commonest score show neither a scale's step nor what is a slip."""


@dataclass(frozen=True)
class Sample:
    """One test's controls, complete and valid.

    `score` is oriented so that higher is better. `weights` sum to the effective sample size, and so
    are all 1 in an unweighted study. `covariates` leaves out the covariates that do not vary.
    """

    study: Study
    test: Test
    score: Array
    covariates: dict[str, Array]
    weights: Array
    step: float
    decimals: int | None = None
    """What scores are rounded to, where the step is one such as 100 / 12."""

    @property
    def n(self) -> float:
        return float(self.weights.sum())

    @property
    def size_in_words(self) -> str:
        words = f"{self.score.size:,} controls"
        weighted = round(self.n) < self.score.size
        return words + (f" (weighted; as precise as {self.n:,.0f})" if weighted else "")

    def level_count(self, covariate: str) -> int:
        """0 for a numeric covariate."""
        return len(self.study.covariates[covariate].levels or ())


@dataclass(frozen=True)
class Fit:
    distribution: Distribution
    details: Details = field(default_factory=dict)
    notes: tuple[Message, ...] = ()
