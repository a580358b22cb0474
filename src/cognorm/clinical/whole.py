"""A battery read as a whole, over the tests on which each person has a z."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.base.errors import CognormError, suggestion
from cognorm.clinical import single_case
from cognorm.clinical.base_rate import base_rates
from cognorm.clinical.composite import composite, without_totals
from cognorm.model.battery import Battery
from cognorm.model.record import NormRecord
from cognorm.model.steps import MARGIN

SIGNIFICANCE_LEVEL = 0.05
_MIN_DF = 5


class Whole(NamedTuple):
    """NaN where the norms cannot tell. `lean` is negative for a profile that is worse overall."""

    taken: Array
    lows: Array
    base_rate: Array
    multivariate_p: Array
    lean: Array
    worse_overall_p: Array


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
    taken, lows = np.isfinite(matrix), is_low(matrix, cut).sum(axis=1)
    nothing = ~taken.any(axis=1)
    rates = p = lean = worse = blank
    if battery:
        by_test = dict(zip(names, taken.T, strict=True))
        used = np.column_stack(list(without_totals(battery, by_test).values()))
        p, lean = single_case.multivariate(battery, matrix, used)
        p = np.where(unable & ~((p < SIGNIFICANCE_LEVEL) & (lean < 0)), np.nan, p)
        unknown = nothing | unable | battery.lacks_a_pair(by_test)
        rates = np.where(unknown, np.nan, base_rates(battery, cut, taken, lows))
        with np.errstate(all="ignore"):  # rows without a z flow through, and are blanked
            worse, exists = worse_overall_p(battery, z, {n: by_test[n] for n in z}, unable)
        worse = np.where(exists, worse, np.nan)
    return Whole(taken.sum(axis=1), np.where(nothing, np.nan, lows), rates, p, lean, worse)


def is_low(z: Any, cut: Any) -> Any:
    """A z that is exactly the cut-off on paper may miss it in the last binary digit."""
    return z <= cut + MARGIN


def worse_overall_p(
    battery: Battery, z: Mapping[str, Any], taken: Mapping[str, Any], unable: Any
) -> tuple[Any, Any]:
    """The chance that a healthy person's z-scores add up to so little, and where there is one.

    It is Crawford and Howell's one-sided t test of the composite of all tests. Element-wise.
    """
    total, exists = composite(battery, z, taken)
    count: Any = 0.0
    parameters: Any = 0.0
    controls: Any = float(np.max(battery.pairs))
    for name, used in without_totals(battery, taken).items():
        pairs = [battery.between(name, other)[1] for other in battery.members]
        controls = np.where(
            used, np.minimum(controls, min(filter(None, pairs), default=0)), controls
        )
        parameters = parameters + used * battery.members[name].parameters
        count = count + used
    parameters = parameters / np.maximum(count, 1)
    df = controls - parameters
    t = total / np.sqrt(1 + parameters / np.maximum(controls, 1))
    p = _t_distribution(t, np.maximum(df, _MIN_DF))
    # The other scores of a person who was unable to do a test would flatter them.
    can_tell = np.logical_not(unable) | (p < SIGNIFICANCE_LEVEL)
    return p, exists & (count > 1) & (df >= _MIN_DF) & can_tell


def _t_distribution(t: Any, df: Any) -> Any:
    """Wallace's (1959) approximation, in operations that the calculators have."""
    deviate = (8 * df + 1) / (8 * df + 3) * np.sqrt(df * np.log(1 + t * t / df))
    return special.ndtr(np.sign(t) * deviate)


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
    """The norms' battery, if it covers their tests with a z. Its `parts` include declared ones."""
    battery, study = norms.battery, norms.study
    with_z = {name for name, fitted in norms.tests.items() if fitted.has_z}
    if not (battery and with_z <= battery.members.keys()):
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
