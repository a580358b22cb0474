"""Long names that repeat down a column, replaced by letters with a key."""

from dataclasses import replace
from string import ascii_uppercase

from cognorm.publish.documents.table import NOTHING, Table

_MAX_REPEATED_LENGTH = 24


def abbreviated(table: Table) -> Table:
    """Such names would make every row several lines tall, and push the figures off the page."""
    columns, keys = list(table.columns), []
    for index, (column, numeric) in enumerate(zip(table.columns, table.numeric, strict=True)):
        cells = column.texts()
        names = [name for name in dict.fromkeys(cells) if name not in ("", NOTHING)]
        repeats = len(names) <= min(len(cells) // 2, len(ascii_uppercase))
        if not numeric and repeats and max(map(len, names), default=0) > _MAX_REPEATED_LENGTH:
            letters = dict(zip(names, ascii_uppercase, strict=False))
            columns[index] = replace(column, values=[letters.get(cell, cell) for cell in cells])
            key = "; ".join(f"{letter} = {name}" for name, letter in letters.items())
            keys.append(f"{column.heading}: {key}.")
    return replace(table, columns=columns, note=" ".join([*keys, table.note]).strip())
