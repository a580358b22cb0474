"""The columns that say which classification rules each person's scores meet."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cognorm.base.arrays import Array
from cognorm.base.errors import notify
from cognorm.clinical.base_rate import distinct_sets
from cognorm.clinical.criteria.about import about_rule
from cognorm.clinical.criteria.outcome import OUTCOMES, classify
from cognorm.clinical.criteria.rule import Rule
from cognorm.data.write import Columns, Words
from cognorm.model.record import NormRecord
from cognorm.pipeline.rule_files import Criteria, load_rules


def announced_rules(
    criteria: Criteria, norms: NormRecord, tests: Collection[str], cut: float
) -> list[Rule]:
    """The rules, once the user is told how each reads these tests."""
    rules = load_rules(criteria)
    for rule in rules:
        notify("rule_applied", name=rule.name, about=about_rule(rule, norms, tests, cut))
    return rules


def criteria_columns(
    norms: NormRecord,
    rules: Sequence[Rule],
    z: Mapping[str, Array],
    unable: Mapping[str, Array],
    cut: float,
) -> Columns:
    columns: Columns = {}
    for rule in rules:
        found = classify(rule, norms, z, unable, cut)
        columns |= {
            rule.column: Words(found.outcome, list(OUTCOMES)),
            f"{rule.column}_tests": found.tests,
            f"{rule.column}_low_domains": _low_domains(found.lows),
            f"{rule.column}_base_rate": found.base_rate,
        }
    return columns


def _low_domains(lows: Mapping[str, Array]) -> Words:
    sets, which = distinct_sets(np.column_stack([count > 0 for count in lows.values()]))
    names = np.array(list(lows))
    return Words(which, [";".join(names[marks]) or None for marks in sets])
