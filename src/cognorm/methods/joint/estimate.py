"""Fitting the joint model."""

from dataclasses import replace

from cognorm.base.errors import FitError
from cognorm.base.message import Message
from cognorm.methods.joint.ageing import age_effect
from cognorm.methods.joint.candidates import Candidate, blend, fit_candidates
from cognorm.methods.joint.uncertainty import fit_uncertainty
from cognorm.methods.regression import MIN_CONTROLS_PER_COEFFICIENT, refuse_too_few
from cognorm.methods.sample import Fit, Sample
from cognorm.model.fitted import Details
from cognorm.model.shape import unrounded
from cognorm.study.roles import AGE

_MAX_OUTLIER_SHARE, _SPARE_OUTLIERS = 0.05, 2
"""A fit is refused with more outliers than this share of the controls plus this number."""


def fit(sample: Sample) -> Fit:
    # Levels are pooled, so a covariate costs about one coefficient however many it has.
    refuse_too_few(sample, 1 + len(sample.covariates), MIN_CONTROLS_PER_COEFFICIENT)
    sample = replace(sample, score=unrounded(sample.score, sample.step, sample.decimals))
    candidates = fit_candidates(sample)
    result = _averaged(sample, candidates)
    fitted = result.distribution
    uncertainty = fit_uncertainty(sample, candidates, fitted) if sample.wants_limits else None
    fitted = fitted.replace(uncertainty=uncertainty, decimals=sample.decimals)
    return replace(result, distribution=fitted)


def _averaged(sample: Sample, candidates: list[Candidate]) -> Fit:
    model, posterior, outliers, _ = max(candidates, key=lambda c: c.probability)
    if outliers > _SPARE_OUTLIERS + _MAX_OUTLIER_SHARE * sample.n:
        raise FitError("too_many_outliers", count=round(outliers))
    details: Details = {"edf": round(float(posterior.edf.sum()), 1)}
    if age := model.effects.curve(AGE):
        found = (
            sample.test.age_effect
            if sample.test.age_sign
            else age_effect(posterior, model.effects, age)
        )
        details = {"age_effect": str(found)} | details
    notes = [Message("outliers_set_aside", count=round(outliers))] if outliers >= 1 else []
    # A regression's n - p, and a prediction's 1 + leverage: each adds about p / n to the variance.
    widening = model.split(posterior.edf).centre.sum() / sample.n
    model, coefficients = blend(candidates)
    return Fit(model.distribution(coefficients, widening), details, tuple(notes))
