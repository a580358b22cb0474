"""`scam`: the two stages of Kornak et al. (2019).

First a shape-constrained additive model of the mean; then a second smooth, of the residuals' SD
in a sliding window of ages.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cognorm.arrays import Array, People
from cognorm.data.bands import round_step
from cognorm.errors import FitError
from cognorm.methods.leverage import condense, covariate_bases, probe_people
from cognorm.methods.regression import Design, Regression, adjusted_r2
from cognorm.methods.sample import Fit, Sample
from cognorm.methods.trend import direction
from cognorm.norms.distribution import Distribution
from cognorm.norms.fitted import Details
from cognorm.norms.surface import Curve, Surface
from cognorm.norms.uncertainty import Uncertainty
from cognorm.smoothing.basis import Basis, span_of
from cognorm.smoothing.monotone import (
    LEAST_LOG_LAMBDA,
    SPLINES,
    START,
    Smooth,
    fit_monotone,
    rising_basis,
)
from cognorm.smoothing.thin_plate import fit_ridge, thin_plate_basis

WINDOW_YEARS = 11
FEWEST_CONTROLS = 30
FEWEST_AGES = 4
_AGE_EFFECTS = {"worsens": -1, "improves": 1, "free": 0}
_SD_SHAPES = {"decreasing": -1, "increasing": 1, "free": 0}


class Windows(NamedTuple):
    """The residuals' SD around each age, where a window holds at least two controls."""

    age: Array
    sd: Array
    n: Array
    width: float


@dataclass(frozen=True)
class _MeanModel:
    lines: Design
    curves: list[Basis]
    smooth: Smooth
    matrix: Array
    weights: Array
    residuals: Array

    def columns(self, people: People) -> Array:
        lines = [np.ones(people["age"].size), *(f(people) for f in self.lines.factors)]
        return np.concatenate([lines, *(curve.matrix(people) for curve in self.curves)])

    def surface(self) -> Surface:
        sizes = [self.lines.matrix.shape[1], *(curve.size for curve in self.curves)]
        straight, *curved = np.split(self.smooth.coefficients, np.cumsum(sizes)[:-1])
        parts = (curve.surface(own) for curve, own in zip(self.curves, curved, strict=True))
        return sum(parts, self.lines.surface(straight))


def fit(sample: Sample) -> Fit:
    _check(sample)
    settings, linear, notes = sample.test.scam, Regression.of(sample), []
    shapes = _mean_shapes(sample, linear)
    mean = _fit_mean(sample, shapes)
    details: Details = {"age_effect": _word(_AGE_EFFECTS, shapes["age"])}
    if settings.outlier_z:
        sd = np.sqrt(sample.weights @ mean.residuals**2 / (sample.n - mean.smooth.edf))
        kept = np.abs(mean.residuals) <= settings.outlier_z * sd
        details["outliers"] = int((~kept).sum())
        notes.append(
            f"{details['outliers']} outliers beyond {settings.outlier_z:g} SD were removed."
        )
        people = {name: values[kept] for name, values in sample.people.items()}
        sample = replace(
            sample, score=sample.score[kept], people=people, weights=sample.weights[kept]
        )
        _check(sample)
        linear, mean = Regression.of(sample), _fit_mean(sample, shapes)

    ages = sample.people["age"]
    windows = sd_windows(ages, mean.residuals, sample.weights, settings.window)
    if settings.sd_shape:
        sd_shape = _SD_SHAPES[settings.sd_shape]
    elif sd_shape := direction(ages, np.abs(mean.residuals), sample.weights):
        sd_shape = direction(windows.age, windows.sd, windows.n, may_turn=False)
    spread, r2_sd = _fit_spread(windows, span_of(ages), sd_shape, settings.weight_windows)
    details |= {
        "sd_shape": _word(_SD_SHAPES, sd_shape),
        "window": f"{windows.width:g}",
        "r2_linear": linear.adjusted_r2,
        "r2_additive": adjusted_r2(
            sample.score, mean.residuals, sample.weights, sample.n - mean.smooth.edf
        ),
        "r2_sd": r2_sd,
    }
    distribution = Distribution(
        centre=mean.surface(),
        spread=Surface.product(spread),
        uncertainty=_uncertainty(sample, mean, windows, spread),
    )
    return Fit(distribution, details, tuple(notes))


