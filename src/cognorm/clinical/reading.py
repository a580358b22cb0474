"""Everything that is shown for one person, from what was typed.

Element-wise, like the scorer: `cognorm patient` runs it on numbers, and the calculators on symbols.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from cognorm.clinical import scales
from cognorm.clinical.base_rate import low_count
from cognorm.clinical.composite import composite, domains
from cognorm.clinical.coverage import coverage_notes
from cognorm.clinical.dated import BORN, TESTED, age_from_dates
from cognorm.clinical.whole import battery_of
from cognorm.model.cuts import FIFTH_PERCENTILE
from cognorm.model.derived import derive
from cognorm.model.distribution import Standing
from cognorm.model.record import NormRecord
from cognorm.model.retest import Visit
from cognorm.model.scorer import Cell, any_of, assess, assess_cells, is_impossible, place
from cognorm.model.status import Flags, apply_precedence
from cognorm.study.measures import Covariate, Score
from cognorm.study.roles import AGE

Entries = Mapping[str, Cell]
"""What was typed for each covariate, test and part, and for the dates."""
Figures = dict[str, Any]
"""One result's z, percentile, scales and flags. Its numbers mean nothing unless it is `scored`."""
Reading = dict[str, Any]
"""The `Figures` of each test and domain, the state of each covariate's field, and the counts."""

INTERVAL = Covariate(range=(0, 100))
"""The years between two visits."""


def completed(norms: NormRecord, typed: Entries) -> Entries:
    """The entries, with age from the dates and derived scores from their parts."""
    entries = dict(typed)
    if age := norms.study.numeric_age:
        entries[AGE], _, _ = age_from_dates(age, typed[AGE], typed[BORN], typed[TESTED])
    return derive(norms.study, entries, norms.suspect_codes)


def read_person(norms: NormRecord, typed: Entries, cut: Any) -> Reading:
    """A score is low at or below z = `cut`, and high at or above -`cut`."""
    study, entries = norms.study, completed(norms, typed)
    covariates = {name: _field_state(c, entries[name]) for name, c in study.covariates.items()}
    for name, state in covariates.items():
        users = (test for test in norms.tests if name in study.covariates_to_score(test))
        state["needed"] = any_of(np.logical_not(entries[test].blank) for test in users)
    details = {name: entries[name] for name in covariates}
    tests = {name: _read_test(norms, name, entries[name], details, cut) for name in norms.tests}
    parts: dict[str, Figures] = {
        name: _field_state(part, typed[name]) | {"inconsistent": entries[name].inconsistent}
        for name, part in study.parts.items()
    }
    for name, figures in (tests | parts).items():
        figures["raw"] = entries[name].value
        figures["computed"] = typed[name].blank & entries[name].has_number
        figures["unable"] = entries[name].unable
    unable = {name: entries[name].unable for name in tests}
    taken = {name: test["scored"] for name, test in tests.items()}
    reading: Reading = {
        "covariates": covariates,
        "tests": tests,
        "parts": parts,
        "domains": {},
        "unable": sum(unable.values()),
        "taken": sum(taken.values()),
        "lows": sum(test["low"] for test in tests.values()),
        "highs": sum(test["high"] for test in tests.values()),
        "coverage": _coverage(norms, entries),
    }
    if age := study.numeric_age:
        _, dated, wrong = age_from_dates(age, typed[AGE], typed[BORN], typed[TESTED])
        reading["dates"] = {"used": dated, "wrong": wrong, "age": entries[AGE].value}
    if battery := battery_of(norms):
        z = {name: test["z"] for name, test in tests.items()}
        for domain, names in domains(norms.study, tests).items():
            if domain and len(names) > 1:
                value, exists = composite(battery, z, {name: taken[name] for name in names}, unable)
                scored = exists & (sum(taken[name] for name in names) > 1)
                standing = Standing(value, 100 * special.ndtr(value))
                reading["domains"][domain] = _figures(standing, scored, cut)
        reading["has_base_rate"] = np.logical_not(battery.lacks_a_pair(taken))
        for name, test in tests.items():
            test["simulated_lows"] = low_count(battery.members[name], cut)
    return reading


