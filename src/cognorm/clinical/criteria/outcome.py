"""Whether scores meet a rule, and how many healthy people's do."""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from cognorm.base.arrays import Array
from cognorm.clinical.base_rate import SIMULATED, distinct_sets, simulated_lows
from cognorm.clinical.criteria.rule import Condition, Rule
from cognorm.clinical.overlap import Overlap
from cognorm.clinical.whole import battery_of, is_low
from cognorm.model.battery import Battery
from cognorm.model.record import NormRecord
from cognorm.model.scorer import any_of

OUTCOMES = ("not_met", "met", "insufficient")
_NOT_MET, _MET, _INSUFFICIENT = range(len(OUTCOMES))
_COUNT = np.int16
"""Small numbers add up several times quicker."""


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
    """The scores of `size` people, as a rule sees them. Mappings are by test, of 1 or 0 each."""

    size: int
    by_domain: Mapping[str, list[str]]
    counted: Mapping[str, Any]
    low_at: Callable[[float], Mapping[str, Array]]
    """Where a score that counts is low at a cut-off."""

    def how_many(self, marks: Mapping[str, Any], *domains: str) -> Array:
        total = np.zeros(self.size, _COUNT)
        for domain in domains:
            for test in self.by_domain[domain]:
                total += marks[test]
        return total


def classify(
    rule: Rule, norms: NormRecord, z: Mapping[str, Array], unable: Mapping[str, Array], cut: float
) -> Classification:
    """`cut` serves a rule that has none of its own. The mappings are by test.

    Low scores meet a rule whatever else was left out. But "not met" needs the battery that the rule
    asks for, and no test that the person was too impaired to do.
    """
    cut, by_domain = rule.cut or cut, rule.tests_by_domain(norms.study, z)
    tests = [test for in_domain in by_domain.values() for test in in_domain]
    counted = Overlap.of(norms).counted({test: np.isfinite(z[test]) for test in tests})

    @cache
    def low_at(at: float) -> dict[str, Array]:
        return {test: counted[test] & is_low(z[test], at, rule.low_at_cut) for test in tests}

    scores = _Scores(len(next(iter(z.values()))), by_domain, counted, low_at)
    lacks = {name: scores.how_many(counted, name) < rule.needs.tests_each for name in by_domain}
    is_covered = len(lacks) - np.sum(list(lacks.values()), axis=0) >= rule.needs.domains
    is_covered &= ~any_of(lacks[name] for name in rule.needs.including)
    is_complete = is_covered & ~any_of(unable[test] for test in tests)
    is_met = _meets(rule, scores, cut, is_covered)
    return Classification(
        outcome=np.select([is_met, is_complete], [_MET, _NOT_MET], _INSUFFICIENT),
        tests=scores.how_many(counted, *by_domain).astype(int),
        lows={domain: scores.how_many(low_at(cut), domain) for domain in by_domain},
        base_rate=_base_rates(rule, battery_of(norms), scores, cut),
    )


def _meets(rule: Rule, scores: _Scores, cut: float, is_covered: Array | bool) -> Array:
    def holds(condition: Condition) -> Array:
        domains = condition.among or rule.domains
        if condition.mean_points:  # more tests could lower a mean, so this needs the whole battery
            points = sum(scores.how_many(scores.low_at(at), *domains) for at in condition.points_at)
            tests = scores.how_many(scores.counted, *domains)
            return is_covered & (tests > 0) & (points >= condition.mean_points * tests)
        lows = scores.low_at(condition.cut or cut)
        if condition.in_domains is None:
            return scores.how_many(lows, *domains) >= condition.low_scores
        is_low_in = [scores.how_many(lows, domain) >= condition.low_scores for domain in domains]
        return np.array(is_low_in).sum(axis=0, dtype=_COUNT) >= condition.in_domains

    return any_of(map(holds, rule.met_when))


def _base_rates(rule: Rule, battery: Battery | None, scores: _Scores, cut: float) -> Array:
    """Each distinct set of tests is worked out once."""
    if not (battery and scores.counted):
        return np.full(scores.size, np.nan)

    @cache
    def low_at(at: float) -> dict[str, Array]:
        return dict(zip(battery.members, simulated_lows(battery, at).astype(_COUNT), strict=True))

    def base_rate(taken: dict[str, bool]) -> float:
        if not taken or battery.lacks_a_pair(taken):
            return np.nan
        by_domain = {
            domain: [test for test in tests if test in taken]
            for domain, tests in scores.by_domain.items()
        }
        meets = _meets(rule, _Scores(SIMULATED, by_domain, taken, low_at), cut, True)
        return 100 * np.count_nonzero(meets) / SIMULATED

    sets, which = distinct_sets(np.column_stack(list(scores.counted.values())))
    rates = [base_rate(dict.fromkeys(compress(scores.counted, marks), True)) for marks in sets]
    return np.array(rates)[which]
