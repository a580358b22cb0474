"""Estimating how another population differs from existing norms, on the scale of their z."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cognorm.arrays import Array
from cognorm.methods.regression import Design
from cognorm.methods.sample import Sample
from cognorm.norms.distribution import Adaptation, Distribution
from cognorm.norms.shape import Tails
from cognorm.norms.surface import Line, Surface, Z
from cognorm.smoothing.intervals import OPEN, IntervalLikelihood
from cognorm.smoothing.newton import maximise
from cognorm.smoothing.shrinkage import Belief, Prior

# How far populations differ, in SDs. Most of the difference is a shift; a few dozen people cannot
# show another slope or spread unless it is large.
_SHIFT = Belief(0.0, 0.2, 1.2)
_SLOPE = Belief(0.0, 0.03, 0.9)
_LOG_STRETCH = Belief(0.0, 0.06, 0.9)
_POINT_WIDTH = 0.02
_WILD_PER_SD = 1e-4


@dataclass
class _MovedEdges:
    """Coefficients: the shift's regression, then the log of the stretch."""

    old: Array
    columns: Array
    coefficients: Array

    def __post_init__(self) -> None:
        self.size, self.scale = self.coefficients.size, np.exp(-self.coefficients[-1])
        moved = (self.old - self.coefficients[:-1] @ self.columns) * self.scale
        self.w = np.where(self.old == OPEN, OPEN, moved)

    def jacobian(self, lower: Array, upper: Array | None, out: Array) -> None:
        upper = 0 * lower if upper is None else upper
        out[:-1] = -self.scale * (lower + upper) * self.columns
        out[-1] = -lower * self.w[0] - upper * self.w[1]


def fit_adaptation(
    sample: Sample, distribution: Distribution, z: Array, placed: dict[str, Array]
) -> Adaptation:
    """`z` and `placed` are the local controls' z and covariates under `distribution`."""
    if isinstance(distribution.shape, Tails):
        old = np.array(distribution.deviates(sample.score, placed, sample.test.turned_range))
    else:
        old = z + np.array([[-0.5], [0.5]]) * _POINT_WIDTH
    # A slope of its own could undo the guarantee of a declared age effect.
    free = {k: v for k, v in sample.people.items() if not (k == "age" and sample.test.age_sign)}
    design = Design.of(replace(sample, people=free))
    columns = design.matrix.T
    units = [
        c.std() if isinstance(f, Line) else 0.5
        for f, c in zip(design.factors, columns[1:], strict=True)
    ]
    prior = Prior.of(
        [_SHIFT, *(_SLOPE._replace(sd=_SLOPE.sd / unit) for unit in units), _LOG_STRETCH]
    )
    wild = _WILD_PER_SD * np.minimum(old[1] - old[0], 1)
    edges = partial(_MovedEdges, old, columns)
    start = prior.mean.copy()
    start[0] = np.median(z)
    start[-1] = np.log(max(1.48 * np.median(np.abs(z - start[0])), 1))
    posterior = maximise(
        [lambda c: IntervalLikelihood(edges(c), sample.weights, wild)], prior, start
    )
    # The usual n - 1, for however many coefficients the data in fact decided.
    edf = posterior.edf
    stretch = float(np.exp(posterior.mean[-1] + edf[-1] * edf[:-1].sum() / (2 * sample.n)))
    # Shrinkage can be wrong, so the shift and stretch get the wider variance of a plain estimate.
    variances = np.diag(posterior.covariance).copy()
    variances[[0, -1]] /= edf[[0, -1]].clip(0.3)
    variance = Surface(constant=variances[0] / stretch**2)
    for factor, own in zip(design.factors, variances[1:-1], strict=True):
        variance += Surface.product(factor, factor, coefficient=own / stretch**2)
    variance += Surface.product(Line(of=Z), Line(of=Z), coefficient=variances[-1])
    shift = design.surface(posterior.mean[:-1])
    if earlier := distribution.adaptation:
        shift, stretch = earlier.shift + shift * earlier.stretch, earlier.stretch * stretch
        variance += earlier.variance
    return Adaptation(shift=shift, stretch=stretch, variance=variance)
