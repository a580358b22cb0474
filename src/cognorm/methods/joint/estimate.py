"""Fitting the joint model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cognorm.base.arrays import Array, runs
from cognorm.base.errors import FitError
from cognorm.base.message import Message
from cognorm.methods import priors
from cognorm.methods.joint.ageing import age_effect, mode_with_age_sign
from cognorm.methods.joint.curves import shapes_for
from cognorm.methods.joint.effects import Effects, shape_coefficients
from cognorm.methods.joint.likelihood import Edges, Rows
from cognorm.methods.joint.model import Model
from cognorm.methods.joint.parts import spline_sds
from cognorm.methods.joint.uncertainty import fit_uncertainty
from cognorm.methods.regression import MIN_CONTROLS_PER_COEFFICIENT, refuse_too_few
from cognorm.methods.sample import MIN_OFF_MODE, Fit, Sample
from cognorm.model.distribution import Distribution
from cognorm.model.fitted import Details
from cognorm.model.shape import unrounded
from cognorm.smoothing.intervals import IntervalLikelihood
from cognorm.smoothing.mixture import with_mixture_prior
from cognorm.smoothing.newton import ROWS_AT_A_TIME, Posterior, maximise
from cognorm.study.roles import AGE

_MIN_OUTLIER_PROBABILITY = 0.9
"""A score counts as an outlier if it is at least this likely to be contamination."""
_MAX_OUTLIER_SHARE, _SPARE_OUTLIERS = 0.05, 2
"""A fit is refused with more outliers than this share of the controls plus this number."""
_MAX_LOSS = 20.0
"""Of log likelihood. A sound averaging step loses a few units at most."""


def fit(sample: Sample) -> Fit:
    # Levels are pooled, so a covariate costs about one coefficient however many it has.
    refuse_too_few(sample, 1 + len(sample.covariates), MIN_CONTROLS_PER_COEFFICIENT)
    sample = replace(sample, score=unrounded(sample.score, sample.step, sample.decimals))
    model = Model.of(sample)
    posterior, result = _estimate(sample, model)
    uncertainty = fit_uncertainty(sample, model, posterior, result.distribution)
    added = {"uncertainty": uncertainty, "decimals": sample.decimals}
    return replace(result, distribution=result.distribution.replace(**added))


def fit_without_intervals(sample: Sample) -> Distribution:
    return _estimate(sample, Model.of(sample))[1].distribution


def _estimate(sample: Sample, model: Model) -> tuple[Posterior, Fit]:
    likelihoods, effects = _likelihoods(sample, model), model.effects
    feasible_mode = partial(mode_with_age_sign, sample.test.age_sign, effects)
    try:
        unaveraged = maximise(likelihoods, model.prior, model.start(sample), feasible_mode)
        with np.errstate(all="ignore"):
            averaged = _with_usual_shapes(unaveraged, effects)
    except np.linalg.LinAlgError:
        raise FitError("fit_not_converged") from None
    # Averaging over shapes leans on the Gaussian approximation, so the likelihood must confirm it.
    with np.errstate(all="ignore"):
        for candidate in (averaged, unaveraged):
            posterior = replace(candidate, mean=feasible_mode(candidate))
            final = [likelihood(posterior.mean) for likelihood in likelihoods]
            if sum(part.value for part in final) > unaveraged.log_likelihood - _MAX_LOSS:
                break
        else:
            raise FitError("fit_not_converged")
    outliers = sum(
        float(part.weights @ (part.outlier_probability() > _MIN_OUTLIER_PROBABILITY))
        for part in final
    )
    if outliers > _SPARE_OUTLIERS + _MAX_OUTLIER_SHARE * sample.n:
        raise FitError("too_many_outliers", count=round(outliers))
    details: Details = {"edf": round(float(posterior.edf.sum()), 1)}
    if age := effects.curve(AGE):
        found = (
            sample.test.age_effect if sample.test.age_sign else age_effect(posterior, effects, age)
        )
        details = {"age_effect": str(found)} | details
    notes = [Message("outliers_set_aside", count=round(outliers))] if outliers >= 1 else []
    # A regression's n - p, and a prediction's 1 + leverage: each adds about p / n to the variance.
    widening = model.split(posterior.edf).centre.sum() / sample.n
    return posterior, Fit(model.distribution(posterior.mean, widening), details, tuple(notes))


def _with_usual_shapes(posterior: Posterior, effects: Effects) -> Posterior:
    """Average each curve over the usual shapes, as far as the data allow each of them."""
    for basis in effects.mains:
        if not basis.span:
            continue
        sds = np.append(priors.MAIN_SHAPE_DEPARTURE, spline_sds(effects, basis))
        departure = priors.DEPARTURE_FROM_SHAPE._replace(sd=priors.DEPARTURE_FROM_SHAPE.sd * sds)
        shapes, log_prior = shape_coefficients(basis), shapes_for(basis.of).log_prior
        posterior = with_mixture_prior(
            posterior, effects.columns(basis), shapes, log_prior, departure
        )
    return posterior


def _likelihoods(sample: Sample, model: Model) -> list[Callable[[Array], IntervalLikelihood]]:
    # Where nearly all score alike, the few others alone show the spread: they are not outliers.
    off_mode = sample.score.size - np.unique(sample.score, return_counts=True)[1].max()
    share = priors.CONTAMINATION if off_mode >= MIN_OFF_MODE else priors.NEGLIGIBLE_CONTAMINATION
    contamination = share * sample.step / np.ptp(model.axis.knots)

    def likelihood(rows: Rows, weights: Array, coefficients: Array) -> IntervalLikelihood:
        return IntervalLikelihood(Edges(rows, model.split(coefficients)), weights, contamination)

    score, covariates, weights = _distinct_rows(sample)
    return [
        partial(
            likelihood,
            model.rows(score[run], {k: v[run] for k, v in covariates.items()}),
            weights[run],
        )
        for run in runs(score.size, ROWS_AT_A_TIME)
    ]


def _distinct_rows(sample: Sample) -> tuple[Array, dict[str, Array], Array]:
    """Identical controls as one row with their summed weight."""
    columns = np.array([*sample.covariates.values(), sample.score])
    order = np.lexsort(columns)
    columns = columns[:, order]
    firsts = np.flatnonzero(np.append(True, np.diff(columns).any(axis=0)))
    *covariates, score = columns[:, firsts]
    return (
        score,
        dict(zip(sample.covariates, covariates, strict=True)),
        np.add.reduceat(sample.weights[order], firsts),
    )
