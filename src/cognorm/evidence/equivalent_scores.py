"""Capitani's equivalent scores: regression-adjusted scores, cut at non-parametric limits."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from cognorm.base.arrays import Array, Covariates, quantiles, round_step
from cognorm.base.errors import FitError
from cognorm.methods.regression import Regression, refuse_redundant
from cognorm.methods.rounding import rounded_regression
from cognorm.methods.sample import Sample
from cognorm.study.roles import AGE, EDUCATION

_SHAPES: dict[str, Callable[[Array], Array]] = {
    "{}": lambda x: x,
    "{}²": np.square,
    "√{}": np.sqrt,
    "ln({})": np.log,
    "ln(100 - {})": lambda x: np.log(100 - x),
}
_TRIED = {AGE: ("{}", "{}²", "ln({})", "ln(100 - {})"), EDUCATION: ("{}", "√{}", "ln({})")}


class EquivalentScores(NamedTuple):
    """Limits are raw adjusted scores; NaN where the sample is too small to give one."""

    shapes: dict[str, str]
    """How age and education enter the regression, as templates such as "√{}"."""
    regression: Regression
    sign: int
    inner: float
    limits: list[float]
    """The best adjusted score with equivalent score 0 (the outer limit), 1, 2 and 3."""

    def correction(self, covariates: Covariates) -> Array:
        """What to add to a raw score to adjust it."""
        regression = self.regression
        predicted = regression.design.surface(regression.coefficients)(
            _shaped(covariates, self.shapes)
        )
        return self.sign * (regression.coefficients[0] - predicted)


def tolerance_ranks(n: int) -> tuple[int | None, int | None]:
    """The ranks, from the worst, of the outer and inner 95% limits of the 5th percentile."""
    at_most = special.bdtr(np.arange(n), n, 0.05)  # P(B ≤ r - 1) for r = 1..n
    inner = np.flatnonzero(at_most >= 0.95)
    return int((at_most <= 0.05).sum()) or None, int(inner[0]) + 1 if inner.size else None


def equivalent_scores(sample: Sample) -> EquivalentScores:
    """Weighted samples take the ranks of their effective size, as shares of the total weight."""
    shapes, regression = _best_regression(sample)
    shaped = replace(sample, covariates=_shaped(sample.covariates, shapes))
    regression = rounded_regression(regression, shaped)
    adjusted, n = regression.coefficients[0] + regression.residuals, round(sample.n)
    outer, inner = tolerance_ranks(n)
    between = np.round(
        n * special.ndtr(special.ndtri((outer or np.nan) / n) * np.array([2, 1]) / 3)
    )
    ranks = np.array([inner or np.nan, outer or np.nan, *between, np.ceil(n / 2)])
    values = quantiles(adjusted, np.nan_to_num((ranks - 0.5) / n), sample.weights)
    # An exact adjusted score, with the coefficients, would give a control away.
    grain = round_step(regression.sd / 50)
    raw = np.where(np.isnan(ranks), np.nan, sample.test.sign * np.round(values / grain) * grain)
    first, *limits = raw.round(12).tolist()
    return EquivalentScores(shapes, regression, sample.test.sign, first, limits)


def _best_regression(sample: Sample) -> tuple[dict[str, str], Regression]:
    names = [name for name in _TRIED if name in sample.covariates and not sample.level_count(name)]
    best = dict.fromkeys(names, "{}"), Regression.of(sample)
    for choice in product(*(_TRIED[name] for name in names)):
        shapes = dict(zip(names, choice, strict=True))
        covariates = _shaped(sample.covariates, shapes)
        if all(np.isfinite(values).all() and np.ptp(values) for values in covariates.values()):
            try:
                shaped = replace(sample, covariates=covariates)
                refuse_redundant(shaped)
                regression = Regression.of(shaped)
            except FitError:
                continue
            if regression.sd < best[1].sd * (1 - 1e-9):
                best = shapes, regression
    return best


def _shaped(covariates: Covariates, shapes: dict[str, str]) -> dict[str, Array]:
    with np.errstate(all="ignore"):
        return {
            name: _SHAPES[shapes.get(name, "{}")](values) for name, values in covariates.items()
        }
