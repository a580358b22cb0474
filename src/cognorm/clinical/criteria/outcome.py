"""Whether scores meet a rule, and how many healthy people's do."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array
from cognorm.clinical.base_rate import distinct_rows, simulated_lows
from cognorm.clinical.criteria.rule import Condition, Rule
from cognorm.clinical.overlap import Overlap
from cognorm.clinical.whole import battery_of, is_low
from cognorm.model.battery import Battery
from cognorm.model.record import NormRecord
from cognorm.model.scorer import any_of

OUTCOMES = ("not_met", "met", "insufficient")
_NOT_MET, _MET, _INSUFFICIENT = range(len(OUTCOMES))


class Classification(NamedTuple):
    """Each array has a value for each person."""

    outcome: Array
    """An index into `OUTCOMES`."""
    tests: Array
    """How many scores the rule counted."""
    lows: dict[str, Array]
    """How many of them are low, in each of the rule's domains."""
    base_rate: Array
    """The percentage of healthy people who meet the rule on the same tests, or NaN if unknown."""


class _Scores(NamedTuple):
    """Some people's scores, as a rule sees them. Arrays are (tests, people)."""

    domains: Array
    """Each test's domain under the rule."""
    counted: Array
    low_at: Callable[[float], Array]
    """Where a score that counts is low at a cut-off."""

    def by_domain(self, marks: Array, domains: Iterable[str]) -> Array:
        """How many tests are marked, as (domains, people)."""
        return np.array(
            [marks[self.domains == name].sum(axis=0, dtype=np.int16) for name in domains]
        )


def classify(
    rule: Rule, norms: NormRecord, z: Mapping[str, Array], unable: Mapping[str, Array], cut: float
) -> Classification:
    """`cut` serves a rule that has none of its own. The mappings are by test.

    Low scores meet a rule whatever else was left out. But "not met" needs the battery that the rule
    asks for, and no test that the person was too impaired to do.
    """
    cut = rule.cut or cut
    domain_of = {name: rule.domain_of(norms.study, name) for name in z}
    taken = {name: np.isfinite(z[name]) & bool(domain_of[name]) for name in z}
    counted = np.array(list(Overlap.of(norms).counted(taken).values()))
    z_matrix = np.array(list(z.values()))
    scores = _Scores(
        domains=np.array(list(domain_of.values()), object),
        counted=counted,
        low_at=cache(lambda at: counted & is_low(z_matrix, at, rule.low_at_cut)),
    )
    covered_domains = (scores.by_domain(counted, rule.domains) >= rule.needs.tests_each).sum(axis=0)
    is_covered = covered_domains >= rule.needs.domains
    is_complete = is_covered & ~any_of(unable[name] for name in z if domain_of[name])
    is_met = _meets(rule, scores, cut, is_covered)
    return Classification(
        outcome=np.select([is_met, is_complete], [_MET, _NOT_MET], _INSUFFICIENT),
        tests=counted.sum(axis=0),
        lows=dict(
            zip(rule.domains, scores.by_domain(scores.low_at(cut), rule.domains), strict=True)
        ),
        base_rate=_base_rates(rule, battery_of(norms), domain_of, counted, cut),
    )


def _meets(rule: Rule, scores: _Scores, cut: float, is_covered: Array | bool) -> Array:
    def holds(condition: Condition) -> Array:
        domains = condition.among or rule.domains
        if condition.mean_points:  # more tests could lower a mean, so this needs the whole battery
            points = sum(scores.by_domain(scores.low_at(at), domains) for at in condition.points_at)
            tests = scores.by_domain(scores.counted, domains).sum(axis=0)
            return (
                is_covered & (tests > 0) & (np.sum(points, axis=0) >= condition.mean_points * tests)
            )
        lows = scores.by_domain(scores.low_at(condition.cut or cut), domains)
        if condition.in_domains is None:
            return lows.sum(axis=0) >= condition.low_scores
        return (lows >= condition.low_scores).sum(axis=0) >= condition.in_domains

    return any_of(map(holds, rule.met_when))


def _base_rates(
    rule: Rule,
    battery: Battery | None,
    domain_of: Mapping[str, str | None],
    counted: Array,
    cut: float,
) -> Array:
    """Each distinct set of tests is worked out once."""
    if not battery:
        return np.full(counted.shape[1], np.nan)
    lows_at = cache(partial(simulated_lows, battery))

    def base_rate(names: list[str]) -> float:
        if not names or battery.lacks_a_pair(dict.fromkeys(names, True)):
            return np.nan
        rows = [list(battery.members).index(name) for name in names]
        healthy = _Scores(
            domains=np.array([domain_of[name] for name in names], object),
            counted=np.ones((len(names), 1), bool),
            low_at=lambda at: lows_at(at)[rows],
        )
        return 100 * float(_meets(rule, healthy, cut, True).mean())

    sets, which = distinct_rows(counted.T)
    return np.array([base_rate(list(compress(domain_of, marks))) for marks in sets])[which]
