"""The columns of a profile: single-case p-values, composites, and the battery as a whole."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.base.markers import UNABLE, is_marked
from cognorm.clinical.composite import composite, domains
from cognorm.clinical.criteria.rule import Rule
from cognorm.clinical.overlap import Overlap
from cognorm.clinical.single_case import has_single_case_p, single_case_p
from cognorm.clinical.whole import battery_of, compare_pair, read_profile
from cognorm.data.readings import Readings
from cognorm.data.write import Columns, Words
from cognorm.model.cuts import LOW_SCORE
from cognorm.model.record import NormRecord
from cognorm.model.scorer import any_of
from cognorm.pipeline.criteria import criteria_columns

Pairs = Collection[Sequence[str]]


def profile_columns(
    norms: NormRecord,
    readings: Readings,
    z: Mapping[str, Array],
    cut: float = LOW_SCORE.z,
    pairs: Pairs = (),
    rules: Sequence[Rule] = (),
) -> Columns:
    """What the norms cannot tell is left blank."""
    unable = {name: is_marked(readings.scores[name], UNABLE) for name in z}
    tests_unable = np.sum(list(Overlap.of(norms).counted(unable).values()), axis=0)
    columns = _single_cases(norms, z, readings) | _composites(norms, z, unable)
    whole = read_profile(norms, z, cut, tests_unable > 0)
    direction = np.where(np.isnan(whole.multivariate_p), 0, np.where(whole.is_worse, 1, 2))
    columns |= {
        "tests_taken": whole.taken,
        "low_scores": whole.lows,
        "tests_unable": tests_unable,
        "low_scores_base_rate": whole.base_rate,
        "multivariate_p": whole.multivariate_p,
        "multivariate_direction": Words(direction, [None, "worse", "better"]),
        "worse_overall_p": whole.worse_overall_p,
    }
    for pair in pairs:
        t, p = compare_pair(norms, z, pair)
        columns |= {f"{pair[0]}_vs_{pair[1]}_t": t, f"{pair[0]}_vs_{pair[1]}_p": p}
    return columns | criteria_columns(norms, rules, z, unable, cut)


def _single_cases(norms: NormRecord, z: Mapping[str, Array], readings: Readings) -> Columns:
    columns: Columns = {}
    for name in z:
        if not has_single_case_p(norms.tests[name]):
            continue
        with np.errstate(all="ignore"):  # unusable cells flow through, and are blanked
            p, _ = single_case_p(
                norms.study, name, norms.tests[name], readings.scores[name], readings.covariates
            )
        columns[f"{name}_single_case_p"] = np.where(np.isnan(z[name]), np.nan, p)
    return columns


def _composites(norms: NormRecord, z: Mapping[str, Array], unable: Mapping[str, Array]) -> Columns:
    """Someone who was unable to do a test has none in its domain: the rest would flatter them."""
    if not (battery := battery_of(norms)):
        return {}
    overlap = Overlap.of(norms)
    columns: Columns = {}
    for domain, names in domains(norms.study, z).items():
        if domain:
            counted = overlap.counted({name: np.isfinite(z[name]) for name in names})
            value, exists = composite(battery, z, counted)
            value = np.where(exists & ~any_of(unable[name] for name in names), value, np.nan)
            columns[f"{domain}_composite_z"] = value
            columns[f"{domain}_composite_percentile"] = 100 * special.ndtr(value)
    return columns
