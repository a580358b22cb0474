"""What a rule counts, what it cannot know, and whether its source was checked."""

from collections.abc import Collection

from cognorm.base.language import local_name
from cognorm.base.message import Message
from cognorm.clinical.criteria.outcome import tests_by_domain
from cognorm.clinical.criteria.rule import Rule
from cognorm.model.record import NormRecord


def about_rule(rule: Rule, norms: NormRecord, tests: Collection[str], cut: float) -> Message:
    groups = tests_by_domain(rule, norms.study, [name for name in tests if norms.tests[name].has_z])
    mapping = [
        Message(
            "rule_domain",
            domain=local_name(domain),
            tests=[norms.study.label(name) for name in names],
        )
        if names
        else Message("rule_domain_empty", domain=local_name(domain))
        for domain, names in groups.items()
    ]
    source = "rule_source_checked" if rule.checked else "rule_source_unchecked"
    return Message(
        "rule_about",
        title=rule.title,
        low=Message(
            "rule_low_at" if rule.low_at_cut else "rule_low_below",
            cut=cut if rule.cut is None else rule.cut,
        ),
        mapping=mapping,
        cannot_know=rule.cannot_know or Message("rule_cannot_know"),
        source=Message(source, source=rule.source) if rule.source else Message("rule_no_source"),
    )
