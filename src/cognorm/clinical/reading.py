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
from cognorm.clinical.true_score import true_score
from cognorm.clinical.whole import battery_of, is_low, worse_overall_p
from cognorm.model.battery import Battery
from cognorm.model.derived import derive, without_float_error
from cognorm.model.distribution import Standing
from cognorm.model.record import NormRecord
from cognorm.model.scorer import Cell, any_of, assess, assess_cells, is_impossible
from cognorm.model.status import Flags, apply_precedence
from cognorm.study.measures import Covariate, Score
from cognorm.study.roles import AGE

Entries = Mapping[str, Cell]
"""What was typed for each covariate, test and part, and for the dates."""
Figures = dict[str, Any]
"""One result's flags, and the figures that its norms give. Those mean nothing unless `scored`."""
Reading = dict[str, Any]
"""The `Figures` of each test and domain, the state of each covariate's field, and the counts."""


def completed(norms: NormRecord, typed: Entries, years: Cell | None = None) -> Entries:
    """The entries, with age from the dates and `years` on, and derived scores from their parts."""
    entries = dict(typed)
    for name, test in norms.study.scores_as_covariates.items():
        score = typed[test]
        entries[name] = Cell(score.value, score.blank, score.coded | score.unable, score.unreadable)
    if age := norms.study.numeric_age:
        entries[AGE], _, _ = age_from_dates(age, typed[AGE], typed[BORN], typed[TESTED])
        if years is not None:
            entries[AGE] = _older(age, entries[AGE], years)
    return derive(norms.study, entries, norms.suspect_codes)


def _older(age: Covariate, first: Cell, years: Cell) -> Cell:
    later = without_float_error(first.value + years.value * age.units_a_year)
    return first._replace(
        value=np.where(years.value == 0, first.value, later),
        blank=first.blank | years.blank,
        unreadable=first.unreadable | years.unreadable,
    )


def read_person(norms: NormRecord, typed: Entries, cut: Any, years: Cell | None = None) -> Reading:
    """A score is low at or below z = `cut`, and high at or above -`cut`."""
    study, entries = norms.study, completed(norms, typed, years)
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
    with_z = {name: test for name, test in tests.items() if "z" in test}
    others = [test for test in tests.values() if "z" not in test and "low" in test]
    reading: Reading = {
        "covariates": covariates,
        "tests": tests,
        "parts": parts,
        "domains": {},
        "unable": sum(test["unable"] for test in tests.values()),
        "refused": sum(map(_is_refused, tests.values())),
        "taken": sum(test["scored"] for test in with_z.values()),
        "lows": sum(test["low"] for test in with_z.values()),
        "highs": sum(test["high"] for test in with_z.values()),
        "taken_without_z": sum(test["scored"] for test in others),
        "lows_without_z": sum(test["low"] for test in others),
        "coverage": _coverage(norms, entries),
    }
    if age := study.numeric_age:
        _, dated, wrong = age_from_dates(age, typed[AGE], typed[BORN], typed[TESTED])
        reading["dates"] = {"used": dated, "wrong": wrong, "age": entries[AGE].value}
    if battery := battery_of(norms):
        for domain, names in domains(study, with_z).items():
            if domain and len(names) > 1:
                reading["domains"][domain] = _composite(battery, {n: tests[n] for n in names}, cut)
        z, taken = _each(with_z, "z"), _each(with_z, "scored")
        p, exists = worse_overall_p(battery, z, taken, reading["unable"] > 0)
        reading["overall"] = {"p": p, "known": exists & (reading["refused"] == 0)}
        reading["has_base_rate"] = np.logical_not(battery.lacks_a_pair(taken))
        for name, test in with_z.items():
            test["simulated_lows"] = low_count(battery.members[name], cut)
    return reading


def _composite(battery: Battery, tests: Mapping[str, Figures], cut: Any) -> Figures:
    """There is none while a score is refused, as the rest could tell another story."""
    taken = _each(tests, "scored")
    z, exists = composite(battery, _each(tests, "z"), taken, _each(tests, "unable"))
    count, refused = sum(taken.values()), any_of(map(_is_refused, tests.values()))
    scored = exists & (count > 1) & np.logical_not(refused)
    figures = figures_of(Standing(z, 100 * special.ndtr(z)), scored, cut)
    return figures | {"taken": count, "tests": len(tests)}


def _each(tests: Mapping[str, Figures], key: str) -> dict[str, Any]:
    return {name: test[key] for name, test in tests.items()}


def _is_refused(test: Figures) -> Any:
    return test["flags"]["invalid_score"] | test["flags"]["inconsistent"]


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


def _read_test(norms: NormRecord, name: str, score: Cell, details: Entries, cut: Any) -> Figures:
    study, fitted, test = norms.study, norms.tests[name], norms.study.tests[name]
    needed = {key: details[key] for key in fitted.support.covariates}
    standing, flags, own = assess_cells(study, name, fitted, score, needed)
    scored, reported = apply_precedence(flags)
    if not fitted.has_z:
        return {"scored": scored, "flags": reported, **own, **_flags_without_z(own, scored, cut)}
    covariates = {key: cell.value for key, cell in needed.items()}
    ceiling = False
    if np.isfinite(best := test.oriented_range[1] * test.sign):
        ceiling = scales.has_marked_ceiling(
            assess(study, name, fitted, np.float64(best), covariates).standing.percentile
        )
    figures = figures_of(standing, scored, cut, ceiling)
    if test.reliability is not None:
        width = figures["z_high"] - figures["z_low"] if "z_low" in figures else 0.0
        _, low, high = true_score(standing.z, test.reliability, width)
        figures |= {"true_z_low": low, "true_z_high": high}
    unshown = {"percentile", "t", "scaled"}.difference(scales.shown_figures(fitted))
    if "percentile" in unshown:
        unshown |= {"percentile_low", "percentile_high"}
    shown = {key: figure for key, figure in figures.items() if key not in unshown}
    return {**shown, **own, "flags": reported}


def _flags_without_z(own: Mapping[str, Any], scored: Any, cut: Any) -> Figures:
    """The paper's own rule, or else whether the whole band of percentiles is past the cut-off."""
    if "abnormal" in own:
        return {"low": scored & (own["abnormal"] > 0), "high": np.False_}
    if "es" in own:
        return {"low": scored & (own["es"] == 0), "high": np.False_}
    if "percentile_min" not in own:
        return {}
    tail = 100 * special.ndtr(cut)
    return {
        "low": scored & is_low(own["percentile_max"], tail),
        "high": scored & is_low(100 - own["percentile_min"], tail),
    }


def figures_of(standing: Standing, scored: Any, cut: Any, ceiling: Any = False) -> Figures:
    z, percentile = standing.z, standing.percentile
    figures = {
        "scored": scored,
        "z": z,
        "cut": cut,
        "percentile": percentile,
        "t": scales.on_scale(z, "t"),
        "scaled": scales.on_scale(z, "scaled"),
        "band": scales.aacn_band(percentile, ceiling),
        "low": scored & is_low(z, cut),
        "high": scored & is_low(-z, cut),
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
