"""A fit's uncertainty, condensed into a surface that is quick to evaluate and easy to export."""

from itertools import combinations

import numpy as np

from cognorm.base.arrays import Array, Covariates
from cognorm.methods.sample import Sample
from cognorm.model.surface import Curve, Levels, Surface
from cognorm.smoothing.basis import Basis, combine, design, span_of
from cognorm.study.roles import AGE

_KNOTS = {AGE: 13}
_MAX_PAIRED = 4


def probe_covariates(sample: Sample, count: int) -> dict[str, Array]:
    """Made-up people spread evenly over each covariate's range, in a fixed shuffled order."""
    rng, covariates = np.random.default_rng(0), {}
    for name in sorted(sample.covariates):
        values = sample.covariates[name]
        if sample.level_count(name):
            # Levels go by how they score, so that their names and codes change nothing.
            levels, index = np.unique(values, return_inverse=True)
            even = np.resize(
                levels[np.argsort(np.bincount(index, sample.score - sample.score.mean()))], count
            )
        else:
            even = np.linspace(*span_of(values), count)
        covariates[name] = rng.permutation(even)
    return covariates


def covariate_bases(sample: Sample) -> list[Basis]:
    """A free curve for each covariate, and a product of lines for each pair."""
    bases, lines = [], []
    for name, values in sample.covariates.items():
        if count := sample.level_count(name):
            bases.append(Basis(name, np.eye(count)))
        else:
            bases.append(Basis(name, np.eye(_KNOTS.get(name, 7)), span_of(values)))
        if count in (0, 2):
            lines.append(Basis(name, np.array([[-1.0], [1.0]]), None if count else span_of(values)))
    for one, other in combinations(lines[:_MAX_PAIRED], 2):
        partner: Curve | Levels = other.factor(np.ones(1))
        bases.append(Basis(one.of, one.table, one.span, partner))
    return bases


def condense(bases: list[Basis], probes: Covariates, leverage: Array) -> Surface:
    """The sum of `bases` with the least relative error at the probes. `leverage` is (probes,)."""
    columns = design(bases, probes, leverage.size) / leverage
    gram = columns @ columns.T
    gram[np.diag_indices_from(gram)] += 1e-8 * gram[0, 0]
    # Relative least squares runs a little low, so rescale to be right on average.
    coefficients = np.linalg.solve(gram, columns.sum(axis=1))
    return combine(bases, coefficients / (coefficients @ columns).mean())
