"""Everything that is shown for one person, from what was typed.

Element-wise, like the scorer: `cognorm patient` runs it on numbers, and the calculators on symbols.
A result is a tree of dicts whose figures mean nothing where `scored` is false.
"""

import operator
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cognorm.clinical import scales
from cognorm.clinical.base_rate import low_count
from cognorm.clinical.composite import composite, domains
from cognorm.clinical.whole import battery_of
from cognorm.norms.distribution import Standing
from cognorm.norms.norms import Norms
from cognorm.norms.retest import Visit
from cognorm.norms.scorer import assess
from cognorm.norms.status import WITH_Z, WITHOUT_Z, Flags
from cognorm.norms.uncertainty import Z_95
from cognorm.study import Covariate, Measure

Tree = dict[str, Any]
INTERVAL = Covariate(range=(0, 100), label="Years since the first visit")


class Entry(NamedTuple):
    """A field. `value` is any finite number where it is blank, or holds no number."""

    value: Any
    blank: Any
    unreadable: Any


Entries = Mapping[str, Entry]


def read_person(norms: Norms, entries: Entries, cut: Any) -> Tree:
    """A score is low at or below z = `cut`, and high at or above -`cut`."""
    covariates = {name: _check(c, entries[name]) for name, c in norms.study.covariates.items()}
    tests = {name: _read_test(norms, name, entries, covariates, cut) for name in norms.tests}
    taken = {name: test["scored"] for name, test in tests.items()}
    reading = {
        "covariates": covariates,
        "tests": tests,
        "domains": {},
        "taken": sum(taken.values()),
        "lows": sum(test["low"] for test in tests.values()),
        "highs": sum(test["high"] for test in tests.values()),
        "uncovered": reduce(operator.and_, (test["uncovered"] for test in tests.values())),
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
    norms: Norms, first: Tree, entries: Entries, later: Entries, years: Entry, cut: Any
) -> Tree:
    """The change in each test of `later`, for the same person when older by `years`.

    A change is flagged where under 5% of stable people change as much in that direction.
    """
    interval, covariates = _check(INTERVAL, years), dict(first["covariates"])
    now = {**entries, **later}
    if "age" in covariates:
        now["age"] = entries["age"]._replace(value=entries["age"].value + years.value)
    tests = {}
    for name in later:
        retest, before = norms.tests[name].retest, first["tests"][name]
        assert retest
        timed = {"": interval} if "age" in covariates or retest.needs_interval() else {}
        after = _read_test(norms, name, now, covariates | timed, cut)
        visits = Visit(entries[name].value, before["z"]), Visit(now[name].value, after["z"])
        change = retest.change(*visits, years.value, 1.0, norms.study.tests[name].sign)
        flags = {word: applies & after["scored"] for word, applies in change.flags.items()}
        flags["first_visit"] = after["scored"] & np.logical_not(before["scored"])
        flags = {
            w: flags.get(w, False) | after["flags"].get(w, False) for w in flags | after["flags"]
        }
        shown = _with_status(Standing(change.z, change.percentile), flags, -Z_95)
        tests[name] = {"later": after, "change": shown}
    return {"interval": interval, "tests": tests}


def _check(measure: Measure, entry: Entry) -> Flags:
    """Whether a field is `blank`, holds a missing `code`, or is `impossible`."""
    typed = np.logical_not(entry.blank | entry.unreadable)
    if getattr(measure, "levels", None):
        return {"blank": entry.blank, "code": np.False_, "impossible": entry.unreadable}
    code = typed & _any(entry.value == number for number in numeric_codes(measure))
    low, high = measure.range  # type: ignore[attr-defined]
    outside = typed & ((entry.value < low) | (entry.value > high)) & np.logical_not(code)
    return {"blank": entry.blank, "code": code, "impossible": entry.unreadable | outside}


def numeric_codes(measure: Measure) -> list[float]:
    codes = []
    for code in measure.missing:
        try:
            codes.append(float(code))
        except ValueError:  # a code in words is refused like any other text
            continue
    return [code for code in codes if np.isfinite(code)]


def _read_test(
    norms: Norms, name: str, entries: Entries, covariates: Mapping[str, Flags], cut: Any
) -> Tree:
    study, fitted, test = norms.study, norms.tests[name], norms.study.tests[name]
    people = {key: entries[key].value for key in study.covariates}
    standing, flags = assess(study, name, fitted, entries[name].value, people)
    field = _check(test, entries[name])
    missing = _any(own["blank"] | own["code"] for own in covariates.values())
    impossible = _any(own["impossible"] for own in covariates.values())
    usable = np.logical_not(field["blank"] | field["code"])
    flags |= {
        "missing": field["blank"],
        "special_code": field["code"],
        "invalid_score": field["impossible"] | (flags["invalid_score"] & usable),
        "missing_covariate": missing,
        "invalid_covariate": impossible | (flags["invalid_covariate"] & np.logical_not(missing)),
        "outside_norms": flags["outside_norms"] & np.logical_not(missing | impossible),
    }
    ceiling = False
    if np.isfinite(best := test.turned_range[1] * test.sign):
        ceiling = scales.has_marked_ceiling(
            assess(study, name, fitted, np.float64(best), people).standing.percentile
        )
    return _with_status(standing, flags, cut, ceiling) | {"uncovered": flags["outside_norms"]}


def _with_status(standing: Standing, flags: Flags, cut: Any, ceiling: Any = False) -> Tree:
    reasons = {word: flags[word] for word in WITHOUT_Z if word in flags}
    scored = np.logical_not(_any(reasons.values()))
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


def _any(conditions: Iterable[Any]) -> Any:
    return reduce(operator.or_, conditions, np.False_)
