"""A battery read as a whole, over the tests on which each person has a z."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array
from cognorm.base.errors import CognormError, suggestion
from cognorm.clinical import single_case
from cognorm.clinical.base_rate import base_rates
from cognorm.clinical.composite import without_totals
from cognorm.model.battery import Battery
from cognorm.model.record import NormRecord

SIGNIFICANCE_LEVEL = 0.05


class Whole(NamedTuple):
    """NaN where the norms cannot tell. `lean` is negative for a profile that is worse overall."""

    taken: Array
    lows: Array
    base_rate: Array
    multivariate_p: Array
    lean: Array


def read_as_whole(
    norms: NormRecord, z: Mapping[str, Array], cut: float, unable: Array | bool = False
) -> Whole:
    """For a person who was `unable` to do a test, no figure says that the profile is usual."""
    if not -np.inf < cut < 0:
        raise CognormError("bad_cut", value=cut)
    blank = np.full(len(next(iter(z.values()))), np.nan)
    battery = battery_of(norms)
    # Always the whole battery, so that a result does not depend on which columns a table has.
    names = list(battery.members if battery else z)
    matrix = np.column_stack([z.get(name, blank) for name in names])
    taken, lows = np.isfinite(matrix), (matrix <= cut).sum(axis=1)
    nothing = ~taken.any(axis=1)
    rates = p = lean = blank
    if battery:
        by_test = dict(zip(names, taken.T, strict=True))
        used = np.column_stack(list(without_totals(battery, by_test).values()))
        p, lean = single_case.multivariate(battery, matrix, used)
        p = np.where(unable & ~((p < SIGNIFICANCE_LEVEL) & (lean < 0)), np.nan, p)
        unknown = nothing | unable | battery.lacks_a_pair(by_test)
        rates = np.where(unknown, np.nan, base_rates(battery, cut, taken, lows))
    return Whole(taken.sum(axis=1), np.where(nothing, np.nan, lows), rates, p, lean)


def compare_pair(
    norms: NormRecord, z: Mapping[str, Array], pair: Sequence[str]
) -> tuple[Array, Array]:
    """t and p of the dissociation between two tests."""
    if isinstance(pair, str) or len(pair) != 2 or pair[0] == pair[1]:
        raise CognormError("pair_not_two_tests", pair=repr(pair))
    if not (battery := battery_of(norms)):
        raise CognormError("pair_without_correlations")
    if absent := [name for name in pair if name not in z]:
        raise CognormError(
            "pair_without_scores", test=absent[0], suggestion=suggestion(absent[0], z)
        )
    return single_case.dissociation(battery, pair, np.column_stack([z[name] for name in pair]))


def battery_of(norms: NormRecord) -> Battery | None:
    """The norms' battery, if it covers their tests. Its `parts` include the declared ones."""
    battery, study = norms.battery, norms.study
    if not (battery and norms.tests.keys() <= battery.members.keys()):
        return None
    if not any(test.sources for test in study.tests.values()):
        return battery
    members = {}
    for name, member in battery.members.items():
        parts = set(study.with_sources(name, *member.parts)) - {name, *study.covariates}
        for part in parts & battery.members.keys():
            parts.update(battery.members[part].parts)
        members[name] = member.replace(parts=tuple(sorted(parts - {name})))
    return battery.replace(members=members)
