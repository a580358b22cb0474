"""Gaussian priors whose scales are themselves uncertain, and are averaged over.

Picking one best smoothing parameter is erratic on small samples. Here each group of coefficients
has a range of possible scales, and gets the shrinkage that their posterior average implies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array

_NODES = np.sinh(np.linspace(-1.7, 2.6, 16))
_HYPERPRIOR_DF = 5


class NormalPrior(NamedTuple):
    """Independent normal priors on a group of coefficients, one for each value of `sd`.

    With a `log_scale_sd`, the SDs share an unknown factor. Its hyperprior is that its log is
    Student's t on 5 degrees of freedom, with that scale.
    """

    mean: float | Array
    sd: float | Array
    log_scale_sd: float = 0.0

    @property
    def size(self) -> int:
        return np.size(self.sd)

    def repeated(self, count: int) -> "NormalPrior":
        """This prior for each of `count` coefficients, which share any unknown factor."""
        return self._replace(sd=np.full(count, self.sd))


@cache
def scale_nodes(log_scale_sd: float) -> tuple[Array, Array]:
    """Quadrature over the hyperprior: values of the SDs' factor, and their log weights.

    The nodes reach further up than down, as the data may call for a far larger SD.
    """
    log_density = -(_HYPERPRIOR_DF + 1) / 2 * np.log1p(_NODES**2 / _HYPERPRIOR_DF)
    return np.exp(np.minimum(log_scale_sd * _NODES, 6)), np.log(np.gradient(_NODES)) + log_density


@dataclass(frozen=True)
class Prior:
    """The prior of all p coefficients. `hyperpriors` has each group's place and log scale SD."""

    mean: Array
    sd: Array
    hyperpriors: list[tuple[slice, float]]

    @classmethod
    def of(cls, groups: Sequence[NormalPrior]) -> "Prior":
        sds = [np.atleast_1d(group.sd) for group in groups]
        means = [np.full(sd.size, group.mean) for group, sd in zip(groups, sds, strict=True)]
        edges = np.cumsum([0, *map(len, sds)])
        hyperpriors = [
            (slice(*edges[i : i + 2]), b.log_scale_sd)
            for i, b in enumerate(groups)
            if b.log_scale_sd
        ]
        return cls(np.concatenate(means), np.concatenate(sds), hyperpriors)

    def initial_precision(self) -> Array:
        return np.diag(self.sd**-2.0)

    def learn(self, precision: Array, information: Array, linear: Array) -> Array:
        """The (p, p) prior precision that gives each group its mean under the hyperprior.

        The likelihood is exp(linear·d - d'·information·d / 2), where d is the coefficients'
        distance from their prior mean. Each group is updated with the others' `precision` fixed.
        """
        if not self.hyperpriors:
            return precision
        covariance = np.linalg.inv(information + precision)
        members, is_member, factors, log_prior = self._groups
        block = members[:, :, None], members[:, None, :]
        inside = is_member[:, :, None] & is_member[:, None, :]
        sd, padding = self.sd[members], np.eye(members.shape[1])
        units = sd[:, :, None] * sd[:, None, :]
        # Each group's likelihood with the others integrated out, in units of its SDs.
        marginal = np.linalg.inv(np.where(inside, covariance[block], padding)) * inside
        eigenvalues, axes = np.linalg.eigh((marginal - precision[block] * inside) * units)
        pull = sd * np.einsum("gij,gj->gi", marginal, (covariance @ linear)[members])
        evidence = pull[:, None, :] @ axes
        # Arrays from here on are (groups, factors, members). Padding adds nothing to the weights.
        prior = factors[:, :, None] ** -2.0
        variance = 1 / (np.maximum(eigenvalues, 0)[:, None, :] + prior)
        log_fit = (np.log(variance * prior) + evidence**2 * variance).sum(axis=2) / 2
        log_weights = (log_prior + log_fit)[:, None, :]
        weights = np.exp(log_weights - log_weights.max(axis=2, keepdims=True))
        average = (weights @ (variance * prior)) / (weights @ variance)
        learnt, blocks = precision.copy(), (axes * average) @ axes.mT / units
        rows, columns = np.broadcast_arrays(*block)
        learnt[rows[inside], columns[inside]] = blocks[inside]
        return learnt

    @cached_property
    def _groups(self) -> tuple[Array, Array, Array, Array]:
        """The groups padded to one size, as one call for all is much quicker than a call each."""
        starts, stops = np.array([(place.start, place.stop) for place, _ in self.hyperpriors]).T
        members = starts[:, None] + np.arange((stops - starts).max())
        is_member = members < stops[:, None]
        factors, log_prior = np.stack([scale_nodes(sd) for _, sd in self.hyperpriors], axis=1)
        return members * is_member, is_member, factors, log_prior
