"""A paper's regression equation, as the one fitted form."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, FiniteFloat, Tag, model_validator

from cognorm.base.schema import Positive
from cognorm.library.terms import Coefficient, Equation
from cognorm.model.battery import Matrix, check_correlations
from cognorm.model.distribution import Distribution
from cognorm.model.fitted import Span
from cognorm.model.shape import Warp
from cognorm.model.surface import Surface
from cognorm.model.uncertainty import Uncertainty
from cognorm.study.measures import Interval, Test
from cognorm.study.settings import Study

_TRANSFORMS = {"ln": np.log, "log10": np.log10, "sqrt": np.sqrt, "ln(x+1)": np.log1p}
_ROUNDING = 1e-9
_KNOT_RATIO = 1.02
_KNOT_SPAN = (0.01, 1e6)


class Regression(Equation):
    """Expected score = intercept + Σ coefficient × term, with a residual SD of `sd`.

    `means`, `sds` and `correlations` describe the terms in the paper's sample, in their order.
    With `n`, they give the leverage that an interval needs.
    """

    intercept: Coefficient
    sd: Annotated[
        Annotated[Positive, Tag("number")] | Annotated[Equation, Tag("equation")],
        Discriminator(lambda given: "equation" if isinstance(given, Mapping) else "number"),
    ]
    predicts: Literal["raw"] | None = None
    """Confirms an equation that looks like one for scaled scores."""
    possible: Interval | None = None
    """The predictions that can be believed. By default, the test's range."""
    transform: Literal["ln", "log10", "sqrt", "ln(x+1)"] | None = None
    n: Annotated[int, Field(ge=2)] | None = None
    means: tuple[FiniteFloat, ...] = ()
    sds: tuple[Positive, ...] = ()
    correlations: Matrix = ()

    @model_validator(mode="after")
    def _all_or_nothing_for_an_interval(self) -> Self:
        size = len(self.coefficients)
        if self.n and self.n < size + 2:
            raise ValueError(f"n = {self.n} is too few for {size} coefficients; check it")
        if self.means or self.sds or self.correlations:
            rows = self.correlations or ((1.0,),)
            if not self.n or {len(row) for row in (self.means, self.sds, rows, *rows)} != {size}:
                raise ValueError(
                    f"an interval needs n, and the means, sds and correlations of all {size} "
                    "terms in their order; give all of them, or n alone"
                )
            check_correlations(np.array(rows))
        return self

    def distribution(self, test: Test, study: Study, covers: Mapping[str, Span]) -> Distribution:
        sd = self.sd if isinstance(self.sd, Equation) else Equation(intercept=self.sd)
        return Distribution(
            centre=self.surface(study, covers) * test.sign,
            spread=sd.surface(study, covers),
            warp=_warp(self.transform, test) if self.transform else None,
            uncertainty=self._uncertainty(self.terms(study, covers)),
        )

    def centres(self, test: Test) -> tuple[float, float] | None:
        """The possible predictions, oriented and transformed as the equation's are."""
        ends = np.array(self.possible or test.range)
        if self.transform:
            with np.errstate(divide="ignore"):
                ends = _TRANSFORMS[self.transform](np.maximum(ends, 0))
        low, high = sorted((ends * test.sign).tolist())
        return (low - _ROUNDING, high + _ROUNDING) if np.isfinite(ends).any() else None

    def _uncertainty(self, terms: list[Surface]) -> Uncertainty | None:
        """Leverage = 1 / n + d' S⁻¹ d / (n - 1), for distances d from the means."""
        if not self.n or (terms and not self.means):
            return None
        leverage = Surface(constant=1 / self.n)
        if terms:
            covariance = np.array(self.correlations or 1.0) * np.outer(self.sds, self.sds)
            inverse = np.linalg.inv(covariance) / (self.n - 1)
            pulls = inverse @ self.means
            leverage += Surface(constant=float(pulls @ self.means))
            for term, pull in zip(terms, pulls, strict=True):
                leverage += term * (-2 * pull)
            for (one, other), weight in zip(product(terms, terms), inverse.flat, strict=True):
                factors = one.terms[0].factors + other.terms[0].factors
                leverage += Surface.product(*factors, coefficient=weight)
        return Uncertainty(leverage=leverage, df=Surface(constant=self.n - len(terms) - 1))


def _warp(transform: str, test: Test) -> Warp:
    """The transform in straight pieces, on oriented scores."""
    low, high = np.clip(test.range, *_KNOT_SPAN)
    if test.range[0] < 0 or low == high:
        raise ValueError(f"{transform} needs positive scores, but the range is {list(test.range)}")
    scores = np.geomspace(low, high, 2 + int(np.log(high / low) / np.log(_KNOT_RATIO)))
    if test.range[0] == 0:
        if transform in ("ln", "log10"):
            raise ValueError(
                f"{transform} has no value at 0. Start the range at the lowest real score, "
                'or check whether the paper used transform = "ln(x+1)".'
            )
        scores = np.append(0, scores)
    function = _TRANSFORMS[transform]
    oriented, values = (test.sign * a[:: test.sign] for a in (scores, function(scores)))
    return Warp(scores=oriented.tolist(), values=values.tolist())
