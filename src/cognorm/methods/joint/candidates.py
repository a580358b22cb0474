"""Fitting the model without lapses and with them, and averaging the two."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from cognorm.base.arrays import Array, distinct_rows, runs, take
from cognorm.base.errors import FitError
from cognorm.methods import priors
from cognorm.methods.joint.ageing import mode_with_age_sign
from cognorm.methods.joint.curves import shapes_for
from cognorm.methods.joint.effects import Effects, shape_coefficients
from cognorm.methods.joint.likelihood import Edges, Rows
from cognorm.methods.joint.model import Model
from cognorm.methods.joint.parts import spline_sds
from cognorm.methods.sample import MIN_OFF_MODE, Sample
from cognorm.smoothing.intervals import IntervalLikelihood, TruncatedLikelihood
from cognorm.smoothing.mixture import with_mixture_prior
from cognorm.smoothing.newton import ROWS_AT_A_TIME, Posterior, maximise

_MIN_OUTLIER_PROBABILITY = 0.9
"""A score counts as an outlier if it is at least this likely to be contamination."""
_MAX_LOSS = 20.0
"""Of log likelihood. A sound averaging step loses a few units at most."""
_SCORE = "@score"

_Distinct = tuple[Array, dict[str, Array], Array]
"""The score, covariates and weight of each distinct control."""


class Candidate(NamedTuple):
    """A fitted model, the number of controls that it sets aside, and how probable it is."""

    model: Model
    posterior: Posterior
    outliers: float
    probability: float


def fit_candidates(sample: Sample) -> list[Candidate]:
    """The model without lapses and then the one with them, leaving out an improbable one."""
    model = Model.of(sample)
    distinct = _distinct_rows(sample)
    plain = _Search(sample, distinct, model)
    try:
        without = plain.maximise(model.start(sample))
        if not plain.shows_spread:
            return [plain.finish(without, 1.0)]
        lapsing, even = (
            _Search(sample, distinct, model.with_lapses()),
            without.log_evidence - priors.LAPSE_LOG_ODDS,
        )
        probability = 0.0
        with suppress(FitError, np.linalg.LinAlgError):  # lapses that cannot be placed are left out
            start = lapsing.model.start_from(model.split(plain.feasible_mode(without)))
            least = even + special.logit(priors.MIN_MODEL_PROBABILITY)
            with_lapses = lapsing.maximise(start, least)
            probability = float(special.expit(with_lapses.log_evidence - even))
        if probability < priors.MIN_MODEL_PROBABILITY:
            return [plain.finish(without, 1.0)]
        if 1 - probability < priors.MIN_MODEL_PROBABILITY:
            return [lapsing.finish(with_lapses, 1.0)]
        return [plain.finish(without, 1 - probability), lapsing.finish(with_lapses, probability)]
    except np.linalg.LinAlgError:
        raise FitError("fit_not_converged") from None


def blend(candidates: list[Candidate]) -> tuple[Model, Array]:
    """The candidates' average as one model's coefficients, so that no control flips the norms."""
    *others, last = candidates
    coefficients = last.posterior.mean.copy()
    parts = last.model.split(coefficients)
    for plain in others:
        for part, other in zip(parts, plain.model.split(plain.posterior.mean), strict=True):
            if other.size:
                part += plain.probability * (other - part)
        parts.lapse_share[0] += np.log(last.probability)
    return last.model, coefficients


class _Search:
    """The search for one model's coefficients."""

    def __init__(self, sample: Sample, distinct: _Distinct, model: Model) -> None:
        self.model = model
        self.feasible_mode = partial(mode_with_age_sign, sample.test.age_sign, model.effects)
        # Where nearly all score alike, the few others alone show the spread: they are not outliers.
        off_mode = sample.score.size - np.unique(sample.score, return_counts=True)[1].max()
        self.shows_spread = off_mode >= MIN_OFF_MODE
        share = priors.CONTAMINATION if self.shows_spread else priors.NEGLIGIBLE_CONTAMINATION
        self.likelihoods = _likelihoods(sample, distinct, model, share)

    def maximise(self, start: Array, min_log_evidence: float = -np.inf) -> Posterior:
        prior = self.model.prior
        return maximise(self.likelihoods, prior, start, self.feasible_mode, min_log_evidence)

    def finish(self, unaveraged: Posterior, probability: float) -> Candidate:
        # Averaging over shapes leans on the Gaussian approximation: the likelihood must confirm it.
        with np.errstate(all="ignore"):
            for attempt in (_with_usual_shapes(unaveraged, self.model.effects), unaveraged):
                posterior = replace(attempt, mean=self.feasible_mode(attempt))
                final = [likelihood(posterior.mean) for likelihood in self.likelihoods]
                if sum(part.value for part in final) > unaveraged.log_likelihood - _MAX_LOSS:
                    break
            else:
                raise FitError("fit_not_converged")
        outliers = sum(
            float(part.weights @ (part.outlier_probability() > _MIN_OUTLIER_PROBABILITY))
            for part in final
        )
        return Candidate(self.model, posterior, outliers, probability)


def _with_usual_shapes(posterior: Posterior, effects: Effects) -> Posterior:
    """Average each curve over the usual shapes, as far as the data allow each of them."""
    for basis in effects.mains:
        if not basis.span:
            continue
        sds = np.append(priors.MAIN_SHAPE_DEPARTURE, spline_sds(effects, basis))
        departure = priors.DEPARTURE_FROM_SHAPE._replace(sd=priors.DEPARTURE_FROM_SHAPE.sd * sds)
        shapes, log_prior = shape_coefficients(basis), shapes_for(basis.of, basis.span).log_prior
        posterior = with_mixture_prior(
            posterior, effects.columns(basis), shapes, log_prior, departure
        )
    return posterior


def _likelihoods(
    sample: Sample, distinct: _Distinct, model: Model, share: float
) -> list[Callable[[Array], IntervalLikelihood]]:
    """`share` is that of contamination."""
    contamination = share * sample.step / np.ptp(model.axis.knots)

    def likelihood(
        rows: Rows, cut: Rows | None, weights: Array, coefficients: Array
    ) -> IntervalLikelihood:
        parts = model.split(coefficients)
        if cut is None:
            return IntervalLikelihood(Edges(rows, parts), weights, contamination)
        known = priors.KNOWN_TO_PASS / sample.n
        return TruncatedLikelihood(
            Edges(rows, parts), Edges(cut, parts), weights, contamination, known
        )

    score, covariates, weights = distinct
    likelihoods: list[Callable[[Array], IntervalLikelihood]] = []
    for run in runs(score.size, ROWS_AT_A_TIME):
        rows, cut = model.rows(score[run], take(covariates, run)), None
        if (edge := sample.cut_edge) is not None:
            worst_kept = np.full_like(score[run], edge + sample.step / 2)
            cut = Rows.of(rows.designs, worst_kept, model.axis)
        likelihoods.append(partial(likelihood, rows, cut, weights[run]))
    return likelihoods


def _distinct_rows(sample: Sample) -> _Distinct:
    """Identical controls as one row with their summed weight."""
    covariates, which = distinct_rows(
        {**sample.covariates, _SCORE: sample.score}, sample.score.size
    )
    return covariates.pop(_SCORE), covariates, np.bincount(which, sample.weights)
