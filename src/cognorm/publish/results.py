"""What each cell of a result says, and the sentences around them, for every output.

Element-wise, like the reading that it describes.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from cognorm.clinical.coverage import possible_notes
from cognorm.clinical.reading import Figures, Reading
from cognorm.model.record import NormRecord
from cognorm.model.status import WITH_Z, WITHOUT_Z
from cognorm.publish import text, wording
from cognorm.publish.text import Text, choice, joined, number, sentence, when
from cognorm.study.ages import years_and_months
from cognorm.study.measures import Covariate
from cognorm.study.roles import AGE


class Layout(NamedTuple):
    """The typography in which the outputs differ."""

    capitals: bool
    bracketed_interval: bool
    remark_separator: str

    def cased(self, words: str) -> str:
        return wording.capital(words) if self.capitals else words

    def say(self, kind: str, **facts: Any) -> str:
        return self.cased(wording.say(kind, **facts))


TERMINAL = Layout(capitals=False, bracketed_interval=True, remark_separator=", ")
PAGE = Layout(capitals=True, bracketed_interval=True, remark_separator=", ")
WORKBOOK = Layout(capitals=True, bracketed_interval=False, remark_separator="; ")


def score_cells(figures: Figures, layout: Layout) -> dict[str, Text]:
    """The row of a test or a composite."""
    cells: dict[str, Text] = {
        key: number(figures[key], key) for key in ("z", "percentile", "t", "scaled")
    }
    if "percentile_low" in figures:
        cells["interval"] = _interval(figures, layout)
    cells["flag"] = _flag(figures, layout.say("result_low"), layout.say("result_high"))
    label = choice(figures["band"], [layout.say(kind) for kind in wording.AACN_KINDS])
    row = _row(figures, cells, label, layout)
    if "raw" in figures:
        row["flag"] = when(figures["unable"], layout.say("result_unable"), row["flag"])
        row["computed"] = computed_score(figures)
    return row


def computed_score(figures: Figures) -> Text:
    """The raw score of a test or part, where it was not typed."""
    return when(figures["computed"], _to_two_decimals(figures["raw"]))


def age_at_testing(age: Covariate, value: Any) -> Text:
    """The element-wise twin of `format_age`, for an age that comes from dates."""
    if age.units_a_year != 1:
        return _to_two_decimals(value)
    years, months = (number(part, "exact") for part in years_and_months(value))
    return when(value < age.adulthood, joined([years, ";", months]), years)


def _to_two_decimals(value: Any) -> Text:
    return number(np.floor(value * 100 + 0.5) / 100, "exact")


def change_cells(later: Figures, change: Figures, layout: Layout) -> dict[str, Text]:
    """The row of a test at the second visit."""
    cells: dict[str, Text] = {key: number(change[key], key) for key in ("z", "percentile")}
    cells["flag"] = _flag(change, layout.say("result_decline"), layout.say("result_gain"))
    label = when(change["low"] | change["high"], "", layout.say("result_usual_change"))
    later_z = when(later["scored"], number(later["z"], "z"))
    return _row(change, cells, label, layout) | {"later": later_z}


def low_score_findings(
    reading: Reading, cut: Any, base_rate: Any, rate_known_at: float | None = None
) -> list[Text]:
    """How many scores are low, and how common that is.

    `base_rate` is a percentage. If it holds for one cut-off only, `rate_known_at` is that z.
    """
    lows, taken, highs = (number(reading[key], "exact") for key in ("lows", "taken", "highs"))
    gaps = {"cut": number(cut, "exact"), "lows": lows, "taken": taken, "highs": highs}
    counts = sentence("finding_counts", **gaps)
    with_unable = sentence(
        "finding_counts_with_unable", unable=number(reading["unable"], "exact"), **gaps
    )
    how_common: Text = wording.say("finding_no_base_rate")
    if "has_base_rate" in reading:
        stated = sentence("finding_base_rate", rate=_rate(base_rate), lows=lows)
        if rate_known_at is not None:
            elsewhere = wording.say("finding_base_rate_elsewhere", threshold=-rate_known_at)
            stated = when(cut == rate_known_at, stated, elsewhere)
        how_common = when(reading["has_base_rate"], stated, how_common)
    several = reading["taken"] > 1
    unable = reading["unable"] > 0
    return [
        when(unable, with_unable, when(several, counts)),
        when(
            unable, wording.say("finding_unable"), when(several & (reading["lows"] > 0), how_common)
        ),
    ]


def coverage_findings(norms: NormRecord, reading: Reading) -> list[dict[str, Text]]:
    """The `text` of each note on the norms' coverage, and the `covariate` that it is about."""
    findings = []
    for note, applies in zip(possible_notes(norms), reading["coverage"], strict=True):
        covariate = note.covariates[0]
        value = text.typed(covariate)
        if covariate == AGE and (age := norms.study.numeric_age):
            value = when(
                reading["dates"]["used"], age_at_testing(age, reading["dates"]["age"]), value
            )
        words = text.filled(note.message(text.gap("value")).text(), value=value)
        findings.append({"covariate": covariate, "text": when(applies, words)})
    return findings


def _row(figures: Figures, cells: dict[str, Text], label: Text, layout: Layout) -> dict[str, Text]:
    """Adds the label and remarks. A row without a z shows only why, and a blank one nothing."""
    scored, flags = figures["scored"], figures.get("flags", {})

    def statuses(words: Iterable[str], worded: Callable[[str], str], separator: str) -> Text:
        return joined((when(flags[w], worded(w)) for w in words if w in flags), separator)

    no_z: Text = ""
    if flags:
        reasons = statuses(WITHOUT_Z, wording.status_meaning, "; ")
        why = text.filled(layout.say("result_no_z", reasons=text.gap("reasons")), reasons=reasons)
        no_z = when(flags["missing"], "", why)
    return {key: when(scored, cell) for key, cell in cells.items()} | {
        "label": when(scored, label, no_z),
        "remarks": statuses(WITH_Z, wording.status_name, layout.remark_separator),
    }


def _flag(figures: Figures, low: str, high: str) -> Text:
    return when(figures["low"], low, when(figures["high"], high))


def _interval(figures: Figures, layout: Layout) -> Text:
    low, high = (number(figures[f"percentile_{end}"], "percentile") for end in ("low", "high"))
    ends = when(low["value"] == high["value"], low, sentence("result_interval", low=low, high=high))
    return joined(["(", ends, ")"]) if layout.bracketed_interval else ends


def _rate(percentage: Any) -> Text:
    """A rate beyond the printed range is not rounded into it: 0.06 reads "<0.1"."""
    ends = text.NUMBER_FORMATS["rate"].ends
    assert ends
    beyond = np.where(percentage < ends[0], 0.0, np.where(percentage > ends[1], 100.0, percentage))
    return number(beyond, "rate")
