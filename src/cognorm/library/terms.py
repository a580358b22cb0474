"""An equation's terms as a paper writes them: "(age - 65)^2", "education <= 12", "sex = female"."""

import re
from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat

from cognorm.base.errors import suggestion
from cognorm.base.schema import Record
from cognorm.model.fitted import Span
from cognorm.model.surface import Formula, Levels, Line, Surface
from cognorm.study.expressions import parse
from cognorm.study.settings import Study

_MAX_LENGTH = 200
_GRID_POINTS = 40_000

Coefficient = Annotated[FiniteFloat, Field(ge=-1e15, le=1e15)]
"""Bounded, so that no sum of terms overflows."""


class Equation(Record):
    """intercept + Σ coefficient × term."""

    intercept: Coefficient = 0.0
    coefficients: Annotated[dict[str, Coefficient], Field(max_length=40)] = {}

    def terms(self, study: Study, covers: Mapping[str, Span]) -> list[Surface]:
        return [_term(text, study, covers) for text in self.coefficients]

    def surface(self, study: Study, covers: Mapping[str, Span]) -> Surface:
        slopes = zip(self.terms(study, covers), self.coefficients.values(), strict=True)
        return sum((term * slope for term, slope in slopes), Surface(constant=self.intercept))


def _term(text: str, study: Study, covers: Mapping[str, Span]) -> Surface:
    """A product of factors, each a level or a formula in numeric covariates."""
    try:
        if len(text) > _MAX_LENGTH:
            raise ValueError(f"it has over {_MAX_LENGTH} characters. Give each term its own line.")
        plain = text.replace("**", "^").replace("−", "-").replace("×", "*")
        parts = [text] if text in study.covariates else _split(plain, "*")
        if len(parts) > 1 and any("=" not in p and len(_split(p, "+-")) > 1 for p in parts):
            raise ValueError('put each difference in brackets, as in "(age - 65) * education".')
        return Surface.product(*(_factor(part.strip(), study, covers) for part in parts))
    except ValueError as error:
        raise ValueError(f'in the term "{text[:_MAX_LENGTH]}", {error}') from None


def _split(text: str, signs: str) -> list[str]:
    """At each of the signs that is outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character in signs and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _factor(text: str, study: Study, covers: Mapping[str, Span]) -> Line | Formula | Levels:
    if text in covers:
        return Line(of=text)
    if match := re.fullmatch(r"\(?\s*([^<>!]+?)\s*=+\s*(.+?)\s*\)?", text):
        name, level = match[1], match[2]
        if name in study.covariates and (levels := study.covariates[name].levels):
            if level not in levels:
                raise ValueError(f'{name} has no level "{level}". {suggestion(level, levels)}')
            return Levels(of=name, values=tuple(float(other == level) for other in levels))
        if name in covers:  # more likely a code for a category than an exact value
            raise ValueError(f"{name} has no levels. Declare them in [covariates.{name}].")
    names = [text] if text in study.covariates else parse(text).names
    for name in names:
        if name in study.covariates and (levels := study.covariates[name].levels):
            last = list(levels)[-1]
            raise ValueError(f'say which level the coefficient is for: "{name} = {last}".')
        if name not in covers:
            known = suggestion(name, [*study.covariates, *covers])
            raise ValueError(f'"{name}" is not a covariate of this test. {known}')
    if not names:
        raise ValueError('each part needs a covariate; join parts with "*".')
    _check_defined(text, {name: covers[name] for name in names})
    return Formula(text=text)


def _check_defined(text: str, covers: Mapping[str, Span]) -> None:
    """On a grid that, between whole ends and for one or two covariates, has each whole value."""
    most = max(1, int(_GRID_POINTS ** (1 / len(covers))) - 1)
    axes = [
        np.linspace(low, high, 1 + int(np.clip(np.ceil(high - low), 1, most)))
        for low, high in covers.values()
    ]
    grid = dict(zip(covers, map(np.ravel, np.meshgrid(*axes)), strict=True))
    if (bad := np.flatnonzero(~np.isfinite(parse(text)(grid)))).size:
        place = ", ".join(f"{name} {values[bad[0]]:g}" for name, values in grid.items())
        raise ValueError(f"there is no value at {place}. Narrow what the norms cover.")
