"""One patient's visits, read in order and set side by side."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cognorm.base.errors import DataError
from cognorm.base.message import Message
from cognorm.clinical.criteria.rule import Rule
from cognorm.clinical.reading import completed
from cognorm.clinical.typed import read_entries, read_later_entries
from cognorm.clinical.visits import Baseline, read_visit
from cognorm.model.cuts import LOW_SCORE
from cognorm.model.record import NormRecord
from cognorm.model.scorer import Cell
from cognorm.publish import results, wording
from cognorm.publish.documents.table import Table
from cognorm.publish.patient import Patient, Row
from cognorm.publish.text import written
from cognorm.publish.wording import say
from cognorm.study.roles import AGE


class PatientVisit(NamedTuple):
    years: float
    """Since the first visit."""
    patient: Patient


def read_visits(
    norms: NormRecord,
    typed: Sequence[Mapping[str, str]],
    cut: float = LOW_SCORE.z,
    pairs: Collection[Sequence[str]] = (),
    rules: Sequence[Rule] = (),
) -> list[PatientVisit]:
    """A later visit gives its time and its scores, and keeps the first one's other details."""
    study = norms.study
    visits: list[PatientVisit] = []
    first, first_shown = read_entries(study, typed[0])
    details = {name: text for name, text in first_shown.items() if name in study.covariates}
    baselines = {name: Baseline() for name, fitted in norms.tests.items() if fitted.retest}
    given, shown, years = first, first_shown, Cell.of(np.float64(0))
    for number, words in enumerate(typed, 1):
        previous = float(years.value)
        try:
            if number > 1:
                given, shown, years = read_later_entries(study, first, words)
                shown = details | shown
            with np.errstate(all="ignore"):  # blank fields flow through, and are not shown
                entries = completed(norms, given, years)
                reading = read_visit(norms, given, cut, years, previous, baselines)
            if not reading["interval"]["known"]:
                raise DataError("visits_bad_time")
            if years.value and study.numeric_age and entries[AGE].has_number:
                shown[AGE] = written(results.to_two_decimals(entries[AGE].value))
            patient = Patient.of(
                norms, entries, reading, shown, cut, pairs, rules, tests_in_turn(visits)
            )
        except DataError as error:
            if number == 1:
                raise
            problems = (Message("visits_problem", number=number, problem=m) for m in error.messages)
            raise DataError(*problems) from error
        baselines = {name: Baseline(**reading["tests"][name]["baseline"]) for name in baselines}
        visits.append(PatientVisit(float(years.value), patient))
    return visits


def tests_in_turn(visits: Sequence[PatientVisit]) -> list[str]:
    """The tests that were given, in the order in which the visits' tables first show them."""
    return list(dict.fromkeys(name for visit in visits for name in visit.patient.tests))


def tests_of(visits: Sequence[PatientVisit]) -> dict[str, list[Row | None]]:
    """For each test that was ever given, its row at each visit."""
    rows = [{row.name: row for row in visit.patient.rows} for visit in visits]
    return {name: [each.get(name) for each in rows] for name in tests_in_turn(visits)}


def side_by_side(visits: Sequence[PatientVisit]) -> Table:
    """Each test takes a line for its scores, one for its results and one for any change."""
    norms, tests = visits[0].patient.norms, tests_of(visits)
    numbers = (say("visits_number", number=number) for number in range(1, len(visits) + 1))
    years = (written(results.to_two_decimals(visit.years)) for visit in visits)
    grid = [[say("heading_test"), "", *numbers], [say("field_years"), "", *years]]
    for name, rows in tests.items():
        raw = (row.cells["raw"] if row else "" for row in rows)
        grid.append([wording.heading(norms.study, name), say("heading_raw"), *raw])
        cells = [results.visit_cells(row.figures, results.TERMINAL) if row else {} for row in rows]
        for key, kind in {"result": "visits_result", "change": "visits_change"}.items():
            if any(line := [written(cell.get(key, "")) for cell in cells]):
                grid.append(["", say(kind), *line])
    return Table.of_rows("", grid, wording.about_change(norms, tests))
