"""What a norm file holds about its tests taken together."""

from collections.abc import Mapping

from cognorm.arrays import Array, People
from cognorm.norms.fitted import FittedTest
from cognorm.schema import Record
from cognorm.study import Study


class Battery(Record):
    """The correlations of the controls' z-scores."""


def fit_battery(
    study: Study,
    tests: Mapping[str, FittedTest],
    people: People,
    scores: Mapping[str, Array],
    weights: Array,
) -> Battery | None:
    return None
