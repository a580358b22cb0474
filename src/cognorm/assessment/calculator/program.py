"""Record a calculation as a straight-line program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cognorm.assessment.calculator.symbols import LOOKUPS, Step, Tape
from cognorm.model.scorer import Cell, within_limit
from cognorm.study.measures import Covariate, Score

THRESHOLDS = Covariate(range=(1, 3))
"""The SDs at which a calculator can be set to flag scores."""


@dataclass(frozen=True)
class Program:
    """The steps and lookup tables that compute a reading.

    `outputs` is the reading and its texts, with a step's index in place of each number.
    """

    steps: list[Step]
    tables: list[tuple[float, ...]]
    outputs: dict[str, Any]

    @classmethod
    def of(cls, tape: Tape, numbers: dict[str, Any]) -> "Program":
        """Keep the steps and tables that the outputs need, and renumber them."""
        needed: set[int] = set()
        outputs = _mapped(numbers, tape.index)
        _mapped(outputs, needed.add)
        steps, tables = list(tape.steps), list(tape.tables)
        for index in reversed(range(len(steps))):
            if index in needed:
                needed.update(earlier_steps(steps[index]))
        number = {old: new for new, old in enumerate(sorted(needed))}
        kept_tables: dict[int, int] = {}
        kept = []
        for step in (steps[old] for old in number):
            earlier = [number[operand] for operand in earlier_steps(step)]
            rest = step[1 + len(earlier) :]
            if step[0] in LOOKUPS:
                rest = (kept_tables.setdefault(rest[0], len(kept_tables)),)
            kept.append((step[0], *earlier, *rest))
        return cls(kept, [tables[old] for old in kept_tables], _mapped(outputs, number.get))

    def outputs_as(self, values: Sequence[Any]) -> Any:
        """Return the outputs with each step's index replaced by its item of `values`."""
        return _mapped(self.outputs, values.__getitem__)


def earlier_steps(step: Step) -> Step:
    """Return the indices of the steps whose results this one uses."""
    if step[0] in ("constant", "input"):
        return ()
    return step[1:2] if step[0] in LOOKUPS else step[1:]


def inputs(tape: Tape, field: str, *parts: str) -> list[Any]:
    """Record these parts of one input."""
    return [tape.record("input", field, part) for part in parts]


def entry(tape: Tape, field: str, score: Score | None = None) -> Cell:
    """Record what is typed in a field. A `score` may also be "unable", or a limit."""
    parts = ["value", "blank", "coded", "unreadable"]
    if score:
        parts += ["unable", "censored"] if score.takes_limits else ["unable"]
    cell = Cell(**dict(zip(parts, inputs(tape, field, *parts), strict=True)))
    return within_limit(score, cell) if score else cell


def _mapped(nested: Any, change: Callable[[Any], Any]) -> Any:
    """Copy nested dicts and lists, and change each number. Words stay as they are."""
    if isinstance(nested, dict):
        return {key: _mapped(item, change) for key, item in nested.items()}
    if isinstance(nested, list):
        return [_mapped(item, change) for item in nested]
    return nested if isinstance(nested, str) else change(nested)
