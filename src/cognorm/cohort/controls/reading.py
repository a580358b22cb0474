"""Read a study's controls from a table: a row a person, with their retests and other raters."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from cognorm.base.arrays import Array, take
from cognorm.base.errors import DataError
from cognorm.base.message import Message
from cognorm.cohort.columns import require_study_columns
from cognorm.cohort.conditions.privacy import publishable, without_rare_names
from cognorm.cohort.controls.bands import default_bands
from cognorm.cohort.controls.checks import (
    checked_measurements,
    with_age_bands,
    with_levels,
    with_part_codes,
)
from cognorm.cohort.controls.selection import Selection, has_covariates, screened_tests
from cognorm.cohort.controls.weights import raked, read_weights
from cognorm.cohort.measurements import Measurements, expectation, impossible
from cognorm.cohort.tables import read_table
from cognorm.cohort.visits.long_form import held_visits, long_form
from cognorm.cohort.visits.timeline import Timeline, with_constants
from cognorm.files.cells import read_score
from cognorm.files.read import Data
from cognorm.files.table import DataTable
from cognorm.study.markers import NO_COVARIATE, numbers_or_nan
from cognorm.study.settings import Study


@dataclass(frozen=True)
class LaterVisits:
    """The controls' retests on one test. Each array has a value for each retest."""

    score: Array
    covariates: dict[str, Array]
    control: Array
    """The index of the control who took it."""
    years: Array
    """The time since that control first took the test."""
    place: Array
    """1 for a second sitting, 2 for a third."""
    censored: Array
    """Where the score is a limit."""
    row_numbers: Array
    visit: Array
    """A number that the visit has on every test."""


@dataclass(frozen=True)
class Controls:
    """The controls, with one row a person. Covariates are clamped; a score may be a marker.

    Each score is from the first time that the person took that test. A covariate may be NaN, and
    the person's scores on the tests that adjust for it are then NO_COVARIATE.
    """

    study: Study
    """With the levels and bands that the user left open filled in."""
    covariates: dict[str, Array]
    """At each person's first visit."""
    scores: dict[str, Array]
    weights: Array
    rows: int
    """How many rows the table had."""
    excluded: tuple[Message, ...]
    notes: tuple[Message, ...] = ()
    sat_later: dict[str, dict[str, Array]] = field(default_factory=dict)
    """By test, the covariates when it was first taken, if for anyone that was a later visit."""
    later: dict[str, LaterVisits] = field(default_factory=dict)
    """By test, the retests."""
    items: dict[str, Array] = field(default_factory=dict)
    """By test, the items behind each score, as (controls, items), if the table has them all."""
    ratings: dict[str, Array] = field(default_factory=dict)
    """By test, each rater's score, as (controls, raters), if the study names other raters."""
    censored: dict[str, Array] = field(default_factory=dict)
    """By test, whose score is a limit, such as a time-out: the truth is this score or worse."""
    row_numbers: dict[str, Array] = field(default_factory=dict)
    """By test, the row of the table that each score is from."""

    def __len__(self) -> int:
        return self.weights.size

    def of_test(self, name: str) -> "Controls":
        """Return the controls at their first sitting of a test, with its score and covariates."""
        study = self.study.replace(covariates=self.study.covariates_of(name))
        values = self.sat_later.get(name, self.covariates)
        return replace(
            self,
            study=study,
            covariates={key: values[key] for key in study.covariates},
            scores={name: self.scores[name]},
            censored={name: self.censored[name]} if name in self.censored else {},
            sat_later={},
            later={name: self.later[name]} if name in self.later else {},
            row_numbers={name: self.row_numbers[name]} if name in self.row_numbers else {},
        )

    def take(self, chosen: Array) -> "Controls":
        """Take some of the people, by mask or index, without their later visits."""
        return replace(
            self,
            covariates=take(self.covariates, chosen),
            scores=take(self.scores, chosen),
            censored=take(self.censored, chosen),
            row_numbers=take(self.row_numbers, chosen),
            weights=self.weights[chosen],
            items=take(self.items, chosen),
            ratings=take(self.ratings, chosen),
            sat_later={name: take(values, chosen) for name, values in self.sat_later.items()},
            later={},
        )

    def with_a_score(self, tests: Collection[str]) -> "Controls":
        """Take those who have a score on any of these tests, without their scores."""
        scored = np.any([np.isfinite(self.scores[name]) for name in tests], axis=0)
        reasons = [] if scored.all() else [Message("no_score", count=(~scored).sum())]
        people = replace(self, scores={}, sat_later={}, excluded=(*self.excluded, *reasons))
        return people.take(scored)


def read_controls(data: Data, study: Study) -> Controls:
    """Read a file or frame, and select from it the controls that a study describes."""
    table = long_form(read_table(data, study), study)
    study = require_study_columns(table, study)
    controls = select_controls(table, study)
    return replace(controls, study=without_rare_names(controls.study, table, controls.covariates))


