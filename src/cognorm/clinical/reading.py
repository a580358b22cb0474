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
from cognorm.clinical.counts import count_scores
from cognorm.clinical.coverage import coverage_notes
from cognorm.clinical.dated import BORN, TESTED, age_from_dates
from cognorm.clinical.overlap import Overlap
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
    needs = {test: study.covariates_to_score(test) for test in norms.tests}
    for name, state in covariates.items():
        users = (test for test in norms.tests if name in needs[test])
        state["needed"] = any_of(np.logical_not(entries[test].blank) for test in users)
    tests = {name: _read_test(norms, name, entries, cut) for name in norms.tests}
    parts: dict[str, Figures] = {
        name: _field_state(part, typed[name]) | {"inconsistent": entries[name].inconsistent}
        for name, part in study.parts.items()
    }
    for name, figures in (tests | parts).items():
        figures["raw"] = entries[name].value
        figures["computed"] = typed[name].blank & entries[name].has_number
        figures["unable"] = entries[name].unable
    reading: Reading = {
        "covariates": covariates,
        "tests": tests,
        "parts": parts,
        "coverage": _coverage(norms, entries),
        **_read_together(norms, tests, cut),
    }
    if age := study.numeric_age:
        _, dated, wrong = age_from_dates(age, typed[AGE], typed[BORN], typed[TESTED])
        reading["dates"] = {"used": dated, "wrong": wrong, "age": entries[AGE].value}
    return reading


def _read_together(norms: NormRecord, tests: Mapping[str, Figures], cut: Any) -> Reading:
    """The counts and, where the norms know how their tests correlate, what follows from that."""
    overlap = Overlap.of(norms)
    with_z = {name: test for name, test in tests.items() if "z" in test}
    without_z = {name: test for name, test in tests.items() if "z" not in test and "low" in test}
    reading = count_scores(overlap, with_z, without_z, _each(tests, "unable"))
    reading |= {"refused": sum(map(_is_refused, tests.values())), "domains": {}}
    if not (battery := battery_of(norms)):
        return reading
    for domain, names in domains(norms.study, with_z).items():
        if domain and len(names) > 1:
            in_domain = {name: tests[name] for name in names}
            reading["domains"][domain] = _composite(battery, overlap, in_domain, cut)
    counted = reading["counted"]
    p, exists = worse_overall_p(battery, _each(with_z, "z"), counted, reading["unable"] > 0)
    return reading | {
        "overall": {"p": p, "known": exists & (reading["refused"] == 0)},
        "has_base_rate": np.logical_not(battery.lacks_a_pair(counted)),
        "simulated_lows": {name: low_count(battery.members[name], cut) for name in with_z},
    }


def _composite(
    battery: Battery, overlap: Overlap, tests: Mapping[str, Figures], cut: Any
) -> Figures:
    """There is none if a score is refused or could not be had, as the rest could mislead."""
    taken = _each(tests, "scored")
    counted = overlap.counted(taken)
    z, exists = composite(battery, _each(tests, "z"), counted)
    lacks_one = any_of(_is_refused(test) | test["unable"] for test in tests.values())
    scored = exists & (sum(counted.values()) > 1) & np.logical_not(lacks_one)
    figures = figures_of(Standing(z, 100 * special.ndtr(z)), scored, cut)
    return figures | {"taken": sum(taken.values()), "tests": len(tests)}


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


def _read_test(norms: NormRecord, name: str, entries: Entries, cut: Any) -> Figures:
    study, fitted, test = norms.study, norms.tests[name], norms.study.tests[name]
    details = {key: entries[key] for key in fitted.support.covariates}
    standing, flags, papers = assess_cells(study, name, fitted, entries[name], details)
    scored, reported = apply_precedence(flags)
    if not fitted.has_z:
        verdict = _flags_without_z(papers, scored, cut)
        return {"scored": scored, "flags": reported, **papers, **verdict}
    has_ceiling = False
    if np.isfinite(best := np.float64(test.oriented_range[1] * test.sign)):
        covariates = {key: cell.value for key, cell in details.items()}
        at_best = assess(study, name, fitted, best, covariates).standing
        has_ceiling = scales.has_marked_ceiling(at_best.percentile)
    figures = figures_of(standing, scored, cut, has_ceiling)
    if test.reliability is not None:
        width = figures["z_high"] - figures["z_low"] if "z_low" in figures else 0.0
        _, low, high = true_score(standing.z, test.reliability, width)
        figures |= {"true_z_low": low, "true_z_high": high}
    if (scale := fitted.conversion and fitted.conversion.scale) and scale.limits:
        unlimited = scale.replace(limits=None)(standing.z)
        figures["past_limit"] = {scale.name: unlimited - papers[scale.name]}
    unshown = {"percentile", "t", "scaled"}.difference(scales.shown_figures(fitted))
    if "percentile" in unshown:
        unshown |= {"percentile_low", "percentile_high"}
    shown = {key: figure for key, figure in figures.items() if key not in unshown}
    return {**shown, **papers, "flags": reported}


def _flags_without_z(figures: Mapping[str, Any], scored: Any, cut: Any) -> Figures:
    """The paper's own rule, or else whether the whole band of percentiles is past the cut-off."""
    if "abnormal" in figures:
        return {"low": scored & (figures["abnormal"] > 0), "high": np.False_}
    if "es" in figures:
        return {"low": scored & (figures["es"] == 0), "high": np.False_}
    if "percentile_min" not in figures:
        return {}
    tail = 100 * special.ndtr(cut)
    return {
        "low": scored & is_low(figures["percentile_max"], tail),
        "high": scored & is_low(100 - figures["percentile_min"], tail),
    }


def figures_of(standing: Standing, scored: Any, cut: Any, ceiling: Any = False) -> Figures:
    z, percentile = standing.z, standing.percentile
    figures = {
        "scored": scored,
        "z": z,
        "cut": cut,
        "percentile": percentile,
        "t": scales.restated(z, "t"),
        "scaled": scales.restated(z, "scaled"),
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
