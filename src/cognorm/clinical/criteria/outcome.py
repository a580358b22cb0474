"""Whether scores meet a rule. `classify` is element-wise, like the scorer."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from cognorm.base.arrays import Array
from cognorm.clinical.base_rate import SIMULATED, distinct_rows, worst_first
from cognorm.clinical.criteria.rule import Condition, Rule
from cognorm.clinical.whole import MARGIN, battery_of
from cognorm.model.battery import Battery
from cognorm.model.record import NormRecord
from cognorm.model.scorer import any_of
from cognorm.study.settings import Study

OUTCOMES = ("not_met", "met", "insufficient")

IsLow = Callable[[str, Any], Any]
"""Where a test was taken, and is low at a cut."""


class Classification(NamedTuple):
    outcome: Any
    """An index into `OUTCOMES`."""
    tests: Any
    """How many scores the rule counted."""
    lows: dict[str, Any]
    """How many of them are low, in each of the rule's domains."""


def apply_rule(
    rule: Rule, norms: NormRecord, z: Mapping[str, Array], unable: Mapping[str, Array], cut: float
) -> tuple[Classification, Array]:
    """For columns of z, with the percentage of healthy people who meet the rule on those tests."""
    taken = _counted_once(rule, norms.study, {name: np.isfinite(z[name]) for name in z})
    found, nobody = (
        classify(rule, norms.study, z, taken, unable, cut),
        np.zeros(len(next(iter(z.values()))), int),
    )
    found = Classification(
        nobody + found.outcome,
        nobody + found.tests,
        {domain: nobody + count for domain, count in found.lows.items()},
    )
    if not (battery := battery_of(norms)):
        return found, nobody + np.nan
    return found, healthy_rates(rule, norms.study, battery, taken, cut)


def _counted_once(rule: Rule, study: Study, taken: Mapping[str, Any]) -> dict[str, Any]:
    """A total stands for its items, and a formula's sources stand for it."""
    counted = dict(taken)
    for name in taken:
        domain = rule.domain_of(study, name)
        for source in study.with_sources(name)[:-1]:
            if source not in taken or not rule.domain_of(study, source):
                continue
            if study.tests[name].formula:
                counted[name] = counted[name] & ~taken[source]
            elif domain:
                counted[source] = counted[source] & ~taken[name]
    return counted


def classify(
    rule: Rule,
    study: Study,
    z: Mapping[str, Any],
    taken: Mapping[str, Any],
    unable: Mapping[str, Any],
    cut: Any,
) -> Classification:
    """`cut` serves a rule that has none of its own. The mappings are by test.

    Low scores meet a rule whatever else was left out. But "not met" needs the battery that the rule
    asks for, and no test that the person was too impaired to do.
    """

    def is_low(test: str, at: Any) -> Any:
        reached = z[test] <= at + MARGIN if rule.low_at_cut else z[test] < at - MARGIN
        return taken[test] & reached

    groups, cut = tests_by_domain(rule, study, z), cut if rule.cut is None else rule.cut
    counts = {domain: sum(taken[test] for test in tests) for domain, tests in groups.items()}
    covered = sum(count >= rule.needs.tests_each for count in counts.values()) >= rule.needs.domains
    complete = covered & np.logical_not(any_of(unable[t] for ts in groups.values() for t in ts))
    met = _meets(rule, groups, is_low, taken, cut, covered)
    return Classification(
        outcome=np.where(met, 1, np.where(complete, 0, 2)),
        tests=sum(counts.values()),
        lows={domain: sum(is_low(test, cut) for test in tests) for domain, tests in groups.items()},
    )


def tests_by_domain(rule: Rule, study: Study, tests: Collection[str]) -> dict[str, list[str]]:
    domains = {test: rule.domain_of(study, test) for test in tests}
    return {name: [test for test in tests if domains[test] == name] for name in rule.domains}


def _meets(
    rule: Rule,
    groups: Mapping[str, list[str]],
    is_low: IsLow,
    taken: Mapping[str, Any],
    cut: Any,
    covered: Any,
) -> Any:
    def holds(condition: Condition) -> Any:
        among = [groups[domain] for domain in condition.among or groups]
        if condition.mean_points:  # more tests could lower a mean, so this needs the whole battery
            tests = [test for group in among for test in group]
            points = sum(is_low(test, at) for test in tests for at in condition.points_at)
            return covered & (points >= condition.mean_points * sum(taken[test] for test in tests))
        at = cut if condition.cut is None else condition.cut
        lows = [sum(is_low(test, at) for test in group) for group in among]
        if condition.in_domains is None:
            return np.greater_equal(sum(lows), condition.low_scores)
        low_domains = sum(count >= condition.low_scores for count in lows)
        return np.greater_equal(low_domains, condition.in_domains)

    return any_of(map(holds, rule.met_when))


def healthy_rates(
    rule: Rule, study: Study, battery: Battery, taken: Mapping[str, Array], cut: float
) -> Array:
    """For each person, the percentage of healthy people who meet the rule on the same tests.

    It is NaN where the rule counts none of their tests, or the norms lack a correlation.
    """
    groups, cut = tests_by_domain(rule, study, taken), cut if rule.cut is None else rule.cut
    names = [test for tests in groups.values() for test in tests]
    if not names:
        return np.full(len(next(iter(taken.values()))), np.nan)
    low_people = _simulated_lows(battery)
    sets, which = distinct_rows(np.column_stack([taken[name] for name in names]))
    rates = np.full(len(sets), np.nan)
    for index, marks in enumerate(sets):
        given = dict(zip(names, marks, strict=True))
        if marks.any() and not battery.lacks_a_pair(given):
            present = {name: [t for t in tests if given[t]] for name, tests in groups.items()}
            rates[index] = 100 * np.mean(_meets(rule, present, low_people, given, cut, True))
    return rates[which]


def _simulated_lows(battery: Battery) -> IsLow:
    by_cut: dict[float, dict[str, Array]] = {}

    def is_low(test: str, cut: float) -> Array:
        if cut not in by_cut:
            by_cut[cut] = {
                name: np.bincount(people, minlength=SIMULATED).astype(np.int16)
                for name, people in worst_first(battery, cut).items()
            }
        return by_cut[cut][test]

    return is_low
