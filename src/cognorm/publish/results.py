"""What each cell of a result says, in every output.

Element-wise, like the reading that it describes.
"""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from cognorm.clinical.reading import Figures
from cognorm.clinical.scales import shown_figures
from cognorm.clinical.true_score import has_true_score
from cognorm.clinical.whole import is_low
from cognorm.model.record import NormRecord
from cognorm.model.status import WITH_Z, WITHOUT_Z
from cognorm.model.steps import MARGIN
from cognorm.publish import text, wording
from cognorm.publish.text import Text, choice, joined, number, sentence, when
from cognorm.study.ages import years_and_months
from cognorm.study.measures import Covariate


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


COLUMNS = {
    "z": {"z"},
    "percentile": {"percentile", "percentile_min"},
    "t": {"t"},
    "scaled": {"scaled"},
    "other": {"unadjusted_scaled", "standard", "adjusted", "es", "true_z_low"},
}
"""The figures that go in each column of numbers."""


def columns(norms: NormRecord, names: Collection[str]) -> list[str]:
    """Those of `COLUMNS` that these tests fill."""
    shown = {figure for name in names for figure in shown_figures(norms.tests[name])}
    if any(has_true_score(norms, name) for name in names):
        shown.add("true_z_low")
    return [column for column, figures in COLUMNS.items() if figures & shown]


def score_cells(figures: Figures, layout: Layout) -> dict[str, Text]:
    """The row of a test or a composite. It has no cell for a figure that the norms do not give."""
    cells: dict[str, Text] = {
        key: _figure(figures, key) for key in ("percentile", "t", "scaled") if key in figures
    }
    if "z" in figures:
        cells["z"] = _z(figures)
    if "percentile_min" in figures:
        cells["percentile"] = _percentile_band(figures)
    if "percentile_low" in figures:
        cells["interval"] = _interval(figures, layout)
    if COLUMNS["other"] & figures.keys():
        cells["other"] = _other_scores(figures, layout)
    cells["flag"] = ""
    if "low" in figures:
        cells["flag"] = _flag(figures, layout.say("result_low"), layout.say("result_high"))
    row = _row(figures, cells, _label(figures, layout), layout)
    if "taken" in figures:
        counts = {key: number(figures[key], "exact") for key in ("taken", "tests")}
        is_partial = figures["scored"] & (figures["taken"] < figures["tests"])
        row["remarks"] = when(is_partial, sentence("result_some_tests", **counts))
    if "raw" in figures:
        row["flag"] = when(figures["unable"], layout.say("result_unable"), row["flag"])
        row["computed"] = computed_score(figures)
    return row


def computed_score(figures: Figures) -> Text:
    """The raw score of a test or part, where it was not typed."""
    return when(figures["computed"], to_two_decimals(figures["raw"]))


def age_at_testing(age: Covariate, value: Any) -> Text:
    """An age that comes from dates, element-wise. In years, a child's is as in `format_age`."""
    if age.units_a_year != 1:
        return to_two_decimals(value)
    years, months = (number(part, "exact") for part in years_and_months(value))
    return when(value < age.adulthood, joined([years, ";", months]), years)


def to_two_decimals(value: Any) -> Text:
    return number(np.floor(value * 100 + (0.5 + MARGIN)) / 100, "exact")


def visit_cells(figures: Figures, layout: Layout) -> dict[str, Text]:
    """A test's `result` and `change` in few words, to stand beside those of other visits."""
    cells, separator = score_cells(figures, layout), layout.remark_separator
    if "z" in figures:
        scores = [sentence("visits_z", z=cells["z"])]
    else:
        scores = [cells.get("other", ""), cells["label"]]
        if "percentile" in cells:
            scores.insert(0, sentence("visits_percentile", percentile=cells["percentile"]))
    stated = joined([*scores, cells["flag"], cells["remarks"]], separator)
    return {
        "result": when(figures["scored"], stated, cells["label"]),
        "change": _change(figures["change"], layout) if "change" in figures else "",
    }


def _change(change: Figures, layout: Layout) -> Text:
    flags = change["flags"]
    parts = [
        sentence("visits_change_z", z=_z(change)),
        _flag(change, layout.say("result_decline"), layout.say("result_gain")),
        *(when(flags[word], wording.status_name(word)) for word in WITH_Z if word in flags),
    ]
    uncovered = when(flags["outside_norms"], wording.say("visits_no_change_z"))
    return when(change["scored"], joined(parts, layout.remark_separator), uncovered)


