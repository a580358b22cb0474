"""A move of norms to another population. Element-wise, like the scorer."""

from typing import Any

import numpy as np

from cognorm.arrays import People
from cognorm.norms.shape import Tails
from cognorm.norms.surface import Surface
from cognorm.norms.uncertainty import Z_975
from cognorm.schema import Record
from cognorm.study import Positive


class Adaptation(Record):
    """After any `earlier` move, each normal deviate w becomes shape((w - shift) / stretch).

    `variance`, a function of the covariates and the new z, is what estimating the moves adds.
    """

    earlier: "Adaptation | None" = None
    shift: Surface = Surface()
    stretch: Positive = 1.0
    shape: Tails | None = None
    variance: Surface = Surface()

    def __call__(self, people: People, *deviates: Any) -> list[Any]:
        if self.earlier:
            deviates = tuple(self.earlier(people, *deviates))
        shift = self.shift(people)
        moved = [(w - shift) / self.stretch for w in deviates]
        return self.shape(people, *moved) if self.shape else moved

    def inverse(self, people: People, z: Any) -> Any:
        moved = self.shape.standard_at(z, people) if self.shape else z
        w = self.shift(people) + self.stretch * moved
        return self.earlier.inverse(people, w) if self.earlier else w

    def widen(self, z: Any, low: Any, high: Any, variables: People) -> tuple[Any, Any]:
        added = Z_975**2 * np.maximum(self.variance(variables), 0)
        down, up = z - low, high - z
        return z - np.sqrt(down * down + added), z + np.sqrt(up * up + added)

    @property
    def keeps_shape(self) -> bool:
        return not self.shape and (not self.earlier or self.earlier.keeps_shape)