def sd_windows(ages: Array, residuals: Array, weights: Array, width: float | None) -> Windows:
    """The paper's windows are centred on whole ages and 11 years wide. Ages that span under 16
    years, as children's do, get finer centres and a window of a fifth of the span."""
    low, high = span_of(ages)
    yearly = 16 <= high - low <= 150
    step = 1.0 if yearly else round_step((high - low) / 20)
    centres = np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step
    width = width or (WINDOW_YEARS if yearly else (high - low) / 5)
    order = np.argsort(ages, kind="stable")
    start, end = (
        np.searchsorted(ages[order], centres + side * (width / 2 + 1e-9)) for side in (-1, 1)
    )
    terms = np.array([weights, weights**2, weights * residuals, weights * residuals**2])
    running = np.pad(terms[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    enough = end - start >= 2
    total, total_squares, first, second = (running[:, end] - running[:, start])[:, enough]
    variance = (second - first**2 / total) / (total - total_squares / total)
    return Windows(centres[enough], np.sqrt(variance.clip(0)), total**2 / total_squares, width)


def _check(sample: Sample) -> None:
    if "age" not in sample.people or sample.level_count("age"):
        raise FitError("it smooths over age, so it needs a numeric age that varies. Use joint.")
    if sample.score.size < FEWEST_CONTROLS or np.unique(sample.people["age"]).size < FEWEST_AGES:
        raise FitError(
            f"it needs at least {FEWEST_CONTROLS} controls, of {FEWEST_AGES} or more different "
            "ages. Use joint or linear."
        )


def _mean_shapes(sample: Sample, linear: Regression) -> dict[str, int]:
    """The direction of each smooth term: +1, -1, or 0 for unconstrained."""
    monotone_education = sample.test.scam.education == "monotone"
    if sample.test.age_effect:
        shapes = {"age": sample.test.age_sign}
    else:
        others = linear.design.matrix.T[[True, *(f.of != "age" for f in linear.design.factors)]]
        shapes = {"age": direction(sample.people["age"], sample.score, sample.weights, others)}
    if monotone_education:
        if "education" not in sample.people or sample.level_count("education"):
            raise FitError(
                'education = "monotone" needs a numeric education that varies. Remove it.'
            )
        shapes["education"] = 1 if linear.slope("education") >= 0 else -1
    return shapes


def _curve_basis(name: str, values: Array, span: tuple[float, float], shape: int) -> Basis:
    width = span[1] - span[0]
    pieces = int(width) * -(-70 // int(width)) if width % 1 == 0 and width <= 150 else 140
    share = np.linspace(0, 1, pieces + 1)
    table = (
        shape * rising_basis(share)
        if shape
        else thin_plate_basis((values - span[0]) / width, share)
    )
    return Basis(name, table, span)


def _solve(
    matrix: Array,
    y: Array,
    weights: Array,
    n: float,
    free: int,
    monotone: int,
    least: float = LEAST_LOG_LAMBDA,
) -> Smooth:
    """`matrix` ends with a thin plate basis of `free` rows, and then `monotone` rising bases."""
    level = weights @ y / weights.sum()
    y, weighted = y - level, matrix * weights
    gram, moment, squares = weighted @ matrix.T, weighted @ y, float(weights @ y**2)
    if free:
        end = len(matrix) - monotone * (SPLINES - 1)
        smooth = fit_ridge(gram, moment, squares, n, np.arange(len(matrix)) > end - free)
        # Beside a monotone term, the free one keeps the smoothness that it has when both are free.
        gram[:end, :end] = smooth.precision[:end, :end]
    if monotone:
        smooth = fit_monotone(gram, moment, squares, n, monotone, least)
    smooth.coefficients[0] += level
    return smooth


def _fit_mean(sample: Sample, shapes: dict[str, int]) -> _MeanModel:
    rest = {name: values for name, values in sample.people.items() if name not in shapes}
    lines = Design.of(replace(sample, people=rest))
    curves = [
        _curve_basis(name, sample.people[name], span_of(sample.people[name]), shape)
        for name, shape in shapes.items()
    ]
    matrix = np.concatenate([lines.matrix.T, *(curve.matrix(sample.people) for curve in curves)])
    free, monotone = 0 if shapes["age"] else curves[0].size, sum(map(abs, shapes.values()))

    def fitted(weights: Array) -> _MeanModel:
        smooth = _solve(matrix, sample.score, weights, sample.n, free, monotone)
        residuals = sample.score - smooth.coefficients @ matrix
        return _MeanModel(lines, curves, smooth, matrix, weights, residuals)

    model = fitted(sample.weights)
    if sample.test.scam.first_stage_sd == "linear":
        ages, size = sample.people["age"], np.abs(model.residuals)
        sd = np.polyval(np.polyfit(ages, size, 1, w=np.sqrt(sample.weights)), ages)
        weights = sample.weights / np.maximum(sd, size.mean() / 5) ** 2
        model = fitted(weights * sample.n / weights.sum())
    return model


def _fit_spread(
    windows: Windows, span: tuple[float, float], shape: int, weighted: bool
) -> tuple[Curve, float]:
    """The SD curve, and its adjusted R² against a constant."""
    count = windows.age.size
    if count < FEWEST_AGES or np.ptp(windows.sd) <= 1e-9 * windows.sd.max():
        raise FitError("the SD windows are too few or all alike. Change scam.window, or use joint.")
    weights = windows.n / windows.n.mean() if weighted else np.ones(count)
    basis = _curve_basis("age", windows.age, span, shape)
    matrix = np.concatenate([np.ones((1, count)), basis.matrix({"age": windows.age})])
    # With window sizes as weights, R's search does not go below its start. The published method
    # is what R gives, and GCV undersmooths overlapping windows, so this search stops there too.
    free, least = 0 if shape else basis.size, START if weighted else LEAST_LOG_LAMBDA
    smooth = _solve(matrix, windows.sd, weights, count, free, abs(shape), least)
    residuals = windows.sd - smooth.coefficients @ matrix
    values = smooth.coefficients[0] + basis.table @ smooth.coefficients[1:]
    if values.min() <= 0.02 * values.max():
        raise FitError(
            "the fitted SD falls to nothing at some ages, where controls are few or all score "
            "alike. Widen scam.window, clamp age, or use joint."
        )
    r2 = adjusted_r2(windows.sd, residuals, weights, max(count - smooth.edf, 0.5))
    return Curve(of="age", low=span[0], high=span[1], values=values.tolist()), r2


def _uncertainty(sample: Sample, mean: _MeanModel, windows: Windows, spread: Curve) -> Uncertainty:
    """The mean's sandwich covariance, and for the SD the precision of one window."""
    variance, weights = spread(sample.people) ** 2, mean.weights
    typical = weights @ variance / weights.sum()
    excess = weights * (weights / sample.weights * variance - typical)
    inverse = np.linalg.pinv(mean.smooth.precision, hermitian=True)
    covariance = typical * inverse + inverse @ ((mean.matrix * excess) @ mean.matrix.T) @ inverse
    bases = covariate_bases(sample)
    probes = probe_people(sample, 8 * sum(basis.size for basis in bases))
    columns = mean.columns(probes)
    leverage = ((covariance @ columns) * columns).sum(axis=0) / spread(probes) ** 2
    leverage = np.maximum(leverage, 1 / sample.n)
    squares = mean.residuals**2 / variance
    kurtosis = (
        np.average(squares**2, weights=sample.weights)
        / np.average(squares, weights=sample.weights) ** 2
    )
    counts = np.interp(np.linspace(spread.low, spread.high, 25), windows.age, windows.n)
    df = np.maximum((counts - 1) * 2 / max(kurtosis - 1, 1), 4)
    return Uncertainty(
        leverage=condense(bases, probes, leverage),
        df=Surface.product(Curve(of="age", low=spread.low, high=spread.high, values=df.tolist())),
        least_leverage=leverage.min(),
    )


def _word(words: dict[str, int], value: int) -> str:
    return next(word for word, meaning in words.items() if meaning == value)
