"""One person's z-scores over their visits."""

import math
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cognorm.base.arrays import Array
from cognorm.base.errors import DataError
from cognorm.base.message import Message
from cognorm.data.redcap import RECORD
from cognorm.evidence.groups import title
from cognorm.model.cuts import FIFTH_PERCENTILE, LOW_SCORE
from cognorm.model.record import NormRecord
from cognorm.pipeline.batch import Scores
from cognorm.pipeline.change import change_scores, timeline_of
from cognorm.pipeline.patients import Patients
from cognorm.pipeline.scoring import score_all
from cognorm.publish.figures.canvas import (
    BLUE,
    GREY,
    INK,
    PAGE,
    PALE,
    RED,
    Chart,
    small_multiples,
    style,
)
from cognorm.publish.figures.lettering import wrapped

_UNTESTED = 2
_MARKS: dict[int, dict[str, Any]] = {
    0: {"marker": "o", "color": INK, "ms": 3.5, "label": "z with 95% interval"},
    _UNTESTED: {"marker": "o", "color": INK, "ms": 4.5, "mfc": "w", "label": "Change not tested"},
    -1: {"marker": "v", "color": RED, "ms": 7, "label": "Significant decline"},
    1: {"marker": "^", "color": BLUE, "ms": 7, "label": "Significant gain"},
}
_MAX_COLUMNS = 4


class _Visits(NamedTuple):
    """One person's rows in order, their times, and what those measure."""

    rows: Array
    times: Array
    label: str


@style()
def trajectory(
    norms: NormRecord, visits: Patients, person: object = None, index: str | None = None
) -> Chart:
    """A panel for each test. `person` is an id, and is needed if the table holds several people.

    Change is judged against the first visit, as in `Norms.change`. The figure does not show the id.
    """
    has_retest = any(norms.tests[name].retest for name in visits.readings.scores)
    changes = change_scores(norms, visits, index) if has_retest or index else {}
    history = _visits_of(visits, person)
    scores = {
        name: result
        for name, result in score_all(norms, visits.readings).items()
        if np.isfinite(result.z[history.rows]).any()
    }
    if not scores:
        raise DataError("trajectory_without_z")
    rows = math.ceil(len(scores) / _MAX_COLUMNS)
    columns = math.ceil(len(scores) / rows)
    chart = Chart((min(PAGE, 2.6 + 1.8 * columns), 1 + 1.6 * rows), layout="constrained")
    chart.caption = (
        f"z at each visit, with its 95% interval. A triangle marks a change since the first visit "
        f"that under 5% of stable people show in that direction; a hollow circle, a visit "
        f"whose change the norms cannot judge. Grey is z beyond ±{-LOW_SCORE.z:g}."
    )
    panels = small_multiples(chart, len(scores), rows, columns)
    for axes, (name, result) in zip(panels, scores.items(), strict=True):
        _draw(axes, history, result, changes.get(name))
        axes.set_title(wrapped(title(norms.study, name), 1.6, 8))
    low, high = panels[0].get_ylim()
    low, high = panels[0].set_ylim(min(low, LOW_SCORE.z - 0.5), max(high, 0.5 - LOW_SCORE.z))
    shade: dict[str, Any] = {"color": PALE, "alpha": 0.6, "linewidth": 0}
    for axes in panels:
        axes.axhspan(low, LOW_SCORE.z, label=f"z beyond ±{-LOW_SCORE.z:g}", **shade)
        axes.axhspan(-LOW_SCORE.z, high, **shade)
    whole = not np.any(history.times % 1)
    panels[0].xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole))
    chart.supxlabel(history.label, size=8)
    chart.supylabel("z (negative is worse)", size=8)
    chart.legend(
        *panels[0].get_legend_handles_labels(),
        ncols=2 if columns < 3 else 5,
        loc="outside upper center",
    )
    return chart


def _visits_of(visits: Patients, person: object) -> _Visits:
    timeline, table = timeline_of(visits), visits.long
    people = np.unique(timeline.person)
    if person is not None:
        column = table.require(Message("for_id"), visits.study.id or "id", RECORD)
        ids = table.frame[column].cast(pl.String).str.strip_chars()
        people = np.unique(
            timeline.person[(ids == str(person).strip()).fill_null(False).to_numpy()]
        )
        if not people.size:
            raise DataError("trajectory_id_absent", table=table.name, column=column, value=person)
    if people.size != 1:
        raise DataError("trajectory_needs_one_id", table=table.name, count=people.size)
    rows = np.flatnonzero(timeline.person == people[0])
    rows = rows[np.argsort(timeline.place[rows])]
    scored = np.any([np.isfinite(score[rows]) for score in visits.readings.scores.values()], axis=0)
    rows = rows[scored]
    years = timeline.years_since(rows[:1])[rows] if rows.size else rows
    if rows.size and np.isfinite(years).all() and np.all(np.diff(years) > 0):
        return _Visits(rows, years, "Years since the first visit")
    return _Visits(rows, timeline.place[rows] + 1.0, "Visit")


def _draw(axes: Axes, visits: _Visits, scores: Scores, change: Scores | None) -> None:
    known = np.isfinite(scores.z[visits.rows])
    rows, times = visits.rows[known], visits.times[known]
    moved = change.z[rows] if change else np.full(rows.size, np.nan)
    significant = np.abs(moved) >= -FIFTH_PERCENTILE.z
    side = np.select([np.isnan(moved), significant], [_UNTESTED, np.sign(moved)], 0)
    side[0] = 0
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.vlines(times, scores.z_low[rows], scores.z_high[rows], color=INK, linewidth=0.8)
    axes.plot(times, scores.z[rows], color=INK, linewidth=0.9)
    for mark, look in _MARKS.items():
        axes.plot(times[side == mark], scores.z[rows][side == mark], linestyle="", **look)
    axes.margins(0.08)
