"""A table and a study to controls: chosen, checked, one row a person, and counted."""

from dataclasses import dataclass, field, replace

import numpy as np

from cognorm.base.arrays import Array, take
from cognorm.base.errors import DataError
from cognorm.base.markers import CODED
from cognorm.base.message import Message
from cognorm.data.bands import default_bands
from cognorm.data.checks import refuse_bad_cells, refuse_shared_ids, with_age_bands, with_levels
from cognorm.data.condition import rows_meeting
from cognorm.data.read import Data, read_table
from cognorm.data.readings import Readings, read_measures, require_own_columns
from cognorm.data.table import DataTable
from cognorm.data.timeline import Timeline
from cognorm.data.visits import held_visits, long_form
from cognorm.data.weights import raked, read_weights
from cognorm.data.withholding import publishable
from cognorm.model.strata import MIN_CONTROLS
from cognorm.study.roles import SEX
from cognorm.study.settings import Study


@dataclass(frozen=True)
class LaterVisits:
    """The controls' sittings of one test after their first: whose each is, and how long after."""

    score: Array
    covariates: dict[str, Array]
    control: Array
    years: Array
    place: Array
    """1 for a second sitting, 2 for a third."""


@dataclass(frozen=True)
class Controls:
    """One row a person. Covariates are complete and clamped; a score may be BLANK or CODED.

    Each score is from the person's first sitting of that test. `covariates` are
    from their first visit.
    `study` has the levels and bands that the user left open filled in.
    """

    study: Study
    covariates: dict[str, Array]
    scores: dict[str, Array]
    weights: Array
    rows: int
    """How many rows the table had."""
    excluded: tuple[Message, ...]
    notes: tuple[Message, ...] = ()
    sat_later: dict[str, dict[str, Array]] = field(default_factory=dict)
    """For each test that some first sat after their first visit, the covariates at that sitting."""
    later: dict[str, LaterVisits] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.weights.size

    def of_test(self, name: str) -> "Controls":
        """The controls as they were at their first sitting of a test, with that test alone."""
        later = {name: self.later[name]} if name in self.later else {}
        covariates = self.sat_later.get(name, self.covariates)
        return replace(
            self, covariates=covariates, scores={name: self.scores[name]}, sat_later={}, later=later
        )

    def take(self, chosen: Array) -> "Controls":
        """Some of the people, by mask or index, without their later visits."""
        return replace(
            self,
            covariates=take(self.covariates, chosen),
            scores=take(self.scores, chosen),
            weights=self.weights[chosen],
            sat_later={
                name: take(covariates, chosen) for name, covariates in self.sat_later.items()
            },
            later={},
        )


class _Selection:
    """The rows still in, and how many each rule has removed."""

    def __init__(self, size: int) -> None:
        self.kept = np.ones(size, bool)
        self.excluded: tuple[Message, ...] = ()

    def require(self, holds: Array, reason: Message, always_list: bool = False) -> None:
        removed = int((self.kept & ~holds).sum())
        if removed or always_list:
            self.excluded += (Message(reason.kind, **reason.facts, count=removed),)
        self.kept &= holds


def read_controls(data: Data, study: Study) -> Controls:
    table = long_form(read_table(data, study), study)
    require_own_columns(table, study)
    return select_controls(table, study)


def select_controls(table: DataTable, study: Study) -> Controls:
    """Apply the study's rules to a long-form table, in order."""
    table = held_visits(table, study)
    study = with_age_bands(table, study)
    timeline, weights = Timeline.of(table, study), read_weights(table, study)
    selection, shown = _Selection(len(table)), publishable(study, table, timeline.person)
    if study.keep:
        holds = rows_meeting(table, study, study.keep) == 1
        selection.require(holds, Message("fails_keep", condition=shown.keep), always_list=True)
    _select_weighted(selection, table, study, weights)
    first = timeline.first_among(selection.kept)
    if study.robust:
        _select_robust(selection, table, study, shown, timeline, first)
    visits = selection.kept.copy()
    selection.require(first == np.arange(len(table)), Message("later_visit"))
    _require_enough(selection, table)

    study = with_levels(table if visits.all() else table.take(np.flatnonzero(visits)), study)
    readings = read_measures(table, study)
    refuse_bad_cells(table, study, readings, visits)
    if SEX in readings.covariates:
        refuse_shared_ids(table, study, readings.covariates[SEX], first, visits)
    for name, values in readings.covariates.items():
        selection.require(~np.isnan(values), Message("blank_covariate", covariate=name))
        selection.require(values != CODED, Message("coded_covariate", covariate=name))
    _require_enough(selection, table)

    kept = selection.kept
    chosen = readings.take(kept)
    covariates, notes = _clamped(study, chosen.covariates)
    bands = default_bands(study, covariates)
    banded = {
        name: c.replace(bands=bands[name]) if name in bands else c
        for name, c in study.covariates.items()
    }
    controls = Controls(
        shown.replace(covariates=banded),
        covariates,
        chosen.scores,
        raked(weights[kept], covariates, study),
        len(table),
        selection.excluded,
        notes,
    )
    visits &= kept[first]
    if visits.sum() == kept.sum():
        return controls
    control = (kept.cumsum() - 1)[first]
    return _with_sittings(controls, readings, timeline, visits, np.flatnonzero(kept), control)


