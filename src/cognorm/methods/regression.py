"""Least squares on the covariates, which `linear` is and the smooth methods start from."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cognorm.base.arrays import Array
from cognorm.base.errors import FitError
from cognorm.methods.sample import Sample
from cognorm.model.surface import Levels, Line, Surface, Term

MIN_CONTROLS_PER_COEFFICIENT = 5
"""With fewer, over about 8% of new healthy people would fall below the 5th percentile."""
_REDUNDANT_R2 = 0.99


@dataclass(frozen=True)
class Design:
    """The columns of a regression: a centred line for each numeric covariate, and a centred
    indicator for each level but the first. `matrix` is (n, 1 + columns), the constant first."""

    factors: list[Line | Levels]
    matrix: Array

    @classmethod
    def of(cls, sample: Sample) -> "Design":
        factors: list[Line | Levels] = []
        for name, values in sample.covariates.items():
            if count := sample.level_count(name):
                shares = np.bincount(values.astype(int), sample.weights, count) / sample.n
                for level in np.flatnonzero(shares)[1:]:
                    indicator = (np.arange(count) == level) - shares[level]
                    factors.append(Levels(of=name, values=indicator.tolist()))
            else:
                factors.append(Line(of=name, origin=sample.weights @ values / sample.n))
        return cls.from_factors(factors, sample)

    @classmethod
    def from_factors(cls, factors: list[Line | Levels], sample: Sample) -> "Design":
        columns = [np.ones(sample.score.size), *(factor(sample.covariates) for factor in factors)]
        return cls(factors, np.array(columns).T)

    def columns(self) -> dict[str, list[int]]:
        """Where each covariate lies among the factors."""
        groups: dict[str, list[int]] = {}
        for column, factor in enumerate(self.factors):
            groups.setdefault(factor.of, []).append(column)
        return groups

    def gram(self, weights: Array) -> Array:
        return self.matrix.T @ (self.matrix * weights[:, None])

    def surface(self, coefficients: Array) -> Surface:
        """The fitted values, as an intercept, slopes, and differences from each first level."""
        constant, terms = coefficients[0], []
        differences: dict[str, Array] = {}
        for factor, slope in zip(self.factors, coefficients[1:], strict=True):
            if isinstance(factor, Line):
                constant -= slope * factor.origin
                terms.append(Term(coefficient=slope, factors=(Line(of=factor.of),)))
            else:
                indicator = np.array(factor.values) - min(factor.values)
                constant += slope * min(factor.values)
                differences[factor.of] = differences.get(factor.of, 0) + slope * indicator
        terms += [Term(factors=(Levels(of=k, values=v.tolist()),)) for k, v in differences.items()]
        return Surface(constant=constant, terms=tuple(terms))

    def leverage(self, inverse: Array, n: float) -> Surface:
        """x'(X'WX)⁻¹x. `inverse` leaves out the constant, which adds 1 / n to centred columns."""
        groups, total = self.columns(), Surface(constant=1 / n)
        for group in groups.values():
            first, block = self.factors[group[0]], inverse[np.ix_(group, group)]
            if isinstance(first, Line):
                total += Surface.product(first, first, coefficient=block.item())
            else:
                values = self._level_values(group)
                squares = ((block @ values) * values).sum(axis=0)
                total += Surface.product(Levels(of=first.of, values=squares.tolist()))
        for pair in combinations(groups.values(), 2):
            narrow, wide = sorted(pair, key=len)
            for column in narrow:
                partner, row = self.factors[wide[0]], 2 * inverse[column, wide]
                if isinstance(partner, Levels):
                    values = row @ self._level_values(wide)
                    partner, row = Levels(of=partner.of, values=values.tolist()), np.ones(1)
                total += Surface.product(self.factors[column], partner, coefficient=row.item())
        return total

    def _level_values(self, columns: list[int]) -> Array:
        return np.array([f.values for c in columns if isinstance(f := self.factors[c], Levels)])


@dataclass(frozen=True)
class Regression:
    design: Design
    coefficients: Array
    residuals: Array
    df: float
    sd: float
    adjusted_r2: float

    @classmethod
    def of(cls, sample: Sample) -> "Regression":
        design, weights = Design.of(sample), sample.weights
        df = sample.n - design.matrix.shape[1]
        refuse_too_few(sample, design.matrix.shape[1], MIN_CONTROLS_PER_COEFFICIENT)
        coefficients = np.linalg.solve(
            design.gram(weights), design.matrix.T @ (weights * sample.score)
        )
        residuals = sample.score - design.matrix @ coefficients
        r2 = adjusted_r2(sample.score, residuals, weights, df)
        if r2 > 1 - 1e-10:
            raise FitError("score_determined_by_covariates")
        sd = float(np.sqrt(weights @ residuals**2 / df))
        return cls(design, coefficients, residuals, df, sd, r2)

    def slope(self, covariate: str) -> float:
        names = [factor.of for factor in self.design.factors]
        return float(self.coefficients[1 + names.index(covariate)])


def adjusted_r2(values: Array, residuals: Array, weights: Array, df: float) -> float:
    """`weights` sum to the number of observations, and `df` is what the fit leaves of it."""
    total = weights @ (values - weights @ values / weights.sum()) ** 2
    return float(1 - (weights @ residuals**2 / df) / (total / (weights.sum() - 1)))


def refuse_too_few(sample: Sample, coefficients: int, controls_each: float) -> None:
    if round(sample.n) < (needed := round(coefficients * controls_each)):
        raise FitError(
            "too_few_for_coefficients",
            controls=sample.size_message,
            coefficients=coefficients,
            needed=needed,
        )


def refuse_redundant(sample: Sample) -> None:
    """Name the first covariate that the earlier ones all but determine."""
    design = Design.of(sample)
    if design.matrix.shape[1] >= sample.score.size:  # then some always follow from the others
        refuse_too_few(sample, design.matrix.shape[1], MIN_CONTROLS_PER_COEFFICIENT)
    gram = design.gram(sample.weights)
    scale = np.sqrt(np.diag(gram)[1:])
    correlation = gram[1:, 1:] / np.outer(scale, scale)
    unexplained = np.diag(np.linalg.cholesky(correlation + 1e-9 * np.eye(scale.size))) ** 2
    for column, factor in enumerate(design.factors):
        # Indicators of one covariate may be strongly related to each other, and still be needed.
        if unexplained[column] < (1 - _REDUNDANT_R2 if isinstance(factor, Line) else 1e-6):
            slopes = np.linalg.solve(correlation[:column, :column], correlation[:column, column])
            sources = {design.factors[i].of: None for i in np.flatnonzero(np.abs(slopes) > 0.05)}
            sources.pop(factor.of, None)
            raise FitError("redundant_covariate", covariate=factor.of, others=list(sources))
