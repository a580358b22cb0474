"""The sentences under a person's table of scores. Element-wise, like the reading."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cognorm.clinical.coverage import possible_notes
from cognorm.clinical.reading import Figures, Reading
from cognorm.clinical.whole import SIGNIFICANCE_LEVEL
from cognorm.model.record import NormRecord
from cognorm.model.scorer import any_of
from cognorm.publish import text, wording
from cognorm.publish.results import age_at_testing
from cognorm.publish.text import Text, joined, number, sentence, when
from cognorm.study.roles import AGE
from cognorm.study.settings import Study

MIN_PRINTED_P = 0.001
_COUNTS = ("taken", "lows", "highs", "taken_without_z", "lows_without_z", "unable", "refused")


class BaseRate(NamedTuple):
    """How many healthy people have as many low scores, if that is `known`, and else why not."""

    percentage: Any
    known: Any
    otherwise: Text

    @classmethod
    def of(cls, reading: Reading, percentage: Any) -> "BaseRate":
        known = reading.get("has_base_rate", np.False_)
        return cls(percentage, known, wording.say("finding_no_base_rate"))


def low_score_findings(study: Study, reading: Reading, cut: Any, base_rate: BaseRate) -> list[Text]:
    """How many scores are low, how common that is, and whether they are worse overall."""
    count = {key: number(reading[key], "exact") for key in _COUNTS}
    with_z = {key: count[key] for key in ("lows", "taken", "highs")} | {"cut": number(cut, "exact")}
    has_several, has_low = reading["taken"] > 1, reading["lows"] > 0
    was_unable, others = reading["unable"] > 0, reading["taken_without_z"]
    has_others = (others > 0) & (reading["taken"] + others > 1)
    has_counts = has_several | has_others
    is_rare = has_low & base_rate.known & (base_rate.percentage < 100 * SIGNIFICANCE_LEVEL)
    stated_rate = sentence(
        "finding_base_rate", rate=_rate(base_rate.percentage), lows=count["lows"]
    )
    how_common = when(base_rate.known, stated_rate, base_rate.otherwise)
    without_z = {"lows": count["lows_without_z"], "taken": count["taken_without_z"]}
    return [
        when(
            was_unable,
            sentence("finding_counts_with_unable", unable=count["unable"], **with_z),
            when(has_several, sentence("finding_counts", **with_z)),
        ),
        when(was_unable, wording.say("finding_unable"), when(has_several & has_low, how_common)),
        _overall(reading["overall"], is_rare) if "overall" in reading else "",
        when(has_others, sentence("finding_counts_without_z", **without_z)),
        _left_out(study, reading["left_out"], has_counts | was_unable),
        when(
            has_counts & (reading["refused"] > 0),
            sentence("finding_refused", count=count["refused"]),
        ),
    ]


def _left_out(study: Study, left_out: Mapping[str, Any], has_counts: Any) -> Text:
    if not left_out:
        return ""
    names = [when(applies, wording.heading(study, name)) for name, applies in left_out.items()]
    stated = sentence("finding_left_out", names=joined(names, "; "))
    return when(has_counts & any_of(left_out.values()), stated)


def _overall(overall: Figures, has_rare_count: Any) -> Text:
    """Never reassures where the count of low scores has just been called rare."""
    p = p_value(overall["p"])
    otherwise = when(
        has_rare_count, sentence("finding_uneven", p=p), sentence("finding_not_worse", p=p)
    )
    is_worse = overall["p"] < SIGNIFICANCE_LEVEL
    return when(overall["known"], when(is_worse, sentence("finding_worse", p=p), otherwise))


def p_value(p: Any) -> Text:
    below = sentence("finding_p_below", p=number(MIN_PRINTED_P, "p"))
    return when(p < MIN_PRINTED_P, below, sentence("finding_p_equal", p=number(p, "p")))


def coverage_findings(norms: NormRecord, reading: Reading) -> list[dict[str, Text]]:
    """The `text` of each note on the norms' coverage, and the `covariate` that it is about."""
    findings = []
    for note, applies in zip(possible_notes(norms), reading["coverage"], strict=True):
        covariate = note.covariates[0]
        value = text.typed(norms.study.scores_as_covariates.get(covariate, covariate))
        if covariate == AGE and (age := norms.study.numeric_age):
            value = when(
                reading["dates"]["used"], age_at_testing(age, reading["dates"]["age"]), value
            )
        words = text.filled(note.message(text.gap("value")).text(), value=value)
        findings.append({"covariate": covariate, "text": when(applies, words)})
    return findings


def _rate(percentage: Any) -> Text:
    """A rate beyond the printed range is not rounded into it: 0.06 reads "<0.1"."""
    ends = text.NUMBER_FORMATS["rate"].ends
    assert ends
    beyond = np.where(percentage < ends[0], 0.0, np.where(percentage > ends[1], 100.0, percentage))
    return number(beyond, "rate")
