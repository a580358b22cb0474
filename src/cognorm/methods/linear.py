"""`naive`, `linear` and `linear-rank`: a regression on no covariates, or on all of them."""

from dataclasses import replace

from cognorm.methods.regression import Regression
from cognorm.methods.sample import Fit, Sample
from cognorm.methods.tally import tally
from cognorm.norms.distribution import Distribution
from cognorm.norms.ranks import Ranks
from cognorm.norms.surface import Surface
from cognorm.norms.uncertainty import Uncertainty

RESIDUAL_GRID = 0.01
"""In residual SDs. An exact residual, with the coefficients, would give a control away."""


def fit_naive(sample: Sample) -> Fit:
    return Fit(fit_z(replace(sample, people={})).distribution)


def fit_z(sample: Sample) -> Fit:
    return _fit(sample, Regression.of(sample), None)


def fit_rank(sample: Sample) -> Fit:
    regression = Regression.of(sample)
    counts = tally(regression.residuals / regression.sd, sample.weights, RESIDUAL_GRID)
    return _fit(sample, regression, Ranks(grid=RESIDUAL_GRID, tallies=(counts,)))


def _fit(sample: Sample, regression: Regression, shape: Ranks | None) -> Fit:
    distribution = Distribution(
        centre=regression.design.surface(regression.coefficients),
        spread=Surface(constant=regression.sd),
        shape=shape,
        uncertainty=Uncertainty(
            leverage=regression.design.leverage(sample.weights), df=Surface(constant=regression.df)
        ),
    )
    return Fit(distribution, {"r2_linear": regression.adjusted_r2})
