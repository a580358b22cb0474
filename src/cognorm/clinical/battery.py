"""What a norm file holds about its tests taken together: summaries of the controls' z-scores."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator
from scipy import special

from cognorm.arrays import (
    Array,
    People,
    blurred,
    effective_count,
    publishable_correlation,
    publishable_counts,
)
from cognorm.norms.batch import score_test
from cognorm.norms.fitted import FittedTest
from cognorm.norms.scorer import assess
from cognorm.norms.strata import FEWEST_CONTROLS
from cognorm.schema import Ordered, Record
from cognorm.study import Positive, Study

CUTS = np.linspace(-3, 0, 13)
"""The z-scores at which each test's share of low controls is recorded."""
_TRUST_IN_CURVE = 200
"""The normal curve counts for this many controls beside the share that was observed."""
_LEAST_EIGENVALUE = 1e-3
_LEVERAGE_PROBES = 500

Matrix = tuple[tuple[FiniteFloat, ...], ...]


class Member(Record):
    """One test's z among the controls.

    `spent` is the number of parameters that its norms took from them. `low_offsets`, one for each
    of `CUTS`, is how far the normal deviate of the share at or below the cut lies from the cut.
    `parts` names the tests whose raw scores add up to this one.
    """

    mean: FiniteFloat = 0.0
    sd: Positive = 1.0
    spent: Annotated[FiniteFloat, Field(ge=1)] = 1.0
    low_offsets: Annotated[
        tuple[FiniteFloat, ...], Field(min_length=CUTS.size, max_length=CUTS.size)
    ] = (0.0,) * CUTS.size
    parts: tuple[str, ...] = ()


class Battery(Record):
    """The correlations of the controls' z-scores.

    `pairs` is the effective number of controls behind each, and 0 where too few took both tests.
    """

    members: Ordered[Member]
    correlations: Matrix
    pairs: Matrix

    @model_validator(mode="after")
    def _a_correlation_matrix(self) -> Self:
        size = len(self.members)
        if {len(row) for m in (self.correlations, self.pairs) for row in (m, *m)} != {size}:
            raise ValueError(f"there must be a row and a column for each of the {size} tests")
        check_correlations(np.array(self.correlations))
        return self

    def between(self, one: str, other: str) -> tuple[float, float]:
        """Two tests' correlation, and the number of controls behind it."""
        row, column = map(list(self.members).index, (one, other))
        return self.correlations[row][column], self.pairs[row][column]

    def lacks_a_pair(self, taken: Mapping[str, Any]) -> Any:
        """Where two of the tests taken have no known correlation. Element-wise."""
        lacks, names = np.False_, list(self.members)
        for row, column in np.argwhere(np.triu(np.array(self.pairs) == 0, 1)):
            lacks = lacks | (taken.get(names[row], False) & taken.get(names[column], False))
        return lacks


def check_correlations(matrix: Array) -> None:
    if not (np.allclose(matrix, matrix.T) and np.allclose(np.diag(matrix), 1)):
        raise ValueError("correlations must be symmetric, with 1 on the diagonal")
    if np.linalg.eigvalsh(matrix)[0] < 1e-9:
        raise ValueError("no data can have these correlations together; check them for a slip")


