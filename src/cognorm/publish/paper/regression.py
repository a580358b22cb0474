"""The table of a linear regression, and the wording of its formula."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from cognorm.base.arrays import Array, decimals_for
from cognorm.base.schema import EMPTY
from cognorm.evidence.groups import title
from cognorm.evidence.view import View
from cognorm.methods.regression import Regression
from cognorm.methods.rounding import rounded_inverse, rounded_regression
from cognorm.model.surface import Line
from cognorm.pipeline.samples import sample_for
from cognorm.publish.documents.table import Column, Table
from cognorm.publish.paper.columns import cells_of


def coefficient_table(view: View) -> Table:
    """It has a formula for z only if the norms are this regression."""
    sample = sample_for(view.sample.everyone, view.sample.name).sample
    regression = rounded_regression(Regression.of(sample), sample)
    terms, centres = terms_of(view, regression)
    # The design's columns are centred; a paper's intercept is the value at zero.
    uncentre = np.eye(centres.size + 1)
    uncentre[0, 1:] = -centres
    estimates = view.sample.test.sign * uncentre @ regression.coefficients
    inverse = np.pad(rounded_inverse(regression.design, sample), (1, 0))
    inverse[0, 0] = 1 / round(sample.n)
    errors = regression.sd * np.sqrt(np.diag(uncentre @ inverse @ uncentre.T))
    margin = special.stdtrit(regression.df, 0.975) * errors
    decimals, t = max(3, decimals_for(errors.min())), estimates / errors
    interval = cells_of(estimates - margin), cells_of(estimates + margin)
    p = 2 * special.stdtr(regression.df, -np.abs(t))
    columns = [
        Column("Term", ["Intercept", *terms]),
        Column("B", cells_of(estimates), decimals, interval),
        Column("SE", cells_of(errors), decimals),
        Column("t", cells_of(t)),
        Column("p value", cells_of(p), decimals=4, is_p_value=True),
    ]
    gap = "score - expected" if view.sample.test.sign > 0 else "expected - score"
    if view.fits.method == "linear":
        purpose = "linear regression and scoring formula"
        note = (
            f"Expected = {estimates[0]:.6g}{sum_of_terms(estimates[1:], terms)}. "
            f"z = ({gap}) / {regression.sd:.6g}. "
        )
    else:
        purpose = "the covariates' effects, by linear regression"
        note = "This describes the sample. It is not the norms' model: do not score with it. "
    note += (
        f"Adjusted R² = {regression.adjusted_r2:.3f}; "
        f"n = {sample.score.size:,}. B has its 95% interval.{how_to_read(view, terms)}"
    )
    note += " Figures are rounded within about SD / n, so that they give no control away."
    if np.ptp(sample.weights):
        note += f" Weighted; errors use the effective sample size of {sample.n:,.0f}."
    heading = f"{title(view.sample.study, view.sample.name)}: {purpose}"
    return Table(heading, columns, note, name=f"{view.sample.name} regression")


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
            names.append(
                f"[{label} is {view.sample.levels(factor.of)[int(np.argmax(factor.values))]}]"
            )
            centres.append(-min(factor.values))
    return names, np.array(centres)


def sum_of_terms(slopes: Array, terms: list[str]) -> str:
    pairs = zip(slopes, terms, strict=True)
    return "".join(f" {'-' if b < 0 else '+'} {abs(b):.6g} × {term}" for b, term in pairs)


def how_to_read(view: View, terms: list[str]) -> str:
    """What someone who uses a formula by hand must know."""
    text = " A bracket is 1 if true, else 0." if any(t.startswith("[") for t in terms) else ""
    for name, covariate in view.sample.study.covariates.items():
        if covariate.clamp:
            low, high = covariate.clamp
            ends = [f"{word} {end:g}" for word, end in (("at least", low), ("at most", high))]
            limits = " and ".join(end for end in ends if "inf" not in end)
            text += f" Count {view.sample.study.label(name)} as {limits}."
    return text
