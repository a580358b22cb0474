"""Symbols: values that record what NumPy is asked to do with them, instead of doing it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from cognorm.base.arrays import Array, Numeric
from cognorm.clinical.result import across_rows
from cognorm.model.search import interpolate
from cognorm.model.surface import as_index, pick

Step = tuple[Any, ...]
"""An operation's name, then its operands: earlier steps by index.

Only these hold something else: ("constant", number), ("input", field, part), and ("pick" or
"search", step, table). Truth is 1 or 0.
"""

PRIMITIVES = (
    *("add", "subtract", "multiply", "divide", "power", "minimum", "maximum"),
    *("absolute", "sign", "floor", "sqrt", "exp", "log", "sinh", "cosh", "arcsinh"),
    *("less", "less_equal", "equal", "logical_and", "logical_or", "logical_not", "ndtr", "ndtri"),
)
"""The ufuncs that a calculator implements, beside "where" and the lookups."""
LOOKUPS = ("pick", "search")
PAGE_ONLY = ("stdtr",)
"""A spreadsheet's t distribution takes only whole degrees of freedom."""

_HUGE = 1e300
"""Stands for infinity, which neither JSON nor a spreadsheet has."""
_NEUTRAL = {
    "add": 0,
    "multiply": 1,
    "minimum": math.inf,
    "maximum": -math.inf,
    "logical_and": 1,
    "logical_or": 0,
}
"""The operand that leaves the other one unchanged."""
_ABSORBING = {"logical_and": 0, "logical_or": 1}
"""The operand that is the result, whatever the other one is."""


class Tape:
    """The steps so far, each distinct one once, and the lookup tables that they use.

    On a tape `over_rows`, an input may have a value for each row of the page.
    """

    def __init__(self, over_rows: bool = False) -> None:
        self.over_rows = over_rows
        self.steps: dict[Step, int] = {}
        self.tables: dict[tuple[float, ...], int] = {}

    def record(self, *step: Any) -> "Symbol":
        """Add a step, unless the tape has it already, and return its symbol."""
        return Symbol(self, self.steps.setdefault(step, len(self.steps)))

    def index(self, value: Numeric) -> int:
        """Return the step of a symbol, or of a constant."""
        if isinstance(value, Symbol):
            return value.index
        if getattr(value, "ndim", 0) or math.isnan(value):
            raise TypeError(f"a calculator works on single numbers, not {value!r}")
        return self.record("constant", min(max(float(value), -_HUGE), _HUGE)).index

    def apply(self, operation: str, *operands: Any) -> Any:
        """Record an operation, unless a constant operand makes it needless."""
        indices = [self.index(operand) for operand in operands]
        if operation in _NEUTRAL:
            for one, other in (operands, operands[::-1]):
                if not isinstance(other, Symbol) and other == _NEUTRAL[operation]:
                    return one
                if not isinstance(other, Symbol) and other == _ABSORBING.get(operation):
                    return np.bool_(other)
        return self.record(operation, *indices)

    def look_up(self, operation: str, key: "Symbol", values: Array) -> "Symbol":
        table = tuple(np.clip(np.asarray(values, float), -_HUGE, _HUGE).tolist())
        return self.record(operation, key.index, self.tables.setdefault(table, len(self.tables)))


@dataclass(eq=False, slots=True)
class Symbol(NDArrayOperatorsMixin):
    """A value that stands for one step on a tape."""

    tape: Tape
    index: int

    def __hash__(self) -> int:
        return id(self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        name = ufunc.__name__
        # `out` comes from operators such as +=, which bind the name to the result anyway.
        if method == "__call__" and options.keys() <= {"out"}:
            if name in PRIMITIVES or name in PAGE_ONLY:
                return self.tape.apply(name, *operands)
            if name in _DERIVED:
                return _DERIVED[name](*operands)
        raise TypeError(f"the calculators cannot express {name}")

    def __array_function__(self, function: Any, _: Any, operands: Any, options: Any) -> Any:
        if function not in _FUNCTIONS:
            raise TypeError(f"the calculators cannot express {function.__name__}")
        return _FUNCTIONS[function](*operands, **options)

    def __bool__(self) -> NoReturn:
        raise TypeError("code that a calculator evaluates must not branch on a value")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("code that a calculator evaluates must be element-wise")


@pick.register
def _pick(index: Symbol, values: Array) -> Numeric:
    return index.tape.look_up("pick", index, values) if np.ptp(values) else np.float64(values[0])


@across_rows.register
def _across_rows(marks: Symbol) -> Numeric:
    return marks.tape.apply("total", marks) if marks.tape.over_rows else marks


as_index.register(Symbol, np.floor)


def _where(condition: Numeric, yes: Numeric, no: Numeric) -> Numeric:
    if isinstance(condition, Symbol):
        return condition.tape.apply("where", condition, yes, no)
    return yes if condition else no


def _clip(value: Numeric, low: Numeric, high: Numeric) -> Numeric:
    value = value if low is None else np.maximum(value, low)
    return value if high is None else np.minimum(value, high)


def _searchsorted(edges: Array, value: Symbol, side: str = "left") -> Numeric:
    """Record the step "search", which counts the edges at or below a value."""
    if side != "right":
        raise TypeError('the calculators can search only with side="right"')
    return value.tape.look_up("search", value, edges) if len(edges) else np.intp(0)


def _interp(value: Symbol, xs: Array, ys: Array) -> Numeric:
    return interpolate(_clip(value, xs[0], xs[-1]), xs, ys)


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.clip: _clip,
    np.searchsorted: _searchsorted,
    np.interp: _interp,
}
_DERIVED: dict[str, Callable[..., Any]] = {
    "negative": lambda x: 0 - x,
    "greater": lambda x, y: np.less(y, x),
    "greater_equal": lambda x, y: np.less_equal(y, x),
    "bitwise_and": np.logical_and,
    "bitwise_or": np.logical_or,
}
