"""A battery read as a whole, over the tests on which each person has a z."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.base.errors import CognormError, suggestion
from cognorm.clinical import single_case
from cognorm.clinical.base_rate import base_rates
from cognorm.clinical.composite import composite
from cognorm.clinical.overlap import Overlap
from cognorm.model.battery import Battery
from cognorm.model.record import NormRecord
from cognorm.model.steps import MARGIN

SIGNIFICANCE_LEVEL = 0.05
_MIN_DF = 5


class Profile(NamedTuple):
    """Each array has a value for each person, and NaN where the norms cannot tell."""

    taken: Array
    """How many tests count. Of those that overlap, one does."""
    lows: Array
    base_rate: Array
    multivariate_p: Array
    is_worse: Array
    """Whether the scores lie below the controls' means on the whole."""
    worse_overall_p: Array


def read_profile(
    norms: NormRecord, z: Mapping[str, Array], cut: float, unable: Array | bool = False
) -> Profile:
    """For a person who was `unable` to do a test, no figure says that the profile is usual."""
    if not -np.inf < cut < 0:
        raise CognormError("bad_cut", value=cut)
    blank = np.full(len(next(iter(z.values()))), np.nan)
    counted = Overlap.of(norms).counted({name: np.isfinite(z[name]) for name in z})
    if battery := battery_of(norms):
        # All of its tests, so that a result does not depend on which columns a table has.
        z = {name: z.get(name, blank) for name in battery.members}
        counted = {name: counted.get(name, np.zeros(blank.size, bool)) for name in z}
    z_matrix, is_counted = (np.column_stack(list(each.values())) for each in (z, counted))
    taken, lows = is_counted.sum(axis=1), (is_counted & is_low(z_matrix, cut)).sum(axis=1)
    lows_if_any_taken = np.where(taken > 0, lows, np.nan)
    if not battery:
        return Profile(taken, lows_if_any_taken, blank, blank, blank < 0, blank)

    p, deviation = single_case.multivariate(battery, z_matrix, is_counted)
    is_clearly_worse = (p < SIGNIFICANCE_LEVEL) & (deviation < 0)
    has_no_rate = (taken == 0) | unable | battery.lacks_a_pair(counted)
    with np.errstate(all="ignore"):  # rows without a z flow through, and are blanked
        overall_p, has_overall_p = worse_overall_p(battery, z, counted, unable)
    return Profile(
        taken=taken,
        lows=lows_if_any_taken,
        base_rate=np.where(has_no_rate, np.nan, base_rates(battery, cut, is_counted, lows)),
        multivariate_p=np.where(unable & ~is_clearly_worse, np.nan, p),
        is_worse=deviation < 0,
        worse_overall_p=np.where(has_overall_p, overall_p, np.nan),
    )


def is_low(z: Any, cut: Any, at_cut: bool = True) -> Any:
    """A z that is exactly the cut-off on paper may miss it in the last binary digit."""
    return z <= cut + MARGIN if at_cut else z < cut - MARGIN


def worse_overall_p(
    battery: Battery, z: Mapping[str, Any], counted: Mapping[str, Any], unable: Any
) -> tuple[Any, Any]:
    """The chance that a healthy person's z-scores add up to so little, and where there is one.

    It is Crawford and Howell's one-sided t test of the composite of all tests. Element-wise.
    """
    total, exists = composite(battery, z, counted)
    count: Any = 0.0
    parameters: Any = 0.0
    controls: Any = float(np.max(battery.pairs))
    for name, counts in counted.items():
        pairs = [battery.between(name, other)[1] for other in battery.members]
        fewest = min(filter(None, pairs), default=0)
        controls = np.where(counts, np.minimum(controls, fewest), controls)
        parameters = parameters + counts * battery.members[name].parameters
        count = count + counts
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
    """The norms' battery, if it covers their tests with a z."""
    with_z = {name for name, fitted in norms.tests.items() if fitted.has_z}
    return norms.battery if norms.battery and with_z <= norms.battery.members.keys() else None
