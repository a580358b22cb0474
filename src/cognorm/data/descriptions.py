"""Rows of units or descriptions under a header, told apart from a first person with odd cells."""

import re
from collections.abc import Sequence

from cognorm.study.parsing import BLANK_WORDS, fold

Row = Sequence[str | None]

_VALUE = re.compile(r"['<>≤≥~=+−-]* ?[.,]?\d[\d .,:/t+–-]*(%|[a-z]{1,7}\.?)?|true|false")
"""A number, date or time, perhaps with a sign or a unit: 12, >300, 89+, 1:30 or 72 years."""
_SCALE = re.compile(r"[01] ?[-–] ?\d+")
_NO_ANSWER = re.compile(
    r"(pt |patient |participant )?(refus|declin|unable|unknown|untest|discontinu|abandon|absent"
    r"|incomplete|withdr|timed? ?out|skipped|pending|not |too |(could|did|can|do|would) ?n.?t\b"
    r"|none$|dk$|dnf$).*"
)
_DESCRIBES = re.compile(
    r"[(\[{].*[)\]}]|.*\w\?|.*\d ?= ?\w.*|[%#nsyz]|cm|kg|raw|numeric|integer"
    r"|.*\b(years?|yrs?|months?|days?|seconds?|secs?|ms"
    r"|minutes?|mins?|points?|pts|scores?|words|count|number|percent|correct|total|yyyy|mm:ss"
    r"|jahre|punkte|sekunden|ans|années|anni|punti|años|puntos|jaar|punten)\b.*"
)


def count_description_rows(header: Row, below: Sequence[Row]) -> int:
    """How many of the first rows `below` the header describe the columns.

    Such a row holds no value, and nothing that the people under it hold. It also has words over
    columns of numbers: either a unit or the column's name, or different words over several.
    """
    rows = [_cells(row) for row in below]
    first = next((i for i, row in enumerate(rows) if any(map(_is_value, row.values()))), 0)
    if not first:
        return 0
    columns = {
        position: [row[position] for row in rows[first:] if position in row]
        for position in range(len(header))
    }
    numeric = [position for position, cells in columns.items() if _mostly_values(cells)]
    count = 0
    for index, row in enumerate(rows[:first]):
        words = {position: row[position] for position in numeric if position in row}
        if any(map(_NO_ANSWER.fullmatch, words.values())) or _is_like_people(row, columns):
            break
        if len(set(words.values())) > 1 or any(_describes(words[p], header[p]) for p in words):
            count = index + 1
        elif index == count and _only_dashes(below[index], rows[first:]):
            count += 1
    return count


def _cells(row: Row) -> dict[int, str]:
    folded = (fold(cell or "") for cell in row)
    return {position: cell for position, cell in enumerate(folded) if cell not in BLANK_WORDS}


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell)) and not _SCALE.fullmatch(cell)


def _mostly_values(cells: list[str]) -> bool:
    return sum(map(_is_value, cells)) > len(cells) / 2


def _is_like_people(row: dict[int, str], columns: dict[int, list[str]]) -> bool:
    """Whether a cell recurs below, digits aside: a sex such as F, or an id such as P001."""

    def shape(cell: str) -> str:
        return re.sub(r"\d+", "0", cell)

    return any(shape(cell) in map(shape, columns.get(p, ())) for p, cell in row.items())


def _only_dashes(row: Row, people: list[dict[int, str]]) -> bool:
    """Whether the row holds only dashes, for "no unit".

    It must also leave empty a column that everyone fills, such as the id, or it may be a person.
    """
    cells = [fold(cell or "") for cell in row]
    always_filled = set.intersection(*(set(person) for person in people if person))
    lacks_one = any(not cell for position, cell in enumerate(cells) if position in always_filled)
    return lacks_one and {cell for cell in cells if cell} in ({"-"}, {"–"}, {"—"})


def _describes(cell: str, name: str | None) -> bool:
    names_column = fold(name or "") in (cell, *cell.split())
    return names_column or bool(_DESCRIBES.fullmatch(cell) or _SCALE.fullmatch(cell))
