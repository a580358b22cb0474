"""A table and a study to controls: chosen, checked, one row a person, and counted."""

from dataclasses import dataclass, replace

import numpy as np

from cognorm.arrays import Array
from cognorm.data.bands import default_bands
from cognorm.data.checks import refuse_bad_cells, refuse_shared_ids, with_levels
from cognorm.data.condition import rows_meeting, without_ids
from cognorm.data.read import Data, read_table
from cognorm.data.readings import Readings, find_column, read_measures
from cognorm.data.table import Table
from cognorm.data.visits import Timeline, held_visits, long_form
from cognorm.data.weights import raked, read_weights
from cognorm.errors import DataError, plural
from cognorm.norms.batch import CODED
from cognorm.norms.strata import FEWEST_CONTROLS
from cognorm.study import Study

LATER_VISIT = "later visit (each person's earliest is used)"


@dataclass(frozen=True)
class LaterVisits:
    """The controls' visits after their first: whose each is, and how long after."""

    readings: Readings
    control: Array
    years: Array
    place: Array
    """1 for a second visit, 2 for a third."""


@dataclass(frozen=True)
class Controls:
    """One row a person. Covariates are complete and clamped; a score may be BLANK or CODED.

    `study` has the levels and bands that the user left open filled in.
    """

    study: Study
    people: dict[str, Array]
    scores: dict[str, Array]
    weights: Array
    rows: int
    """How many rows the table had."""
    excluded: dict[str, int]
    notes: tuple[str, ...] = ()
    later: LaterVisits | None = None

    def __len__(self) -> int:
        return self.weights.size

    def take(self, chosen: Array) -> "Controls":
        """Some of the people, by mask or index, without their later visits."""
        people, scores = ({k: v[chosen] for k, v in d.items()} for d in (self.people, self.scores))
        return replace(self, people=people, scores=scores, weights=self.weights[chosen], later=None)


class _Selection:
    """The rows still in, and how many each rule has removed."""

    def __init__(self, size: int) -> None:
        self.kept = np.ones(size, bool)
        self.excluded: dict[str, int] = {}

    def require(self, holds: Array, reason: str, always_list: bool = False) -> None:
        removed = int((self.kept & ~holds).sum())
        if removed or always_list:
            self.excluded[reason] = removed
        self.kept &= holds


def read_controls(data: Data, study: Study) -> Controls:
    """Apply the study's rules, in order."""
    table = held_visits(long_form(read_table(data, study), study), study)
    for name, test in study.tests.items():
        if not find_column(table, study, name):
            table.require(f"the test {name}", test.column)
    timeline, weights = Timeline.of(table, study), read_weights(table, study)
    selection = _Selection(len(table))
    if study.keep:
        holds = meeting(table, study, study.keep) == 1
        selection.require(
            holds, f"fails keep: {without_ids(study.keep, study.id)}", always_list=True
        )
    _select_weighted(selection, table, study, weights)
    first = timeline.first_among(selection.kept)
    if study.robust:
        _select_robust(selection, table, study, timeline, first)
    visits = selection.kept.copy()
    selection.require(first == np.arange(len(table)), LATER_VISIT)
    _require_enough(selection, table)

    study = with_levels(
        table if selection.kept.all() else table.take(np.flatnonzero(selection.kept)), study
    )
    readings = read_measures(table, study)
    refuse_bad_cells(table, study, readings, visits)
    if "sex" in readings.people:
        refuse_shared_ids(table, study, readings.people["sex"], first, visits)
    for name, values in readings.people.items():
        selection.require(~np.isnan(values), f"{name} is blank")
        selection.require(values != CODED, f"{name} is a missing code")
    _require_enough(selection, table)

    kept = selection.kept
    chosen = readings.take(kept)
    people, notes = _clamped(study, chosen.people)
    bands = default_bands(study, people)
    covariates = {
        name: c.model_copy(update={"bands": bands[name]}) if name in bands else c
        for name, c in study.covariates.items()
    }
    later = None
    if (rows := np.flatnonzero(visits & ~kept & kept[first])).size:
        later = LaterVisits(
            readings.take(rows),
            control=(kept.cumsum() - 1)[first[rows]],
            years=timeline.years[rows] - timeline.years[first[rows]],
            place=timeline.place[rows] - timeline.place[first[rows]],
        )
    return Controls(
        publishable(study).model_copy(update={"covariates": covariates}),
        people,
        chosen.scores,
        raked(weights[kept], people, study),
        len(table),
        selection.excluded,
        notes,
        later,
    )


def publishable(study: Study) -> Study:
    keep, robust = study.keep and without_ids(study.keep, study.id), study.robust
    if robust:
        robust = robust.model_copy(update={"always": without_ids(robust.always, study.id)})
    return study.model_copy(update={"keep": keep, "robust": robust})


def meeting(table: Table, study: Study, condition: str) -> Array:
    measures = (*study.covariates, *study.tests)
    missing = {find_column(table, study, m) or "": study.measure(m).missing for m in measures}
    return rows_meeting(table, condition, missing)


def _select_weighted(selection: _Selection, table: Table, study: Study, weights: Array) -> None:
    bad = selection.kept & (np.isposinf(weights) | (np.isfinite(weights) & (weights < 0)))
    if bad.any():
        cells = table.cells(table.require("the weight", str(study.weight)), np.flatnonzero(bad))
        raise DataError(f"{cells}. A weight is a number, 0 or more. Correct the cell.")
    selection.require(weights > 0, "weight is 0 or blank")


def _select_robust(
    selection: _Selection, table: Table, study: Study, timeline: Timeline, first: Array
) -> None:
    """A visit at which the condition cannot be told neither fails it nor counts as follow-up."""
    assert study.robust
    meets, person = meeting(table, study, study.robust.always), timeline.person
    failed = np.bincount(person, meets == 0)[person] > 0
    shown = without_ids(study.robust.always, study.id)
    selection.require(~failed, f"fails at some visit: {shown}", always_list=True)
    if study.robust.follow_up and np.isnan(timeline.years).all():
        raise DataError('A minimum follow-up needs a time: add an age covariate, or "date".')
    since = np.nan_to_num(timeline.years - timeline.years[first])
    longest = np.full(len(table), -1.0)
    np.maximum.at(longest, person[meets == 1], since[meets == 1])
    reason = f"followed for under {study.robust.follow_up:g} years"
    selection.require(longest[person] >= study.robust.follow_up - 1e-9, reason, always_list=True)


def _require_enough(selection: _Selection, table: Table) -> None:
    if (count := int(selection.kept.sum())) < FEWEST_CONTROLS:
        removed = "".join(f"; {n:,} removed ({why})" for why, n in selection.excluded.items())
        raise DataError(
            f"Norms need at least {FEWEST_CONTROLS} controls, and {table.name} gives {count} from "
            f"{plural(len(table), 'row')}{removed}. Check the study's rules, or add controls."
        )


def _clamped(study: Study, people: dict[str, Array]) -> tuple[dict[str, Array], tuple[str, ...]]:
    clamped, notes = dict(people), []
    for name, covariate in study.covariates.items():
        if covariate.clamp:
            clamped[name] = np.clip(people[name], *covariate.clamp)
            if moved := int((clamped[name] != people[name]).sum()):
                low, high = covariate.clamp
                notes.append(
                    f"{name} was clamped to [{low:g}, {high:g}] for {plural(moved, 'control')}."
                )
    return clamped, tuple(notes)
