"""Which covariates the regression keeps, and how age and education are transformed."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.methods.regression import Design
from cognorm.methods.sample import Sample
from cognorm.study.expressions import parse
from cognorm.study.roles import AGE, EDUCATION

PLAIN = "{}"
TRANSFORMATIONS = (PLAIN, "{}^2", "{}^3", "sqrt({})", "ln({})", "ln(100 - {})", "1/{}")
_UNDEFINED_AT_ZERO = ("ln({})", "1/{}")
_ALPHA = 0.05
_TIE = 1e-6
"""In AIC. Of two models that differ by less, the plainer wins."""


class Predictor(NamedTuple):
    covariate: str
    transformation: str = PLAIN
    """A formula, with {} for the covariate."""

    def __call__(self, values: Array) -> Array:
        return parse(self.transformation.format("x"))({"x": values})


Model = tuple[Predictor, ...]


def select(sample: Sample) -> Model:
    candidates = [_candidates(sample, name) for name in sample.covariates]
    fits = _LeastSquares(sample, [predictor for each in candidates for predictor in each])
    if sample.test.capitani.selection == "arcara":
        model = fits.best(fits.backward(model) for model in product(*candidates))
    else:
        model = tuple(fits.best((p,) for p in each)[0] for each in candidates)
    threshold = _ALPHA / max(len(model), 1)
    while model:
        p_value, weakest = max((fits.p_value(model, p), p) for p in model)
        if p_value <= threshold:
            break
        model = _without(model, weakest)
    return model


def _candidates(sample: Sample, name: str) -> list[Predictor]:
    if name not in (AGE, EDUCATION) or sample.level_count(name):
        return [Predictor(name)]
    values, candidates = np.unique(sample.covariates[name]), []
    for text in TRANSFORMATIONS:
        needs_floor = name == EDUCATION and text in _UNDEFINED_AT_ZERO and values.min() < 1
        candidates.append(Predictor(name, text.format("max({}, 1)") if needs_floor else text))
    # Anyone within the controls' range must have a value, so 1/x may not span 0.
    probes = np.append(values, np.clip(0, values.min(), values.max()))
    shaped = {predictor: predictor(probes) for predictor in candidates}
    return [p for p, at in shaped.items() if np.isfinite(at).all() and np.ptp(at[:-1])]


def _without(model: Model, predictor: Predictor) -> Model:
    return tuple(other for other in model if other != predictor)


class _LeastSquares:
    """Regressions on any of the predictors, all from one matrix of correlations."""

    def __init__(self, sample: Sample, predictors: list[Predictor]) -> None:
        self.n, self.columns, columns = sample.n, {}, [sample.score]
        for predictor in predictors:
            values = {predictor.covariate: predictor(sample.covariates[predictor.covariate])}
            own = Design.of(replace(sample, covariates=values)).matrix.T[1:]
            self.columns[predictor] = range(len(columns), len(columns) + len(own))
            columns += list(own)
        covariance = np.atleast_2d(np.cov(columns, aweights=sample.weights))
        sds = np.sqrt(np.diag(covariance))
        self.correlations = covariance / np.outer(sds, sds)
        self.unexplained = cache(self._unexplained)

    def size(self, model: Model) -> int:
        return sum(len(self.columns[predictor]) for predictor in model)

    def _unexplained(self, model: Model) -> float:
        """1 - R²."""
        used = np.array([i for predictor in model for i in self.columns[predictor]], int)
        with_score = self.correlations[0, used]
        slopes = np.linalg.lstsq(self.correlations[np.ix_(used, used)], with_score)[0]
        return max(1 - float(slopes @ with_score), 1e-12)

    def aic(self, model: Model) -> float:
        return float(self.n * np.log(self.unexplained(model)) + 2 * self.size(model))

    def best(self, models: Iterable[Model]) -> Model:
        aic = {model: self.aic(model) for model in models}
        return next(model for model in aic if aic[model] <= min(aic.values()) + _TIE)

    def backward(self, model: Model) -> Model:
        """Drops predictors while that lowers the AIC."""
        while (smaller := self.best([model, *(_without(model, p) for p in model)])) != model:
            model = smaller
        return model

    def p_value(self, model: Model, predictor: Predictor) -> float:
        """Of the F test for dropping it."""
        dropped, df = self.size((predictor,)), self.n - 1 - self.size(model)
        gain = self.unexplained(_without(model, predictor)) / self.unexplained(model) - 1
        return float(special.fdtrc(dropped, df, max(gain, 0) * df / dropped))
