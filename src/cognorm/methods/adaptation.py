"""Estimating how another population differs from existing norms, on the scale of their z."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cognorm.base.arrays import Array, runs
from cognorm.methods.regression import Design
from cognorm.methods.rounding import rounded_design
from cognorm.methods.sample import Sample
from cognorm.model.adaptation import Adaptation
from cognorm.model.fitted import FittedTest
from cognorm.model.shape import Tails, mid_z
from cognorm.model.surface import Curve, Levels, Line, Surface, Z
from cognorm.smoothing.intervals import OPEN, IntervalLikelihood
from cognorm.smoothing.newton import ROWS_AT_A_TIME, Posterior, maximise
from cognorm.smoothing.shrinkage import Belief, Prior
from cognorm.smoothing.sinh_arcsinh import bend, power_of
from cognorm.study.roles import AGE

# How far populations differ, in SDs. Most of the difference is a shift; a few dozen people cannot
# show another slope, spread or shape unless it is large.
_SHIFT = Belief(0.0, 0.2, 1.2)
_SLOPE = Belief(0.0, 0.03, 0.9)
_LOG_STRETCH = Belief(0.0, 0.06, 0.9)
_SAME_SHAPE = Belief(0.0, np.full(2, 1e-6))
_OTHER_SHAPE = Belief(0.0, np.array([0.4, 0.3]))
_GAIN_OVER_ASSUMED, _GAIN_OVER_FITTED = 3.0, 6.0
"""The log likelihood that another shape must gain, without the two people who favour it most."""
_UNSEEN_LEVEL = 0.06
"""The variance of z for a level that no local control has."""
_POINT_WIDTH = 0.02
_WILD_PER_SD = 1e-4
_OVERALL = [0, -3, -2, -1]
_REACH = 8.0


@dataclass
class _MovedEdges:
    """Coefficients: the shift's regression, the log of the stretch, the skew, the tails' weight."""

    old: Array
    columns: Array
    coefficients: Array

    def __post_init__(self) -> None:
        self.size, self.scale = self.coefficients.size, np.exp(-self.coefficients[-3])
        self.u = (self.old - self.coefficients[:-3] @ self.columns) * self.scale
        self.bent = bend(self.u, *self.coefficients[-2:])
        self.w = np.where(self.old == OPEN, OPEN, self.bent.w)

    def jacobian(self, lower: Array, upper: Array | None, out: Array) -> None:
        _, by_u, by_skew, by_weight = self.bent
        slopes = np.array([-self.scale * by_u, -self.u * by_u, by_skew, by_weight])
        mixed = lower * slopes[:, 0] + (0 if upper is None else upper * slopes[:, 1])
        out[:-3], out[-3:] = mixed[0] * self.columns, mixed[1:]


def fit_adaptation(sample: Sample, fitted: FittedTest, placed: dict[str, Array]) -> Adaptation:
    """`placed` holds the local controls' covariates, moved inside the norms' region."""
    earlier, ends = fitted.distribution.adaptation, sample.test.oriented_range
    # Even a move of nothing carries ranks on beyond the original controls.
    changes = {"adaptation": earlier or Adaptation(), "uncertainty": None}
    norms = fitted.distribution.replace(**changes)
    if isinstance(norms.shape, Tails):
        old = np.array(norms.deviates(sample.score, placed, ends))
        z = mid_z(*old)
    else:
        z = norms.standing(sample.score, placed, ends).z
        old = z + np.array([[-0.5], [0.5]]) * _POINT_WIDTH
    # A slope of its own could undo the guarantee of a declared age effect.
    free = {k: v for k, v in sample.covariates.items() if not (k == AGE and sample.test.age_sign)}
    design = rounded_design(Design.of(replace(sample, covariates=free)), sample)
    # A slope is judged over everyone whom the norms cover, however alike the local controls are.
    units = [
        np.ptp(fitted.support.ranges[f.of]) / 3.5 if isinstance(f, Line) else 0.5
        for f in design.factors
    ]
    beliefs = [_SHIFT, *(_SLOPE._replace(sd=_SLOPE.sd / unit) for unit in units), _LOG_STRETCH]
    wild = _WILD_PER_SD * np.minimum(old[1] - old[0], 1)
    columns = np.ascontiguousarray(design.matrix.T)

    def likelihood(rows: slice, coefficients: Array) -> IntervalLikelihood:
        edges = _MovedEdges(old[:, rows], columns[:, rows], coefficients)
        return IntervalLikelihood(edges, sample.weights[rows], wild[rows])

    parts = [partial(likelihood, rows) for rows in runs(z.size, ROWS_AT_A_TIME)]
    start = np.zeros(len(beliefs) + 2)
    start[0] = np.median(z)
    start[-3] = np.log(max(1.48 * np.median(np.abs(z - start[0])), 1))
    same = maximise(parts, Prior.of([*beliefs, _SAME_SHAPE]), start)
    start[-1] = -0.5  # from normal tails, a long one would be taken for slips
    other = maximise(parts, Prior.of([*beliefs, _OTHER_SHAPE]), start)
    before, after = (np.log(likelihood(slice(None), p.mean).chance + wild) for p in (same, other))
    gains = np.sort(sample.weights * (after - before))
    needed = _GAIN_OVER_ASSUMED if norms.is_normal else _GAIN_OVER_FITTED
    posterior = other if gains[:-2].sum() > needed else same
    log_stretch, skew, weight = posterior.mean[-3:]
    # The usual n - 1, for however many coefficients the data in fact decided.
    log_stretch += posterior.edf[-3] * posterior.edf[:-3].sum() / (2 * sample.n)
    shape = Tails(skew=Surface(constant=skew), power=power_of(weight))
    variance = _variance(posterior, shape) + _variance_by_person(sample, design, posterior, placed)
    return Adaptation(
        earlier=earlier,
        shift=design.surface(posterior.mean[:-3]),
        stretch=np.exp(log_stretch),
        shape=shape if posterior is other else None,
        variance=variance + (earlier.variance if earlier else Surface()),
    )


def _variance(posterior: Posterior, shape: Tails) -> Surface:
    """What the overall shift, the stretch and the shape add at each z, by the delta method."""
    u = shape.standard_at(np.linspace(-_REACH, _REACH, 65), {})
    _, by_u, by_skew, by_weight = bend(u, *posterior.mean[-2:])
    slopes = np.array([-by_u * np.exp(-posterior.mean[-3]), -by_u * u, by_skew, by_weight])
    # Shrinkage can be wrong, so these get the wider variance of a plain estimate.
    slopes /= np.sqrt(posterior.edf[_OVERALL].clip(0.3))[:, None]
    variance = (posterior.covariance[np.ix_(_OVERALL, _OVERALL)] @ slopes * slopes).sum(axis=0)
    return Surface.product(Curve(of=Z, low=-_REACH, high=_REACH, values=variance.tolist()))


def _variance_by_person(
    sample: Sample, design: Design, posterior: Posterior, placed: dict[str, Array]
) -> Surface:
    total, variances = Surface(), np.diag(posterior.covariance) * np.exp(-2 * posterior.mean[-3])
    for factor, own in zip(design.factors, variances[1:-3], strict=True):
        total += Surface.product(factor, factor, coefficient=own)
    for name, values in placed.items():
        count = sample.level_count(name)
        if count and (unseen := np.bincount(values.astype(int), minlength=count) == 0).any():
            total += Surface.product(Levels(of=name, values=(_UNSEEN_LEVEL * unseen).tolist()))
    return total
