"""Everything that is shown for one person, from what was typed.

Element-wise, like the scorer: `cognorm patient` runs it on numbers, and the calculators on symbols.
A result is a tree of dicts whose figures mean nothing where `scored` is false.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from cognorm.clinical import scales
from cognorm.clinical.base_rate import low_count
from cognorm.clinical.composite import composite, domains
from cognorm.clinical.coverage import coverage_notes
from cognorm.clinical.whole import battery_of
from cognorm.model.distribution import Standing
from cognorm.model.record import NormRecord
from cognorm.model.retest import Visit
from cognorm.model.scorer import Cell, any_of, assess, assess_cells, is_impossible
from cognorm.model.status import WITH_Z, WITHOUT_Z, Flags
from cognorm.model.uncertainty import ONE_SIDED_95
from cognorm.study.measures import Covariate
from cognorm.study.roles import AGE

Tree = dict[str, Any]
INTERVAL = Covariate(range=(0, 100), label="Years since the first visit")


Entries = Mapping[str, Cell]


def read_person(norms: NormRecord, entries: Entries, cut: Any) -> Tree:
    """A score is low at or below z = `cut`, and high at or above -`cut`."""
    covariates = {name: _check(c, entries[name]) for name, c in norms.study.covariates.items()}
    details = {name: entries[name] for name in covariates}
    tests = {name: _read_test(norms, name, entries[name], details, cut) for name in norms.tests}
    taken = {name: test["scored"] for name, test in tests.items()}
    reading: Tree = {
        "covariates": covariates,
        "tests": tests,
        "domains": {},
        "taken": sum(taken.values()),
        "lows": sum(test["low"] for test in tests.values()),
        "highs": sum(test["high"] for test in tests.values()),
        "coverage": _coverage(norms, entries),
    }
    if battery := battery_of(norms):
        z = {name: test["z"] for name, test in tests.items()}
        for domain, names in domains(norms.study, tests).items():
            if domain and len(names) > 1:
                value, exists = composite(battery, z, {name: taken[name] for name in names})
                scored = exists & (sum(taken[name] for name in names) > 1)
                standing = Standing(value, 100 * special.ndtr(value))
                reading["domains"][domain] = _figures(standing, scored, cut)
        reading["has_base_rate"] = np.logical_not(battery.lacks_a_pair(taken))
        for name, test in tests.items():
            test["simulated_lows"] = low_count(battery.members[name], cut)
    return reading


def read_second_visit(
    norms: NormRecord, first: Tree, entries: Entries, later: Entries, years: Cell, cut: Any
) -> Tree:
    """The change in each test of `later`, for the same person when older by `years`.

    A change is flagged where under 5% of stable people change as much in that direction.
    """
    details = {name: entries[name] for name in norms.study.covariates}
    if age := norms.study.numeric_age:
        older = entries[AGE].value + years.value * age.units_a_year
        details[AGE] = entries[AGE]._replace(value=older)
    interval = _check(INTERVAL, years)
    interval_cell = years._replace(unreadable=interval["impossible"])
    tests = {}
    for name in later:
        retest, before = norms.tests[name].retest, first["tests"][name]
        assert retest
        timed = {"": interval_cell} if age or retest.needs_interval() else {}
        after = _read_test(norms, name, later[name], details | timed, cut)
        visits = Visit(entries[name].value, before["z"]), Visit(later[name].value, after["z"])
        change = retest.change(*visits, years.value, 1.0, norms.study.tests[name].sign)
        flags = {word: applies & after["scored"] for word, applies in change.flags.items()}
        flags["first_visit"] = after["scored"] & np.logical_not(before["scored"])
        flags = {
            w: flags.get(w, False) | after["flags"].get(w, False) for w in flags | after["flags"]
        }
        shown = _with_status(Standing(change.z, change.percentile), flags, -ONE_SIDED_95)
        tests[name] = {"later": after, "change": shown}
    return {"interval": interval, "tests": tests}


def _check(covariate: Covariate, cell: Cell) -> Flags:
    """Whether a field is `blank`, holds a missing `code`, or is `impossible`."""
    has_number = np.logical_not(cell.blank | cell.coded)
    out_of_range = np.False_ if covariate.levels else is_impossible(covariate, cell.value)
    impossible = cell.unreadable | (out_of_range & has_number)
    return {"blank": cell.blank, "code": cell.coded, "impossible": impossible}


def _coverage(norms: NormRecord, entries: Entries) -> Tree:
    """Which of `coverage_notes` to show, by position. Tests that were not given need none."""
    covariates = {name: entries[name].value for name in norms.study.covariates}
    unknown = {name: any_of(entries[name][1:]) for name in covariates}
    shown = {}
    for position, note in enumerate(coverage_notes(norms, covariates)):
        given = any_of(np.logical_not(entries[test].blank) for test in note.tests)
        matters = given if len(note.tests) < len(norms.tests) else np.True_
        known = np.logical_not(any_of(unknown[name] for name in note.covariates))
        shown[str(position)] = note.applies & matters & known
    return shown


def _read_test(norms: NormRecord, name: str, score: Cell, details: Entries, cut: Any) -> Tree:
    study, fitted, test = norms.study, norms.tests[name], norms.study.tests[name]
    standing, flags = assess_cells(study, name, fitted, score, details)
    covariates = {key: details[key].value for key in study.covariates}
    ceiling = False
    if np.isfinite(best := test.oriented_range[1] * test.sign):
        ceiling = scales.has_marked_ceiling(
            assess(study, name, fitted, np.float64(best), covariates).standing.percentile
        )
    return _with_status(standing, flags, cut, ceiling)


def _with_status(standing: Standing, flags: Flags, cut: Any, ceiling: Any = False) -> Tree:
    reasons = {word: flags[word] for word in WITHOUT_Z if word in flags}
    scored = np.logical_not(any_of(reasons.values()))
    remarks = {word: flags[word] & scored for word in WITH_Z if word in flags}
    return _figures(standing, scored, cut, ceiling) | {"flags": remarks | reasons}


def _figures(standing: Standing, scored: Any, cut: Any, ceiling: Any = False) -> Tree:
    """Percentiles and scales are whole, as they are printed."""
    z, percentile = standing.z, standing.percentile
    figures = {
        "scored": scored,
        "z": z,
        "percentile": scales.whole_percentile(percentile),
        "t": np.floor(scales.on_scale(z, "t") + 0.5),
        "scaled": np.floor(scales.on_scale(z, "scaled") + 0.5),
        "band": scales.aacn_band(percentile, ceiling),
        "low": scored & (z <= cut),
        "high": scored & (z >= -cut),
    }
    if standing.z_low is not None:
        low, high = (100 * special.ndtr(limit) for limit in (standing.z_low, standing.z_high))
        figures |= {
            "z_low": standing.z_low,
            "z_high": standing.z_high,
            "percentile_low": scales.whole_percentile(np.minimum(low, percentile)),
            "percentile_high": scales.whole_percentile(np.maximum(high, percentile)),
        }
    return figures
