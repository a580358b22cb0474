"""The norming methods. Each estimates the pieces of the one fitted form from a `Sample`.

To add a method, write its fitter and give it an entry in `METHODS`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from cognorm.base.errors import StudyError, suggestion
from cognorm.methods import capitani, joint, linear, scam, stratified
from cognorm.methods.sample import Fit, Sample
from cognorm.study.settings import Study, chosen_method


@dataclass(frozen=True)
class Method:
    """A way to fit norms, and the words that describe it.

    Attributes
    ----------
    fit : callable
        Fits one test's controls, or raises `FitError`.
    description : str
        One line that completes "A score is set against".
    sentence : str
        For a paper's methods section, starting in mid-sentence. It is a template that may use
        `{covariates}` and `{strata}`.
    """

    fit: Callable[[Sample], Fit]
    description: str
    sentence: str


_CLASSIC = "Percentiles assume normality, and intervals follow Crawford and Garthwaite ({year})."
_RANK = (
    "as the percentage of controls who did worse plus half of those who tied, with "
    "its interval (Crawford et al., 2009); z is that percentile's normal deviate."
)

METHODS: dict[str, Method] = {
    "naive": Method(
        fit=linear.fit_naive,
        description="the mean and SD of all controls",
        sentence=(
            "z was the distance from the mean of all controls, in their SDs. "
            + _CLASSIC.format(year=2002)
        ),
    ),
    "stratified": Method(
        fit=stratified.fit_z,
        description="the mean and SD of controls in the same bands",
        sentence=(
            "z was the distance from the mean of the person's stratum{strata}, in its SDs. "
            + _CLASSIC.format(year=2002)
        ),
    ),
    "stratified-rank": Method(
        fit=stratified.fit_rank,
        description="the ranked scores of controls in the same bands",
        sentence=("scores were ranked within the person's stratum{strata}, " + _RANK),
    ),
    "linear": Method(
        fit=linear.fit_z,
        description="a straight-line regression, with one SD for everyone",
        sentence=(
            "scores were regressed on {covariates} by least squares, and z was the residual "
            "divided by the residual SD. " + _CLASSIC.format(year=2006)
        ),
    ),
    "linear-rank": Method(
        fit=linear.fit_rank,
        description="the ranked residuals of that regression",
        sentence=(
            "scores were regressed on {covariates} by least squares, and residuals were "
            "ranked, " + _RANK
        ),
    ),
    "capitani": Method(
        fit=capitani.fit,
        description="the ranked adjusted scores, which also give Italian equivalent scores",
        sentence=(
            "adjusted and equivalent scores followed Capitani and Laiacona (1997). Scores "
            "were regressed on {covariates}, with any age and education transformed, and terms "
            "were dropped while p exceeded a Bonferroni-corrected 0.05. Scores at the ends of the "
            "scale were not adjusted. Equivalent score 0 ends at the outer 95% tolerance limit of "
            "the 5th percentile, and 4 begins past the median. Adjusted scores were ranked, "
            + _RANK
        ),
    ),
    "scam": Method(
        fit=scam.fit,
        description="a curve over age, with an SD that changes with age",
        sentence=(
            "we used the two stages of Kornak et al. (2019). The mean was an additive model of "
            "{covariates}, with a penalised spline of age, constrained where its effect was "
            "monotone (Pya and Wood, 2015). The residuals' SD in a sliding window of age was "
            "smoothed by a second spline, and z was the residual divided by the fitted SD."
        ),
    ),
    "joint": Method(
        fit=joint.fit,
        description="curves for centre and spread, allowing for skew, ties, floors and ceilings",
        sentence=(
            "the distribution of scores given {covariates} was modelled as "
            + "P(score ≤ k) = Φ(g((h(k + ½) − μ) / σ))".replace(" ", "\N{NO-BREAK SPACE}")
            + ", with k in steps of the scale and higher "
            "meaning better. Here h is a smooth increasing transformation, and g a sinh-arcsinh "
            "function for skew and tail weight (Jones and Pewsey, 2009). Each score contributed "
            "the probability of its interval, or at an end of the scale that of its tail. z is the "
            "normal deviate of the probability of a worse score plus half that of a tie."
        ),
    ),
}


def known_method(name: str) -> str:
    if name not in METHODS:
        raise StudyError("unknown_method", value=name, suggestion=suggestion(name, METHODS))
    return name


def method_for(study: Study, test: str, override: str | None = None) -> str:
    """Choose a test's method, and refuse an unknown one."""
    return known_method(chosen_method(study, test, override))