def _row(figures: Figures, cells: dict[str, Text], label: Text, layout: Layout) -> dict[str, Text]:
    """Adds the label and remarks. A row with no result shows only why, and a blank one nothing."""
    scored, flags = figures["scored"], figures.get("flags", {})

    def statuses(words: Iterable[str], worded: Callable[[str], str], separator: str) -> Text:
        return joined((when(flags[w], worded(w)) for w in words if w in flags), separator)

    no_z: Text = ""
    if flags:
        reasons = statuses(WITHOUT_Z, wording.status_meaning, "; ")
        kind = "result_no_z" if "z" in figures else "result_none"
        why = text.filled(layout.say(kind, reasons=text.gap("reasons")), reasons=reasons)
        no_z = when(flags["missing"], "", why)
    return {key: when(scored, cell) for key, cell in cells.items()} | {
        "label": when(scored, label, no_z),
        "remarks": statuses(WITH_Z, wording.status_name, layout.remark_separator),
    }


def _figure(figures: Figures, key: str) -> Text:
    """One that its paper holds within limits says so, as in "<20"."""
    value = figures[key]
    plain = number(value, key) if key in text.NUMBER_FORMATS else to_two_decimals(value)
    if (excess := figures.get("past_limit", {}).get(key)) is None:
        return plain
    limit = number(value, "exact")
    return when(excess < 0, joined(["<", limit]), when(excess > 0, joined([">", limit]), plain))


def _z(figures: Figures) -> Text:
    """Never rounded across the cut-off: -1.497 is not low, and so reads -1.49."""
    z, cut = figures["z"], figures["cut"]
    size = abs(number(z, "z")["value"])
    crossed = 1.0 * is_low(-size, cut) - 1.0 * is_low(-abs(z), cut)
    return number(np.sign(z) * (size - 0.01 * crossed), "z")


def _percentile_band(figures: Figures) -> Text:
    low, high = (number(figures[f"percentile_{end}"], "exact") for end in ("min", "max"))
    band = sentence("result_band", low=low, high=high)
    return when(low["value"] == high["value"], joined([low]), band)


def _other_scores(figures: Figures, layout: Layout) -> Text:
    """The scores that have no column of their own, each with its name."""
    kinds = {
        "unadjusted_scaled": "result_unadjusted_scaled",
        "standard": "result_standard",
        "adjusted": "result_adjusted",
        "es": "result_es",
    }
    scores = []
    for key, kind in kinds.items():
        if key in figures:
            scores.append(sentence(kind, score=_figure(figures, key)))
    if "true_z_low" in figures:
        low, high = (number(figures[f"true_z_{end}"], "z") for end in ("low", "high"))
        scores.append(sentence("result_true_z", low=low, high=high))
    return joined(scores, layout.remark_separator)


def _label(figures: Figures, layout: Layout) -> Text:
    """The AACN's label where there is a z, and the verdict of the paper's own rule."""
    labels = []
    if "band" in figures:
        labels.append(choice(figures["band"], [layout.say(kind) for kind in wording.AACN_KINDS]))
    abnormal, borderline, normal = map(
        layout.say, ("result_abnormal", "result_borderline", "result_normal")
    )
    if "abnormal" in figures:
        otherwise = when(figures.get("borderline", 0) > 0, borderline, normal)
        labels.append(when(figures["abnormal"] > 0, abnormal, otherwise))
    elif "es" in figures:
        labels.append(choice(np.minimum(figures["es"], 2), [abnormal, borderline, normal]))
    return labels[0] if len(labels) == 1 else joined(labels, "; ")


def _flag(figures: Figures, low: str, high: str) -> Text:
    return when(figures["low"], low, when(figures["high"], high))


def _interval(figures: Figures, layout: Layout) -> Text:
    low, high = (number(figures[f"percentile_{end}"], "percentile") for end in ("low", "high"))
    ends = when(low["value"] == high["value"], low, sentence("result_interval", low=low, high=high))
    return joined(["(", ends, ")"]) if layout.bracketed_interval else ends
