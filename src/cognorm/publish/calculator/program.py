"""A person's reading, recorded as a straight-line program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cognorm.clinical.reading import Tree, read_person, read_second_visit
from cognorm.model.record import NormRecord
from cognorm.model.scorer import Cell
from cognorm.publish.calculator.symbols import LOOKUPS, Step, Tape

THRESHOLD, YEARS = "threshold", "years"
THRESHOLDS = (1.0, 3.0)
"""The least and most SDs at which a calculator can be set to flag scores."""


@dataclass(frozen=True)
class Program:
    """`outputs` is the reading's tree, with a step's index in place of each figure."""

    steps: list[Step]
    tables: list[tuple[float, ...]]
    outputs: Tree

    @classmethod
    def of(cls, tape: Tape, results: Tree) -> "Program":
        """The steps and tables that the results need, renumbered."""
        needed: set[int] = set()
        outputs = _mapped(results, tape.index)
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
        """The reading's tree, given something for each step."""
        return _mapped(self.outputs, values.__getitem__)


def earlier_steps(step: Step) -> Step:
    return () if step[0] in ("constant", "input") else step[1:2] if step[0] in LOOKUPS else step[1:]


def field_names(norms: NormRecord) -> dict[str, str]:
    """A plain name for each covariate's and test's field, whatever the study calls it."""
    names = [*norms.study.covariates, *norms.tests]
    return {name: f"field{number}" for number, name in enumerate(names)}


def later(field: str) -> str:
    return f"{field}-later"


def record_reading(norms: NormRecord, second_visit: bool) -> Program:
    tape, fields = Tape(), field_names(norms)

    def entry(field: str) -> Cell:
        return Cell(*(tape.record("input", field, part) for part in Cell._fields))

    entries = {name: entry(field) for name, field in fields.items()}
    cut = -entry(THRESHOLD).value
    reading = read_person(norms, entries, cut)
    again = {name: entry(later(fields[name])) for name, t in norms.tests.items() if t.retest}
    if second_visit and again:
        reading["second"] = read_second_visit(norms, reading, entries, again, entry(YEARS), cut)
    return Program.of(tape, reading)


def _mapped(tree: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(tree, dict):
        return {key: _mapped(branch, change) for key, branch in tree.items()}
    return change(tree)