def _with_sittings(
    controls: Controls,
    readings: Readings,
    timeline: Timeline,
    visits: Array,
    first_visits: Array,
    control: Array,
) -> Controls:
    """Each test's first sittings and later ones, among the rows that are the controls' `visits`.

    `first_visits` has each control's row, and `control` each row's control.
    """
    complete = np.ones(visits.size, bool)
    for values in readings.covariates.values():
        complete &= np.isfinite(values)
    scores, sat_later, later = dict(controls.scores), {}, {}
    for name, score in readings.scores.items():
        sat = visits & np.isfinite(score)
        first = timeline.first_among(sat)
        own = first[first_visits]
        rows = np.where((own >= 0) & complete[own], own, first_visits)
        if np.any(rows != first_visits):
            scores[name] = score[rows]
            sat_later[name], _ = _clamped(controls.study, take(readings.covariates, rows))
        place = timeline.count_before(sat)
        if (again := np.flatnonzero(sat & (place > 0) & ~timeline.in_doubt(sat))).size:
            years = timeline.years_since(first)[again]
            covariates = take(readings.covariates, again)
            later[name] = LaterVisits(score[again], covariates, control[again], years, place[again])
    return replace(controls, scores=scores, sat_later=sat_later, later=later)


def _select_weighted(selection: _Selection, table: DataTable, study: Study, weights: Array) -> None:
    bad = selection.kept & (np.isposinf(weights) | (np.isfinite(weights) & (weights < 0)))
    if bad.any():
        cells = table.cells(
            table.require(Message("for_weight"), str(study.weight)), np.flatnonzero(bad)
        )
        raise DataError("bad_weight", cells=cells)
    selection.require(weights > 0, Message("no_weight"))


def _select_robust(
    selection: _Selection,
    table: DataTable,
    study: Study,
    shown: Study,
    timeline: Timeline,
    first: Array,
) -> None:
    """A visit at which the condition cannot be told neither fails it nor counts as follow-up."""
    assert study.robust and shown.robust
    meets, person = rows_meeting(table, study, study.robust.always), timeline.person
    failed = np.bincount(person, meets == 0)[person] > 0
    selection.require(
        ~failed, Message("fails_robust", condition=shown.robust.always), always_list=True
    )
    if study.robust.follow_up and np.isnan([timeline.dates, timeline.ages]).all():
        raise DataError("follow_up_without_time")
    since = np.nan_to_num(timeline.years_since(first))
    longest = np.full(len(table), -1.0)
    np.maximum.at(longest, person[meets == 1], since[meets == 1])
    reason = Message("short_follow_up", years=study.robust.follow_up)
    selection.require(longest[person] >= study.robust.follow_up - 1e-9, reason, always_list=True)


def _require_enough(selection: _Selection, table: DataTable) -> None:
    count = int(selection.kept.sum())
    if count >= MIN_CONTROLS:
        return
    facts = {"needed": MIN_CONTROLS, "table": table.name, "count": count, "rows": len(table)}
    removed = [
        Message("rows_removed", count=why.facts["count"], reason=why) for why in selection.excluded
    ]
    if removed:
        raise DataError("too_few_rows_selected", removed=removed, **facts)
    raise DataError("too_few_rows", **facts)


def _clamped(
    study: Study, covariates: dict[str, Array]
) -> tuple[dict[str, Array], tuple[Message, ...]]:
    clamped, notes = dict(covariates), []
    for name, covariate in study.covariates.items():
        if covariate.clamp:
            clamped[name] = np.clip(covariates[name], *covariate.clamp)
            if moved := int((clamped[name] != covariates[name]).sum()):
                low, high = (f"{end:g}" for end in covariate.clamp)  # JSON has no infinity
                notes.append(
                    Message("clamped_controls", covariate=name, low=low, high=high, count=moved)
                )
    return clamped, tuple(notes)
