"""Gaussian priors whose scales are themselves uncertain, and are averaged over.

Picking one best smoothing parameter is erratic on small samples. Here each group of coefficients
has a range of possible scales, and gets the shrinkage that their posterior average implies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array

_NODES = np.sinh(np.linspace(-1.7, 2.6, 16))
_DF = 5


class Belief(NamedTuple):
    """The prior of one or more coefficients. With a `doubt`, their SDs share an unknown factor."""

    mean: float | Array
    sd: float | Array
    doubt: float = 0.0


@cache
def scale_nodes(doubt: float) -> tuple[Array, Array]:
    """Values of an unknown factor, and their log prior weights.

    Its log is Student's t with scale `doubt`: the heavy tail lets data overrule any belief.
    """
    log_density = -(_DF + 1) / 2 * np.log1p(_NODES**2 / _DF)
    return np.exp(np.minimum(doubt * _NODES, 6)), np.log(np.gradient(_NODES)) + log_density


@dataclass(frozen=True)
class Prior:
    mean: Array
    sd: Array
    doubts: list[tuple[slice, float]]

    @classmethod
    def of(cls, beliefs: Sequence[Belief]) -> "Prior":
        sds = [np.atleast_1d(belief.sd) for belief in beliefs]
        means = [np.full(sd.size, belief.mean) for belief, sd in zip(beliefs, sds, strict=True)]
        edges = np.cumsum([0, *map(len, sds)])
        doubts = [(slice(*edges[i : i + 2]), b.doubt) for i, b in enumerate(beliefs) if b.doubt]
        return cls(np.concatenate(means), np.concatenate(sds), doubts)

    def initial_precision(self) -> Array:
        return np.diag(self.sd**-2.0)

    def learn(self, precision: Array, information: Array, pull: Array) -> Array:
        """A better prior precision, given the likelihood exp(pull·d - d'·information·d / 2).

        d is the coefficients' distance from their prior mean.
        """
        covariance = np.linalg.inv(information + precision)
        distance, learnt = covariance @ pull, precision.copy()
        for own, doubt in self.doubts:
            sd = self.sd[own]
            units = sd[:, None] * sd
            # What the data and all other priors say about this group alone, in units of its SDs.
            marginal = np.linalg.inv(covariance[own, own])
            strength, axes = np.linalg.eigh((marginal - precision[own, own]) * units)
            evidence = (sd * (marginal @ distance[own])) @ axes
            factors, log_prior = scale_nodes(doubt)
            prior = factors[:, None] ** -2.0
            variance = 1 / (np.maximum(strength, 0) + prior)
            log_weights = (
                log_prior + (np.log(variance * prior) + evidence**2 * variance).sum(axis=1) / 2
            )
            weights = np.exp(log_weights - log_weights.max())
            average = (weights @ (variance * prior)) / (weights @ variance)
            learnt[own, own] = (axes * average) @ axes.T / units
        return learnt
