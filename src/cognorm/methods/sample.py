"""What a method is given, and what it returns."""

import math
from dataclasses import dataclass, field
from functools import cached_property

from cognorm.base.arrays import Array
from cognorm.base.message import Message
from cognorm.model.conversion import Conversion
from cognorm.model.distribution import Distribution
from cognorm.model.fitted import Details
from cognorm.model.shape import unrounded
from cognorm.study.measures import Test
from cognorm.study.settings import Study

MIN_OFF_MODE = 8
"""With fewer controls away from the commonest score, neither the step nor outliers can be told."""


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
    wants_limits: bool = True
    """False lets a method leave out the limits of z, where they would only cost time."""

    @cached_property
    def n(self) -> float:
        return float(self.weights.sum())

    @property
    def cut_edge(self) -> float | None:
        """If the controls were screened, the lower edge of the worst score that let one in."""
        if math.isinf(cut := self.test.oriented_cut):
            return None
        lowest = float(self.score.min())
        steps = math.floor((lowest - unrounded(cut, self.step, self.decimals)) / self.step + 1e-6)
        return lowest - (max(steps, 0) + 0.5) * self.step

    @property
    def size_message(self) -> Message:
        """The number of controls, and their effective number if weights make it smaller."""
        if round(self.n) < self.score.size:
            return Message("weighted_control_count", count=self.score.size, effective=self.n)
        return Message("control_count", count=self.score.size)

    def level_count(self, covariate: str) -> int:
        """0 for a numeric covariate."""
        return len(self.study.covariates[covariate].levels or ())


@dataclass(frozen=True)
class Fit:
    distribution: Distribution
    details: Details = field(default_factory=dict)
    notes: tuple[Message, ...] = ()
    conversion: Conversion | None = None
