"""Functions of a person's covariates, built from lines, curves, levels and formulas.

Everything that scores a person, here and in the modules beside this one, uses element-wise NumPy
operations, `pick` and `as_index` alone, and never branches on a value. The calculators rely on
that: they run this same code on symbols to obtain their formulas.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, singledispatch
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from cognorm.base.arrays import Array, Covariates
from cognorm.base.errors import SettingError
from cognorm.base.schema import Record
from cognorm.study.expressions import parse

# Variables that a surface may use beside the covariates.
STRATUM = "@stratum"
Z = "@z"


@singledispatch
def pick(index: Any, values: Sequence[float] | Array) -> Any:
    """Look up values[index], for a whole-number index of any type."""
    return np.asarray(values).take(np.asarray(index).astype(np.intp, copy=False), mode="clip")


@singledispatch
def as_index(place: Any) -> Any:
    """The whole part of a number that is not negative, as `pick` takes it quickest."""
    return np.asarray(place).astype(np.intp)


class Variables(dict[str, Any]):
    """Covariates that remember where they lie on each grid, since many curves share one."""

    def __init__(self, covariates: Covariates) -> None:
        super().__init__(covariates)
        self._placed: dict[tuple[str, float, float, int], tuple[Any, Any]] = {}
        self._levels: dict[str, Any] = {}

    @classmethod
    def of(cls, covariates: Covariates) -> "Variables":
        return covariates if isinstance(covariates, Variables) else cls(covariates)

    def on_grid(self, name: str, low: float, high: float, pieces: int) -> tuple[Any, Any]:
        """Find how far past `low` a variable lies, up to `high`, and in which of the pieces."""
        if (grid := (name, low, high, pieces)) not in self._placed:
            place = np.clip(self[name], low, high)
            place -= low
            piece = as_index(place * (pieces / (high - low))) if pieces > 1 else 0
            self._placed[grid] = place, piece
        return self._placed[grid]

    def level(self, name: str) -> Any:
        if name not in self._levels:
            value = self[name]
            self._levels[name] = as_index(value) if isinstance(value, np.ndarray) else value
        return self._levels[name]


class Line(Record):
    """The variable's distance from an origin."""

    kind: Literal["line"] = "line"
    of: str
    origin: FiniteFloat = 0.0

    def __call__(self, covariates: Covariates) -> Array:
        return covariates[self.of] - self.origin


class Curve(Record):
    """Straight pieces through evenly spaced values from `low` to `high`, and flat beyond."""

    kind: Literal["curve"] = "curve"
    of: str
    low: FiniteFloat
    high: FiniteFloat
    values: Annotated[tuple[FiniteFloat, ...], Field(min_length=2)]

    @model_validator(mode="after")
    def _has_width(self) -> Self:
        if self.low >= self.high:
            raise SettingError("low_not_below_high")
        return self

    def __call__(self, covariates: Covariates) -> Array:
        pieces = len(self.values) - 1
        place, piece = Variables.of(covariates).on_grid(self.of, self.low, self.high, pieces)
        intercepts, slopes = _straight_pieces(self.values, self.high - self.low)
        if pieces == 1:
            return intercepts[0] + slopes[0] * place
        value = pick(piece, slopes)
        value *= place  # in place, as a new array takes as long as the product
        value += pick(piece, intercepts)
        return value


@lru_cache(maxsize=1024)
def _straight_pieces(values: tuple[float, ...], width: float) -> tuple[Array, Array]:
    """Each piece's intercept and slope, and a flat piece for the upper end itself."""
    pieces_a_unit = (len(values) - 1) / width
    rises = np.diff([*values, values[-1]])
    return values - rises * np.arange(len(values)), rises * pieces_a_unit


class Levels(Record):
    """A value for each level of a categorical covariate, or for each stratum."""

    kind: Literal["levels"] = "levels"
    of: str
    values: Annotated[tuple[FiniteFloat, ...], Field(min_length=1)]

    def __call__(self, covariates: Covariates) -> Array:
        return pick(Variables.of(covariates).level(self.of), self.values)


class Formula(Record):
    """A term as a paper prints it. It has a value for everyone whom the norms cover."""

    kind: Literal["formula"] = "formula"
    text: str

    @model_validator(mode="after")
    def _readable(self) -> Self:
        parse(self.text)
        return self

    @property
    def of(self) -> tuple[str, ...]:
        return parse(self.text).names

    def __call__(self, covariates: Covariates) -> Any:
        return parse(self.text).guarded(covariates)[0]


Factor = Annotated[Line | Curve | Levels | Formula, Field(discriminator="kind")]


class Term(Record):
    """A coefficient times a product of factors."""

    coefficient: FiniteFloat = 1.0
    factors: Annotated[tuple[Factor, ...], Field(min_length=1)]

    def __call__(self, covariates: Covariates) -> Array:
        product = self.factors[0](covariates)
        for factor in self.factors[1:]:
            product = product * factor(covariates)
        return product if self.coefficient == 1 else self.coefficient * product


class Surface(Record):
    """A constant plus a sum of terms. With no terms, its value is a plain number."""

    constant: FiniteFloat = 0.0
    terms: tuple[Term, ...] = ()

    def __call__(self, covariates: Covariates) -> Any:
        variables = Variables.of(covariates)
        return sum((term(variables) for term in self.terms), self.constant)

    def __add__(self, other: "Surface") -> "Surface":
        return Surface(constant=self.constant + other.constant, terms=self.terms + other.terms)

    def __mul__(self, scale: float) -> "Surface":
        terms = (Term(coefficient=t.coefficient * scale, factors=t.factors) for t in self.terms)
        return Surface(constant=self.constant * scale, terms=tuple(terms))

    @classmethod
    def product(cls, *factors: Factor, coefficient: float = 1.0) -> "Surface":
        return cls(terms=(Term(coefficient=coefficient, factors=factors),))

    @classmethod
    def by_stratum(cls, values: Iterable[float]) -> "Surface":
        return cls.product(Levels(of=STRATUM, values=tuple(values)))