def select_controls(table: DataTable, study: Study) -> Controls:
    """Apply the study's rules to a long-form table, in order."""
    table = held_visits(table, study)
    study = with_age_bands(table, study)
    timeline = Timeline.of(table, study)
    public_study = publishable(study, table, timeline.person)

    selection = Selection(table, timeline, study, public_study)
    selection.require_keep()
    weights = read_weights(table, study, selection.kept)
    selection.require(weights > 0, Message("no_weight"))
    selection.require(~timeline.unnamed, Message("blank_id"))
    first = timeline.first_among(selection.kept)
    selection.require_robust(first)
    visits = selection.kept.copy()
    selection.require(first == np.arange(len(table)), Message("later_visit"))
    selection.refuse_too_few()

    selected = table if visits.all() else table.take(np.flatnonzero(visits))
    study = with_part_codes(selected, with_levels(selected, study))
    table = with_constants(table, study, timeline, visits)
    measurements = checked_measurements(table, study, visits)
    selection.require_complete(measurements.covariates)
    selection.refuse_too_few()

    visits &= selection.kept[first]
    tests = screened_tests(table, study, selection, measurements.scores, visits)
    # Raters belong to this table alone: one that adapts the norms need not have them.
    tests = {name: test.replace(other_raters=None) for name, test in tests.items()}
    covariates, notes = _clamped(study, take(measurements.covariates, selection.kept))
    banded = dict(study.covariates)
    for name, bands in default_bands(study, covariates).items():
        banded[name] = banded[name].replace(bands=bands)
    controls = Controls(
        study=public_study.replace(covariates=banded, tests=tests, parts=study.parts),
        covariates=covariates,
        scores={},
        weights=raked(weights[selection.kept], covariates, study),
        rows=len(table),
        excluded=selection.excluded,
        notes=notes,
        ratings=take(_read_ratings(table, study, measurements, timeline, visits), selection.kept),
    )
    _add_sittings(controls, table, measurements, timeline, visits)
    return controls


def _read_ratings(
    table: DataTable, study: Study, measurements: Measurements, timeline: Timeline, visits: Array
) -> dict[str, Array]:
    """By test, (rows, raters): in each row, that person's first visit that every rater scored.

    The test's own score comes first. Only the rows marked in `visits` count.
    """
    ratings = {}
    for name, test in study.tests.items():
        if test.other_raters:
            others = [_read_rater(table, study, name, rater, visits) for rater in test.other_raters]
            scores = np.column_stack([measurements.scores[name], *others])
            first = timeline.first_among(visits & np.isfinite(scores).all(axis=1))
            ratings[name] = np.where(first[:, None] >= 0, scores[first], np.nan)
    return ratings


def _read_rater(table: DataTable, study: Study, name: str, rater: str, visits: Array) -> Array:
    column = table.require(Message("for_rater", name=name), rater)
    scores, _ = read_score(table, column, study.tests[name])
    if (bad := visits & impossible(study.tests[name], scores)).any():
        cells, remedy = table.cells(column, np.flatnonzero(bad)), expectation(study, name)
        raise DataError("bad_control_cells", cells=cells, remedy=remedy, section="tests", name=name)
    return scores


def _add_sittings(
    controls: Controls, table: DataTable, measured: Measurements, timeline: Timeline, visits: Array
) -> None:
    """Fill in each control's first score on each test, and their retests.

    `visits` marks every row of the controls.
    """
    first = timeline.first_among(visits)
    is_first = first == np.arange(first.size)
    first_visits, control_of_row = np.flatnonzero(is_first), (is_first.cumsum() - 1)[first]
    values, numbers = measured.values, table.row_numbers()
    for name, score in measured.scores.items():
        tested = visits & np.isfinite(score)
        complete = visits & has_covariates(controls.study, name, measured.covariates)
        first_tested = timeline.first_among(tested)
        baseline = first_tested[first_visits]  # -1 for a control who never took the test
        rows = np.where((baseline >= 0) & complete[baseline], baseline, first_visits)
        controls.scores[name] = np.where(complete[rows], score[rows], NO_COVARIATE)
        controls.censored[name] = measured.censored[name][rows]
        controls.row_numbers[name] = numbers[rows]
        if (items := controls.study.tests[name].items) and values.keys() >= set(items):
            controls.items[name] = np.column_stack([values[item][rows] for item in items])
        if np.any(rows != first_visits):
            controls.sat_later[name], _ = _clamped(controls.study, take(measured.covariates, rows))
        if visits.sum() == len(controls):  # nobody came back
            continue

        place = timeline.count_before(tested)
        unclear = timeline.in_doubt(tested) | timeline.has_two_baselines(tested, score)
        is_copy = timeline.first_entries(tested) != np.arange(tested.size)
        retests = tested & (place > 0) & ~unclear & ~is_copy & complete[first_tested]
        if retests.any():
            controls.later[name] = LaterVisits(
                score=score[retests],
                covariates=take(measured.covariates, retests),
                control=control_of_row[retests],
                years=timeline.years_since(first_tested)[retests],
                place=place[retests],
                censored=measured.censored[name][retests],
                row_numbers=numbers[retests],
                visit=timeline.visit[retests],
            )


def _clamped(
    study: Study, covariates: dict[str, Array]
) -> tuple[dict[str, Array], tuple[Message, ...]]:
    clamped = {name: numbers_or_nan(values) for name, values in covariates.items()}
    notes = []
    for name, covariate in study.covariates.items():
        if covariate.clamp:
            values, clamped[name] = clamped[name], np.clip(clamped[name], *covariate.clamp)
            if moved := int((np.abs(clamped[name] - values) > 0).sum()):
                low, high = (f"{end:g}" for end in covariate.clamp)  # JSON has no infinity
                notes.append(
                    Message("clamped_controls", covariate=name, low=low, high=high, count=moved)
                )
    return clamped, tuple(notes)