def read_second_visit(
    norms: NormRecord, first: Reading, typed: Entries, later: Entries, years: Cell, cut: Any
) -> Reading:
    """The change in each test of `later`, for the same person when older by `years`.

    A change is flagged where under 5% of stable people change as much in that direction.
    """
    entries = completed(norms, typed)
    details = {name: entries[name] for name in norms.study.covariates}
    if age := norms.study.numeric_age:
        older = entries[AGE].value + years.value * age.units_a_year
        details[AGE] = entries[AGE]._replace(value=older)
    interval = _field_state(INTERVAL, years)
    interval_cell = years._replace(unreadable=interval["impossible"])
    tests = {}
    for name in later:
        retest, before = norms.tests[name].retest, first["tests"][name]
        assert retest
        # Where the interval matters, a blank or impossible one counts as a covariate would.
        ages = age and AGE in norms.tests[name].support.covariates
        timed = {"": interval_cell} if ages or retest.needs_interval() else {}
        after = _read_test(norms, name, later[name], details, cut, timed)
        at_first = {key: entries[key].value for key in norms.study.covariates}
        placed = place(norms.study, norms.tests[name], at_first).covariates
        baseline = Visit(entries[name].value, before["z"], placed)
        visits = baseline, Visit(later[name].value, after["z"])
        change = retest.change(*visits, years.value, 1.0, norms.study.tests[name].sign)
        flags = {word: applies & after["scored"] for word, applies in change.flags.items()}
        flags["first_visit"] = after["scored"] & np.logical_not(before["scored"])
        for word, applies in after["flags"].items():
            flags[word] = flags.get(word, False) | applies
        shown = _with_status(Standing(change.z, change.percentile), flags, FIFTH_PERCENTILE.z)
        tests[name] = {"later": after, "change": shown}
    return {"interval": interval, "tests": tests}


def _field_state(measure: Covariate | Score, cell: Cell) -> Flags:
    """Whether a field is `blank`, holds a missing `code`, or is `impossible`."""
    has_levels = isinstance(measure, Covariate) and measure.levels
    out_of_range = np.False_ if has_levels else is_impossible(measure, cell.value)
    impossible = cell.unreadable | (out_of_range & cell.has_number)
    return {"blank": cell.blank, "code": cell.coded, "impossible": impossible}


def _coverage(norms: NormRecord, entries: Entries) -> list[Any]:
    """Whether to show each of `coverage_notes`. Tests that were not given need none."""
    covariates = {name: entries[name].value for name in norms.study.covariates}
    unknown = {name: cell.blank | cell.coded | cell.unreadable for name, cell in entries.items()}
    shown = []
    for note in coverage_notes(norms, covariates):
        given = any_of(np.logical_not(entries[test].blank) for test in note.tests)
        matters = given if len(note.tests) < len(norms.tests) else np.True_
        known = np.logical_not(any_of(unknown[name] for name in note.covariates))
        shown.append(note.applies & matters & known)
    return shown


def _read_test(
    norms: NormRecord,
    name: str,
    score: Cell,
    details: Entries,
    cut: Any,
    also_needed: Entries | None = None,
) -> Figures:
    study, fitted, test = norms.study, norms.tests[name], norms.study.tests[name]
    needed = {key: details[key] for key in fitted.support.covariates}
    standing, flags, _ = assess_cells(study, name, fitted, score, {**needed, **(also_needed or {})})
    covariates = {key: cell.value for key, cell in needed.items()}
    ceiling = False
    if np.isfinite(best := test.oriented_range[1] * test.sign):
        ceiling = scales.has_marked_ceiling(
            assess(study, name, fitted, np.float64(best), covariates).standing.percentile
        )
    return _with_status(standing, flags, cut, ceiling)


def _with_status(standing: Standing, flags: Flags, cut: Any, ceiling: Any = False) -> Figures:
    scored, reported = apply_precedence(flags)
    return _figures(standing, scored, cut, ceiling) | {"flags": reported}


def _figures(standing: Standing, scored: Any, cut: Any, ceiling: Any = False) -> Figures:
    z, percentile = standing.z, standing.percentile
    figures = {
        "scored": scored,
        "z": z,
        "percentile": percentile,
        "t": scales.on_scale(z, "t"),
        "scaled": scales.on_scale(z, "scaled"),
        "band": scales.aacn_band(percentile, ceiling),
        "low": scored & (z <= cut),
        "high": scored & (z >= -cut),
    }
    if standing.z_low is not None:
        low, high = (100 * special.ndtr(limit) for limit in (standing.z_low, standing.z_high))
        figures |= {
            "z_low": standing.z_low,
            "z_high": standing.z_high,
            "percentile_low": np.minimum(low, percentile),
            "percentile_high": np.maximum(high, percentile),
        }
    return figures
