"""The wording that a paper's equations share."""

from collections.abc import Iterable, Mapping

import numpy as np

from cognorm.base.arrays import Array
from cognorm.base.schema import EMPTY
from cognorm.evidence.hand_formula import level_term
from cognorm.evidence.values import in_years_and_months
from cognorm.evidence.view import View
from cognorm.methods.regression import Regression
from cognorm.model.surface import Line
from cognorm.study.roles import AGE


def signed(value: float) -> str:
    """Such as " - 0.25", to follow another term."""
    digits = np.format_float_positional(abs(value), trim="-")
    return f" {'-' if value < 0 else '+'} {digits}"


def sum_of_terms(slopes: Iterable[float], terms: Iterable[str]) -> str:
    """Slopes are given to six significant digits."""
    rounded = (float(f"{slope:.6g}") for slope in slopes)
    return "".join(f"{signed(slope)} × {term}" for slope, term in zip(rounded, terms, strict=True))


def terms_of(
    view: View, regression: Regression, labels: Mapping[str, str] = EMPTY
) -> tuple[list[str], Array]:
    """The name of each column of the design, and the mean that was taken from it."""
    names, centres = [], []
    for factor in regression.design.factors:
        label = labels.get(factor.of) or view.sample.study.label(factor.of)
        if isinstance(factor, Line):
            names.append(label)
            centres.append(factor.origin)
        else:
            level = view.sample.levels(factor.of)[int(np.argmax(factor.values))]
            names.append(level_term(label, level))
            centres.append(-min(factor.values))
    return names, np.array(centres)


def how_to_read(view: View, terms: list[str]) -> str:
    """What someone who uses a formula by hand must know."""
    study = view.sample.study
    text = " A bracket is 1 if true, else 0." if any(t.startswith("[") for t in terms) else ""
    if in_years_and_months(study, AGE, view.sample.covariates.get(AGE, np.inf)):
        text += f" Enter {study.label(AGE)} in years: 7;6 is 7.5."
    for name, covariate in study.covariates.items():
        if covariate.clamp:
            ends = zip(("at least", "at most"), covariate.clamp, strict=True)
            limits = " and ".join(f"{words} {end:g}" for words, end in ends if np.isfinite(end))
            text += f" Count {study.label(name)} as {limits}."
    return text
