"""The scoring formula of a paper, which follows the method of its tables."""

import numpy as np

from cognorm.evidence.hand_formula import MAX_RMS_ERROR, MAX_Z, Equation, HandFormula, hand_formula
from cognorm.evidence.lookup import listed_scores, score_decimals
from cognorm.evidence.table_bands import span_text
from cognorm.evidence.values import in_years_and_months, value_in_words
from cognorm.evidence.view import View
from cognorm.model.record import NormRecord
from cognorm.publish.documents.table import Column, Table, folded, number
from cognorm.publish.paper.columns import caption
from cognorm.publish.paper.equations import how_to_read, sum_of_terms
from cognorm.study.settings import Study


def formula_tables(view: View) -> list[Table]:
    """The equations and their lookup; or, if they stray too far, a table that says so."""
    norms, name = view.fits.norms, view.sample.name
    formula = hand_formula(norms, name, view.sample.covariates)
    heading = caption(view, f"scoring formula ({view.fits.method})")
    if not formula.is_accurate:
        why = (
            f"No short formula follows these norms closely enough. {_errors(formula)} The limits "
            f"are {MAX_RMS_ERROR:g} and {2 * MAX_RMS_ERROR:g}. Use the tables or the calculator."
        )
        return [Table(heading, [Column("Formula", ["None"])], why, f"{name} no formula")]
    steps = {
        "Normalised": "the raw score's entry in the next table",
        "Centre": _written(formula.centre),
        "Spread": _written(formula.spread),
        "z": "(Normalised - Centre) / Spread",
    }
    terms = [term.text for term in (*formula.centre.terms, *formula.spread.terms)]
    spans = norms.tests[name].support.ranges.items()
    covers = " and ".join(_span(norms.study, covariate, *span) for covariate, span in spans)
    note = f"{_errors(formula)} The largest error found is {formula.largest_error:.2f}."
    note += f" Use it only for {covers}." if covers else ""
    equations = [Column("Step", list(steps)), Column("Equals", list(steps.values()))]
    pairs = [
        Column("Raw score", _rows(formula, norms, name)),
        Column("Normalised", formula.normalised.tolist(), 1),
    ]
    lookup = Table(
        caption(view, "normalised scores for the formula"), pairs, name=f"{name} normalised"
    )
    return [
        Table(heading, equations, note + how_to_read(view, terms), f"{name} formula"),
        lookup.printed_as(folded(pairs)),
    ]


def _span(study: Study, name: str, low: float, high: float) -> str:
    if in_years_and_months(study, name, high):
        ends = f"{value_in_words(study, name, low)} to {value_in_words(study, name, high)}"
        return f"{study.label(name)} {ends} (years;months)"
    return f"{study.label(name)} {low:.5g} to {high:.5g} {study.unit(name)}".strip()


def _rows(formula: HandFormula, norms: NormRecord, name: str) -> list[str]:
    """Each row's raw score, or range of them."""
    decimals, listed = score_decimals(norms, name), listed_scores(norms, name)
    ends = formula.raw
    if not np.array_equal(formula.raw, listed):
        ends = np.append(formula.raw[1:] - 10.0**-decimals, listed[-1])
    texts = (
        [number(score, decimals) for score in row] for row in zip(formula.raw, ends, strict=True)
    )
    return [low if low == high else span_text(low, high) for low, high in texts]


def _errors(formula: HandFormula) -> str:
    return (
        f"Between z = {-MAX_Z:g} and {MAX_Z:g}, the formula differs from the norms by "
        f"{formula.rms_error:.2f} (root mean square) for people like the controls, and by "
        f"{formula.rms_error_anywhere:.2f} over all whom the norms cover."
    )


def _written(equation: Equation) -> str:
    terms = [term.text for term in equation.terms]
    return f"{equation.constant:g}{sum_of_terms(equation.coefficients, terms)}"
