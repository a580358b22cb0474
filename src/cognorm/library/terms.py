"""A regression's terms as a paper writes them: "age", "(age - 65)^2", "age * sex = female"."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cognorm.base.errors import suggestion
from cognorm.base.message import listing
from cognorm.model.fitted import Span
from cognorm.model.surface import Curve, Levels, Line, Surface
from cognorm.study.settings import Study

FUNCTIONS: dict[str, Callable[..., Any]] = {"ln": np.log, "log10": np.log10, "sqrt": np.sqrt}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
_MIN_PIECES = 400
_LONGEST = 200


def read_term(text: str, study: Study, covers: Mapping[str, Span]) -> Surface:
    """A product of factors, each a level or a formula in one numeric covariate."""
    try:
        if len(text) > _LONGEST:
            raise ValueError(f"it has over {_LONGEST} characters. Give each term its own line.")
        plain = text.replace("**", "^").replace("−", "-").replace("²", "^2").replace("×", "*")
        parts = [text] if text in study.covariates else _split(plain, "*")
        if len(parts) > 1 and any("=" not in p and len(_split(p, "+-")) > 1 for p in parts):
            raise ValueError('put each difference in brackets, as in "(age - 65) * education".')
        return Surface.product(*(_factor(part.strip(), study, covers) for part in parts))
    except ValueError as error:
        raise ValueError(f'in the term "{text[:_LONGEST]}", {error}') from None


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


def _factor(text: str, study: Study, covers: Mapping[str, Span]) -> Line | Curve | Levels:
    if match := re.fullmatch(r"\(?\s*(.+?)\s*=+\s*(.+?)\s*\)?", text):
        name, level = _known(match[1], study), match[2]
        levels = study.covariates[name].levels
        if not levels:
            raise ValueError(f"{name} has no levels. Declare them in [covariates.{name}].")
        if level not in levels:
            raise ValueError(f'{name} has no level "{level}". {suggestion(level, levels)}')
        return Levels(of=name, values=tuple(float(other == level) for other in levels))
    if text in covers:
        return Line(of=text)
    tree = ast.Name(text) if text in study.covariates else _parsed(text)
    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    names = {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and n not in called}
    if len(names) != 1:
        raise ValueError('each part needs exactly one covariate; join parts with "*".')
    name = _known(names.pop(), study)
    if levels := study.covariates[name].levels:
        raise ValueError(f'say which level the coefficient is for: "{name} = {list(levels)[-1]}".')
    return _tabulated(tree, name, *covers[name])


def _known(name: str, study: Study) -> str:
    if name not in study.covariates:
        raise ValueError(f'"{name}" is not a covariate. {suggestion(name, study.covariates)}')
    return name


def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(text.replace("^", "**"), mode="eval").body
    except SyntaxError:
        raise ValueError('the formula is unreadable. An example: "(age - 65)^2".') from None


def _tabulated(tree: ast.expr, name: str, low: float, high: float) -> Line | Curve:
    """The formula over the covered range; between whole ends, exact at each whole value."""
    units = int(np.clip(np.ceil(high - low), 1, _MIN_PIECES))
    grid = np.linspace(low, high, units * -(-_MIN_PIECES // units) + 1)
    with np.errstate(all="ignore"):
        values = _value(tree, grid)
    if not np.isfinite(values).all():
        bad = grid[~np.isfinite(values)][0]
        raise ValueError(f"there is no value at {name} {bad:g}. Narrow what {name} covers.")
    if np.ptp(grid - values) < 1e-9:
        return Line(of=name, origin=grid[0] - values[0])
    return Curve(of=name, low=low, high=high, values=tuple(values.tolist()))


def _value(node: ast.expr, covariate: Any) -> Any:
    match node:
        case ast.Name():
            return covariate
        case ast.Constant(value=int(number) | float(number)):
            return np.float64(number)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, covariate), _value(right, covariate))
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand, covariate))
        case ast.Call(ast.Name(function), [argument], []) if function in FUNCTIONS:
            return FUNCTIONS[function](_value(argument, covariate))
    raise ValueError(
        f"a formula may use numbers with a decimal point, + - * / ^ and {listing(FUNCTIONS)}."
    )
