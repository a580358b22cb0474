"""A fit's figures as they may be published: a regression's, and the counts behind ranks.

Exact figures of two samples that differ by one person would give that person away. So each is
rounded to about what one person can move it by, which is far within its sampling error. Grids are
laid on the lowest and highest values, which are public, so that a change of units changes no z.
"""

from dataclasses import replace

import numpy as np

from cognorm.base.arrays import (
    Array,
    coarsened,
    effective_count,
    mean_and_sd,
    power_of_two,
    publishable_counts,
)
from cognorm.methods.regression import Design, Regression
from cognorm.methods.sample import Sample
from cognorm.model.ranks import Tally, grid_point
from cognorm.model.surface import Levels, Line

_SHARE_GRID = 3
"""In people. A finer share would round back to its exact count."""


def rounded_regression(regression: Regression, sample: Sample) -> Regression:
    """Round a regression for privacy, with the residuals that the rounded coefficients leave."""
    design = rounded_design(regression.design, sample)
    coefficients = rounded_coefficients(design, regression.coefficients, regression.sd, sample)
    return replace(
        regression,
        design=design,
        coefficients=coefficients,
        residuals=sample.score - design.surface(coefficients)(sample.covariates),
        df=round(regression.df),
        sd=coarsened(regression.sd, regression.sd / 2, sample.n, np.ptp(sample.score)),
        adjusted_r2=rounded_r2(regression.adjusted_r2, sample.n),
    )


def rounded_r2(r2: float, n: float) -> float:
    return coarsened(r2, 1 - r2, n)


def rounded_shares(shares: Array, n: float) -> Array:
    return np.array([coarsened(share, _SHARE_GRID, n) for share in shares])


def rounded_design(design: Design, sample: Sample) -> Design:
    """The same columns, centred on rounded means and shares."""
    factors: list[Line | Levels] = []
    for factor in design.factors:
        if isinstance(factor, Line):
            values = sample.covariates[factor.of]
            sd = mean_and_sd(values, sample.weights)[1]
            origin = coarsened(factor.origin, sd, sample.n, np.ptp(values), values.min())
            factors.append(Line(of=factor.of, origin=origin))
        else:
            share = coarsened(-min(factor.values), _SHARE_GRID, sample.n)
            indicator = np.arange(len(factor.values)) == np.argmax(factor.values)
            factors.append(Levels(of=factor.of, values=(indicator - share).tolist()))
    return Design.from_factors(factors, sample)


def rounded_coefficients(design: Design, exact: Array, sd: float, sample: Sample) -> Array:
    """Coefficients for a rounded `design`, from those of the exactly centred one."""
    rounded, unit = exact.copy(), np.ptp(sample.score)
    for name, columns in design.columns().items():
        positions, values = np.add(columns, 1), sample.covariates[name]
        if sample.level_count(name):
            rounded[positions] = _rounded_differences(exact[positions], sd, sample, name)
        else:
            per_sd = sd / mean_and_sd(values, sample.weights)[1]
            rounded[positions] = coarsened(
                exact[positions].item(), per_sd / 2, sample.n, unit / np.ptp(values)
            )
    constant = exact[0] - sample.weights @ design.matrix[:, 1:] @ rounded[1:] / sample.n
    rounded[0] = coarsened(constant, sd, sample.n, unit, sample.score.min())
    return rounded


def _rounded_differences(differences: Array, sd: float, sample: Sample, name: str) -> Array:
    """Each level is rounded by its own size, so that a rare first level blurs no other."""
    level = sample.covariates[name].astype(int)
    total, squares = (np.bincount(level, w) for w in (sample.weights, sample.weights**2))
    total, squares = total[total > 0], squares[total > 0]
    effects = np.append(0, differences)
    effects -= total @ effects / sample.n
    for index, (effect, count) in enumerate(zip(effects, total**2 / squares, strict=True)):
        influence = max(1 / count - 1 / sample.n, 1 / sample.n)  # of one person, on this effect
        effects[index] = coarsened(effect, sd / 2, 1 / influence, np.ptp(sample.score))
    return effects[1:] - effects[0]


def rounded_inverse(design: Design, sample: Sample) -> Array:
    """(X'WX)⁻¹ of the centred columns, without the constant.

    What is rounded is each column's regression on the earlier ones, and the variance that this
    leaves. Unlike rounding the entries, that keeps the matrix positive definite.
    """
    if not design.factors:
        return np.zeros((0, 0))
    # By name, so that the order of the study's covariates changes nothing.
    order = np.argsort([factor.of for factor in design.factors], kind="stable")
    columns, shares = design.matrix[:, 1 + order], sample.weights / sample.n
    units = np.ptp(columns, axis=0)
    columns = (columns - shares @ columns) / units
    root = np.linalg.cholesky(columns.T @ (columns * shares[:, None]))
    sds, standard = np.diag(root), np.abs(np.linalg.inv(root) @ columns.T)
    # The most that any one person adds to a mean, and to a mean square.
    influence, square_influence = ((standard**power * shares).max(axis=1) for power in (1, 2))
    # In a small sample, that would move the limits of z by more than 1 / n.
    coarsest = np.sqrt(square_influence / sds.size) / 4
    slope_grid = np.minimum(np.maximum.outer(influence, influence), coarsest.min() / 2)
    slope_grid = power_of_two(slope_grid * np.outer(sds, 1 / sds))
    slopes = np.tril(np.round(root / sds / slope_grid) * slope_grid, -1) + np.eye(sds.size)
    log_grid = power_of_two(np.minimum(2 * square_influence, coarsest))
    variances = np.exp(np.round(np.log(sds**2) / log_grid) * log_grid)
    half = np.linalg.inv(slopes) / units / np.sqrt(variances * round(sample.n))[:, None]
    half = half[:, np.argsort(order)]
    return half.T @ half


def tally(standard: Array, weights: Array, grid: float) -> Tally:
    points, index = np.unique(grid_point(standard, grid), return_inverse=True)
    counts = np.bincount(index, weights) * (effective_count(weights) / weights.sum())
    counts = np.diff(publishable_counts(counts.cumsum()), prepend=0)
    held = counts > 0
    return Tally(points=points[held].astype(int).tolist(), counts=counts[held].tolist())