def fit_battery(
    study: Study,
    tests: Mapping[str, FittedTest],
    people: Mapping[str, People],
    scores: Mapping[str, Array],
    weights: Array,
) -> Battery | None:
    """Each figure uses every control who has the test, or both of a pair. Mappings are by test."""
    if len(tests) < 2:
        return None
    weights = weights / weights.max()
    z = np.array([score_test(study, k, tests[k], scores[k], people[k]).z for k in tests])
    parts = _parts_of_totals({name: scores[name] for name in tests})
    members = {}
    for name, own in zip(tests, z, strict=True):
        rows = np.flatnonzero(np.isfinite(own))
        probes = rows[:: 1 + rows.size // _LEVERAGE_PROBES]
        some = {key: values[probes] for key, values in people[name].items()}
        leverage = assess(study, name, tests[name], scores[name][probes], some).standing.leverage
        usual = np.average(np.broadcast_to(leverage, probes.shape), weights=weights[probes])
        members[name] = _member(own[rows], weights[rows], float(usual), parts.get(name, ()))
    correlations, pairs = _correlations(z, weights)
    return Battery(members=members, correlations=_stored(correlations), pairs=_stored(pairs))


def _member(z: Array, weights: Array, leverage: float, parts: tuple[str, ...]) -> Member:
    n, shares = round(effective_count(weights)), weights / weights.sum()
    spent = round(float(np.clip(leverage * n, 1, max(n / 2, 1))), 1)
    df, mean = max(n - spent, 1), shares @ z
    sd = np.sqrt(shares @ (z - mean) ** 2 * n / df)
    observed = np.bincount(np.searchsorted(CUTS, z), shares, CUTS.size + 1).cumsum()[:-1]
    in_theory = special.stdtr(df, CUTS / np.sqrt(1 + spent / n))
    low = (publishable_counts(n * observed) + _TRUST_IN_CURVE * in_theory) / (n + _TRUST_IN_CURVE)
    return Member(
        # Exact ones would undo the rounding of the norms' own means and SDs.
        mean=blurred(mean, sd, n),
        sd=blurred(sd, sd / 2, n) or 1.0,
        spent=spent,
        low_offsets=(special.ndtri(low) - CUTS).round(4).tolist(),
        parts=parts,
    )


def _correlations(z: Array, weights: Array) -> tuple[Array, Array]:
    """Weighted correlations of the rows of `z`, and the effective count behind each."""
    has = np.isfinite(z).astype(float)
    z, weighted = np.nan_to_num(z), has * weights
    with np.errstate(all="ignore"):
        total = weighted @ has.T
        mean = z @ weighted.T / total
        variance = (z * z) @ weighted.T / total - mean**2
        matrix = ((z * weights) @ z.T / total - mean * mean.T) / np.sqrt(variance * variance.T)
        pairs = np.round(total**2 / (weighted @ weighted.T))
        known = (pairs >= FEWEST_CONTROLS) & (np.minimum(variance, variance.T) > 1e-12)
    pairs = np.where(known, pairs, 0)
    for row, column in np.argwhere(np.triu(known, 1)):
        r = publishable_correlation(matrix[row, column], pairs[row, column])
        matrix[row, column] = matrix[column, row] = r
    between = known & ~np.eye(len(z), dtype=bool)
    matrix = np.where(known, matrix, matrix[between].mean() if between.any() else 0)
    np.fill_diagonal(matrix, 1)
    # Correlations from different controls need not fit together; take the nearest that do.
    values, vectors = np.linalg.eigh(matrix)
    matrix = (vectors * np.maximum(values, _LEAST_EIGENVALUE)) @ vectors.T
    scale = np.sqrt(np.diag(matrix))
    return (matrix / np.outer(scale, scale)).round(7), pairs


def _parts_of_totals(scores: Mapping[str, Array]) -> dict[str, tuple[str, ...]]:
    """The tests whose raw score is a sum of others, each with those others."""
    raw = np.array(list(scores.values()))
    raw = raw[:, np.isfinite(raw).all(axis=0)]
    if raw.shape[1] < len(raw) + FEWEST_CONTROLS:
        return {}
    names, covariance = list(scores), np.cov(raw)
    plain: list[int] = []
    totals = {}
    for test in np.argsort(np.diag(covariance), kind="stable"):  # a total varies more than a part
        shared = covariance[plain, test]
        slopes = np.linalg.solve(covariance[np.ix_(plain, plain)], shared)
        if slopes @ shared < 0.999 * covariance[test, test]:
            plain.append(test)
        elif covariance[test, test] > 0:
            sizes = np.abs(slopes) * np.sqrt(np.diag(covariance)[plain] / covariance[test, test])
            totals[names[test]] = tuple(names[i] for i in sorted(np.array(plain)[sizes > 0.02]))
    return totals


def _stored(matrix: Array) -> Matrix:
    return tuple(map(tuple, matrix.tolist()))
