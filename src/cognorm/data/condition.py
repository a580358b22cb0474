"""SQL conditions on a table's rows. They can read the table's columns and nothing else."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from cognorm.arrays import Array
from cognorm.data.cells import BLANKS, read_numbers
from cognorm.data.recognise import role_of
from cognorm.data.table import Table, fold
from cognorm.errors import StudyError
from cognorm.norms.batch import CODED
from cognorm.study import Codes

_KEYWORDS = frozenset(
    {"AND", "OR", "NOT", "IN", "IS", "NULL", "BETWEEN", "LIKE", "ILIKE", "TRUE", "FALSE"}
)
_FUNCTIONS = frozenset({"ABS", "COALESCE", "LOWER", "UPPER", "ROUND", "FLOOR", "LENGTH"})
_TOKEN = re.compile(
    r"""\s*(?:(?P<text>'(?:[^']|'')*')|(?P<number>\d+\.?\d*|\.\d+)|"(?P<quoted>[^"]+)"
    |(?P<word>[^\W\d][\w.{}]*)|(?P<sign><=|>=|<>|!=|==|[-+*/%=<>(),])|(?P<other>\S))""",
    re.VERBOSE,
)
_WITHHELD = "'…'"
_MOST_TOKENS = 2_000
_EXAMPLE = "Write it like: group = 'control' AND age < 92"


def names_in(condition: str) -> list[str]:
    return [text for kind, text in _tokens(condition) if kind == "column"]


def without_ids(condition: str, id_column: str | None) -> str:
    """The condition as it may be published: id NOT IN (17, 23) would name participants."""
    clauses: list[list[re.Match[str]]] = [[]]
    for match in _TOKEN.finditer(condition):
        clauses[-1].append(match)
        if (match["word"] or "").upper() in ("AND", "OR"):
            clauses.append([])
    shown, about_id = [], False
    for clause in clauses:
        if columns := names_in("".join(match[0] for match in clause)):  # none in BETWEEN's end
            about_id = any(fold(c) == fold(id_column or "") or role_of(c) == "id" for c in columns)
        for match in clause:
            literal = about_id and (match["text"] or match["number"])
            shown.append(match[0].replace(literal, _WITHHELD) if literal else match[0])
    return "".join(shown)


def rows_meeting(table: Table, condition: str, missing: Mapping[str, Codes]) -> Array:
    """1 where the condition holds, 0 where it fails, and NaN where a blank leaves it open.

    `missing` gives columns' missing codes, which count as blank here.
    """
    if _WITHHELD in condition:
        raise StudyError(f"Norms do not record the ids in {condition}. Use the original study.")
    tokens, columns, sql = _tokens(condition), {}, []
    for position, (kind, text) in enumerate(tokens):
        if kind == "column":
            column = table.require(f"the condition {condition} (text goes in single quotes)", text)
            text = f"c{position}"
            cells = _comparable(table, column, missing.get(column, ()), tokens[position + 1 :])
            columns[text] = cells
        sql.append(text)
    try:
        frame = pl.DataFrame({"row": np.arange(len(table))} | columns)
        result = frame.with_columns(result=pl.sql_expr(" ".join(sql)))["result"]
    except pl.exceptions.PolarsError as error:
        cause = re.sub(r"\bc(\d+)\b", lambda m: tokens[int(m[1])][1], str(error).splitlines()[0])
        raise StudyError(f"Cannot apply {condition}: {cause}. {_EXAMPLE}") from None
    if result.dtype != pl.Boolean:
        raise StudyError(f"{condition} is not a comparison. {_EXAMPLE}")
    return result.cast(pl.Float64).to_numpy()


def _tokens(condition: str) -> list[tuple[str, str]]:
    """Only these pass on to SQL, so that no query or file function can."""
    if condition.endswith("= ?"):
        raise StudyError(f'Replace the ? in keep = "{condition}"; its TO DO note says how.')
    tokens: list[tuple[str, str]] = []
    for match in _TOKEN.finditer(condition):
        kind = str(match.lastgroup)
        text = match[kind]
        called = condition[match.end() : match.end() + 80].lstrip().startswith("(")
        if kind == "word" and (
            text.upper() in _KEYWORDS or (called and text.upper() in _FUNCTIONS)
        ):
            kind = "keyword"
        elif (
            kind == "other" or (kind in ("word", "quoted") and called) or len(tokens) > _MOST_TOKENS
        ):
            raise StudyError(
                f"{text} cannot be used in the condition {condition[:200]}. {_EXAMPLE}"
            )
        tokens.append(("column" if kind in ("word", "quoted") else kind, text))
    return tokens


def _comparable(
    table: Table, column: str, missing: Codes, following: list[tuple[str, str]]
) -> pl.Series:
    """The column as what it is compared with: text (its value labels, if any) or numbers."""
    cells = table.frame[column]
    kind, other = next(
        (
            (k, t)
            for k, t in following
            if k in ("text", "number") or t.upper() in ("AND", "OR", "TRUE", "FALSE")
        ),
        ("", ""),
    )
    bare = kind not in ("text", "number")
    if cells.dtype == pl.Boolean and bare:
        return cells
    numbers = read_numbers(table, column, missing)
    text = cells.cast(pl.String).str.strip_chars()
    if other.upper() in ("TRUE", "FALSE") or (
        bare and text.str.contains("(?i)^(true|false)$").all()
    ):
        truth = {"true": True, "1": True, "false": False, "0": False}
        return text.str.to_lowercase().replace_strict(truth, default=None)
    if kind != "text" and np.isfinite(numbers).sum() >= np.isposinf(numbers).sum():
        return pl.Series(np.where(np.isfinite(numbers), numbers, np.nan), nan_to_null=True)
    labels = table.notes_on(column).value_labels
    text = text.replace({f"{k:g}" if not isinstance(k, str) else k: v for k, v in labels.items()})
    # A cell that differs only in case is the text that it is compared with.
    wanted = [t[1:-1].replace("''", "'") for k, t in following if k == "text"]
    spellings = {fold(word): word for word in reversed(wanted)}
    text = text.replace({c: spellings.get(fold(c), c) for c in text.drop_nulls().unique()})
    blank = text.str.to_lowercase().is_in(BLANKS).fill_null(False)
    return text.set(blank | pl.Series(numbers == CODED), None)
