"""`cognorm init`: a commented study file, drafted from a table."""

import json
import re
from collections.abc import Iterable

import numpy as np

from cognorm.data.cells import read_numbers
from cognorm.data.codes import likely_codes
from cognorm.data.levels import find_levels
from cognorm.data.recognise import KnownTest, known_test, role_of
from cognorm.data.table import Table
from cognorm.errors import DataError, listing
from cognorm.markers import UNREADABLE
from cognorm.parsing import SEX_WORDS, key_of
from cognorm.study import DEFAULT_RANGES, Code

_MOST_OFFERED = 60


def draft_study(table: Table) -> str:
    """What can be known is filled in. What cannot is marked TO DO, and `fit` refuses without it."""
    roles = _roles(table)
    lines = [
        f"# Drafted from {_comment(table.name)}. Settle each TO DO, and delete the",
        "# tests that you do not want. A line that starts with # is switched off.",
        f"title = {_toml(table.name.rpartition('.')[0] or table.name)}",
        *(f"{role} = {_toml(roles[role])}" for role in ("id", "visit") if role in roles),
        *_keep(table, roles.get("group")),
    ]
    for role in ("age", "education", "sex"):
        lines += ["", *_covariate(table, role, roles.get(role))]
    columns = [c for c in table.frame.columns if c not in roles.values() and _is_score(table, c)]
    if not columns:
        raise DataError(
            f"{table.name} has no column of numbers that could be a test score. "
            "It needs a row of column names, and a row a person."
        )
    known = {column: known_test(column, table.notes_on(column).label) for column in columns}
    sure = [column for column in columns if known[column]] or columns[:_MOST_OFFERED]
    taken = {"age", "education", "sex"}
    for column in sure:
        lines += ["", *_test(table, column, known[column], taken)]
    if others := [column for column in columns if column not in sure]:
        lines += ["", "# These columns may be tests too. To norm one, switch its lines on."]
        for column in others[:_MOST_OFFERED]:
            lines += ["", *(f"# {line}" for line in _test(table, column, None, taken))]
    return "\n".join(lines) + "\n"


def _roles(table: Table) -> dict[str, str]:
    """Columns by role. A name decides before a label does."""
    roles: dict[str, str] = {}
    for by_label in (False, True):
        for column in table.frame.columns:
            text = table.notes_on(column).label if by_label else column
            if text and (role := role_of(text)) and column not in roles.values():
                roles.setdefault(role, column)
    return roles


def _keep(table: Table, group: str | None) -> list[str]:
    levels = find_levels(table, group, (), sex=False) if group else {}
    if not 1 < len(levels) < 12:
        return [
            '# keep = "age < 92"   # a condition that picks the controls, if not every row is one'
        ]
    # Left open rather than switched off: patients among the controls would corrupt the norms.
    return [
        _comment(f"# TO DO: {group} has the values {', '.join(levels)}. In place of the ?, say"),
        "# which are healthy controls, with text in single quotes. If all are, delete the line.",
        f"keep = {_toml(f'{_sql_name(str(group))} = ?')}",
    ]


def _covariate(table: Table, role: str, column: str | None) -> list[str]:
    if column is None and role == "age":  # left open, as norms that ignore age mislead
        return [
            "# TO DO: no column looks like age. Name it, or delete this section if there is none.",
            '# From dates: born = "..." in place of column, and date = "..." under the title.',
            '# Visits side by side: column = "Age_{wave}", and waves = [1, 2] under the title.',
            "[covariates.age]",
            'column = "?"',
        ]
    if column is None:
        return [
            f"# No column looks like {role}. If one is:",
            f"# [covariates.{role}]",
            '# column = "..."',
        ]
    lines = [f"[covariates.{role}]", f"column = {_toml(column)}"]
    declared = _declared_codes(table, column)
    if role != "sex":
        values = read_numbers(table, column, tuple(declared))
        if (values == UNREADABLE).sum() > np.isfinite(values).sum():
            return [*lines, "# It holds words, so each will be a category of its own."]
        return lines + _missing(table, column, declared, DEFAULT_RANGES[role])
    levels = find_levels(table, column, tuple(declared), sex=True)
    lines += [f"missing = {_toml(declared)}"] if declared else []
    if all(codes == (name,) and name in SEX_WORDS for name, codes in levels.items()):
        return lines
    if set(levels) <= set(SEX_WORDS):
        pairs = (f"{name} = {_toml(list(map(_code, codes)))}" for name, codes in levels.items())
        return [*lines, f"levels = {{ {', '.join(pairs)} }}"]
    return [
        *lines,
        _comment(f"# Its values are {listing(levels)}. Name them, for reports and calculators:"),
        "# levels = { male = [...], female = [...] }",
    ]


def _test(table: Table, column: str, known: KnownTest | None, taken: set[str]) -> list[str]:
    label, declared = table.notes_on(column).label, _declared_codes(table, column)
    name = wish = known.name if known and known.name not in taken else _identifier(column)
    while name in taken:
        name = f"{wish}_{len(taken)}" if name == wish else f"{name}_"
    taken.add(name)
    values = read_numbers(table, column, tuple(declared))
    values = values[np.isfinite(values)]
    plain = values[~np.isin(values, likely_codes(values))]
    lines = [f"[tests.{name}]", f"column = {_toml(column)}"]
    if title := label or (known and known.label):
        lines.append(f"label = {_toml(title)}")
    if known:
        lines += [f"domain = {_toml(known.domain)}"]
    # Even a well-known test may be stored reversed or rescaled, so its direction is only offered.
    usual = f'; usually "{known.better}" for this test' if known else ""
    lines.append(f'better = "?"   # TO DO: "higher" or "lower"{usual}')
    seen = f"seen here: {plain.min():g} to {plain.max():g}" if plain.size else "none seen here"
    if known and plain.size and known.range[0] <= plain.min() and plain.max() <= known.range[1]:
        lines.append(f"range = {_toml(list(known.range))}   # the usual possible scores; {seen}")
        return lines + _missing(table, column, declared, known.range)
    lines.append(f'range = "?"   # TO DO: the possible scores, as [0, 30] or [0, inf]; {seen}')
    return lines + _missing(table, column, declared, (-np.inf, np.inf))


def _missing(
    table: Table, column: str, declared: list[Code], possible: tuple[float, float]
) -> list[str]:
    """Codes that cannot be true values are declared. Those that could be are left to the user."""
    values = read_numbers(table, column, tuple(declared))
    likely = likely_codes(values[np.isfinite(values)])
    sure = declared + [code for code in likely if not possible[0] <= code <= possible[1]]
    if all(code in sure for code in likely):
        return [f"missing = {_toml(sure)}"] if sure else []
    unsure = ", ".join(f"{code:g}" for code in likely if code not in sure)
    every = _toml(sorted({*likely, *sure}, key=str))
    advice = f"{unsure} may be missing codes. If so: missing = {every}"
    return [f'missing = "?"   # TO DO: {advice}. If not: missing = {_toml(sure)}']


def _declared_codes(table: Table, column: str) -> list[Code]:
    keys = map(key_of, table.notes_on(column).missing_codes)
    return [_code(key) for key in dict.fromkeys(keys)]


def _is_score(table: Table, column: str) -> bool:
    if table.frame[column].dtype.is_temporal() or table.frame[column].dtype.is_nested():
        return False
    if re.match(r"(?i:age)(?![a-z])", column):  # at another visit, say
        return False
    values = read_numbers(table, column)
    numbers = values[np.isfinite(values)]
    return numbers.size > (values == UNREADABLE).sum() and np.unique(numbers).size > 2


def _code(key: Code) -> Code:
    return float(key) if re.fullmatch(r"-?[\d.]*\d", str(key)) else key


def _identifier(column: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", column.lower()).strip("_") or "test"


def _sql_name(column: str) -> str:
    return column if re.fullmatch(r"[A-Za-z_]\w*", column) else f'"{column}"'


def _comment(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _toml(value: Code | Iterable[Code]) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", " ")
    if isinstance(value, int | float):
        return f"{value:.12g}"
    return f"[{', '.join(map(_toml, value))}]"
