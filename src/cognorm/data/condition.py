"""SQL conditions on a table's rows. They can read the table's columns and nothing else."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from cognorm.base.arrays import Array
from cognorm.base.errors import StudyError
from cognorm.base.markers import CODED
from cognorm.base.message import Message
from cognorm.data.cells import as_text, is_blank, read_numbers
from cognorm.data.readings import find_column
from cognorm.data.table import DataTable
from cognorm.study.measures import Codes, Covariate
from cognorm.study.parsing import BLANK_WORDS, fold, key_of
from cognorm.study.settings import Study

_KEYWORDS = frozenset(
    {"AND", "OR", "NOT", "IN", "IS", "NULL", "BETWEEN", "LIKE", "ILIKE", "TRUE", "FALSE"}
)
_FUNCTIONS = frozenset({"ABS", "COALESCE", "LOWER", "UPPER", "ROUND", "FLOOR", "LENGTH"})
_TOKEN = re.compile(
    r"""\s*(?:(?P<text>'(?:[^']|'')*')|(?P<number>\d+\.?\d*|\.\d+)|"(?P<quoted>[^"]+)"
    |(?P<word>[^\W\d][\w.{}]*)|(?P<sign><=|>=|<>|!=|==|[-+*/%=<>(),])|(?P<other>\S))""",
    re.VERBOSE,
)
WITHHELD = "'…'"
_MAX_TOKENS = 2_000
EXAMPLE = Message("condition_example")


class Token(NamedTuple):
    kind: str
    """"column", "text", "number", "keyword" or "sign"."""
    text: str
    source: str
    """As it was written, with the space before it."""

    @property
    def value(self) -> str:
        """Quoted text, without its quotes."""
        return self.text[1:-1].replace("''", "'")


def names_in(condition: str) -> list[str]:
    return [token.text for token in _tokens(condition) if token.kind == "column"]


def words_named(study: Study) -> frozenset[str]:
    """Words such as "nd" that the study gives a meaning, so that they are not blanks."""
    tokens = [token for condition in study.conditions for token in _tokens(condition)]
    words: list[object] = [token.value for token in tokens if token.kind == "text"]
    for name in (*study.covariates, *study.tests):
        words += study.measure(name).missing
    for covariate in study.covariates.values():
        words += _level_words(covariate)
    return frozenset(map(key_of, words)) & BLANK_WORDS - {""}


def _level_words(covariate: Covariate) -> list[object]:
    words: list[object] = [*covariate.margins] if isinstance(covariate.margins, dict) else []
    for level, codes in (covariate.levels or {}).items():
        words += [level, *codes]
    return words


def words_named_for(
    table: DataTable, study: Study, column: str, *conditions: str
) -> frozenset[str]:
    """As `words_named`, for the values of one column. `conditions` add to the study's."""
    words: list[object] = []
    for covariate in study.covariates.values():
        if table.find(covariate.column) == column:
            words += _level_words(covariate)
    for condition in (*study.conditions, *conditions):
        for clause in clauses_of(condition):
            if any(t.kind == "column" and table.find(t.text) == column for t in clause):
                words += [token.value for token in clause if token.kind == "text"]
    return frozenset(map(key_of, words)) & BLANK_WORDS - {""}


def clauses_of(condition: str) -> list[list[Token]]:
    """The comparisons that AND and OR join. Each keeps the keyword that follows it."""
    clauses: list[list[Token]] = [[]]
    in_between = False
    for token in _tokens(condition):
        clauses[-1].append(token)
        keyword = token.text.upper() if token.kind == "keyword" else ""
        if keyword == "BETWEEN" or (keyword == "AND" and in_between):
            in_between = keyword == "BETWEEN"
        elif keyword in ("AND", "OR"):
            clauses.append([])
    return clauses


def rows_meeting(table: DataTable, study: Study, condition: str) -> Array:
    """1 where the condition holds, 0 where it fails, and NaN where a blank leaves it open.

    The study's missing codes count as blank here.
    """
    if WITHHELD in condition:
        raise StudyError("withheld_condition", condition=condition)
    measures = (*study.covariates, *study.tests)
    missing = {find_column(table, study, name): study.measure(name).missing for name in measures}
    tokens, columns, sql = _tokens(condition), {}, []
    for position, (kind, text, _) in enumerate(tokens):
        if kind == "column":
            column = table.require(Message("for_condition", condition=condition), text)
            text = f"c{position}"
            named = words_named_for(table, study, column, condition)
            columns[text] = _comparable(
                table, column, missing.get(column, ()), named, tokens[position + 1 :]
            )
        sql.append(text)
    try:
        frame = pl.DataFrame({"row": np.arange(len(table))} | columns)
        result = frame.with_columns(result=pl.sql_expr(" ".join(sql)))["result"]
    except pl.exceptions.PolarsError as error:
        cause = re.sub(r"\bc(\d+)\b", lambda m: tokens[int(m[1])][1], str(error).splitlines()[0])
        raise StudyError(
            "condition_failed", condition=condition, cause=cause, example=EXAMPLE
        ) from None
    if result.dtype != pl.Boolean:
        raise StudyError("condition_not_a_comparison", condition=condition, example=EXAMPLE)
    return result.cast(pl.Float64).to_numpy()


def _tokens(condition: str) -> list[Token]:
    """Only these pass on to SQL, so that no query or file function can."""
    if condition.endswith("= ?"):
        raise StudyError("condition_left_open", condition=condition)
    tokens: list[Token] = []
    for match in _TOKEN.finditer(condition):
        kind = str(match.lastgroup)
        text = match[kind]
        called = condition[match.end() : match.end() + 80].lstrip().startswith("(")
        if kind == "word" and (
            text.upper() in _KEYWORDS or (called and text.upper() in _FUNCTIONS)
        ):
            kind = "keyword"
        elif (
            kind == "other" or (kind in ("word", "quoted") and called) or len(tokens) > _MAX_TOKENS
        ):
            raise StudyError(
                "forbidden_in_condition", value=text, condition=condition[:200], example=EXAMPLE
            )
        tokens.append(Token("column" if kind in ("word", "quoted") else kind, text, match[0]))
    return tokens


def _comparable(
    table: DataTable, column: str, missing: Codes, named: frozenset[str], following: list[Token]
) -> pl.Series:
    """The column as what it is compared with: text (its value labels, if any) or numbers."""
    cells = table.frame[column]
    kind, other = next(
        (
            (k, t)
            for k, t, _ in following
            if k in ("text", "number") or t.upper() in ("AND", "OR", "TRUE", "FALSE")
        ),
        ("", ""),
    )
    bare = kind not in ("text", "number")
    if cells.dtype == pl.Boolean and bare:
        return cells
    numbers = read_numbers(table, column, missing)
    text = as_text(cells).str.strip_chars()
    if other.upper() in ("TRUE", "FALSE") or (
        bare and text.str.contains("(?i)^(true|false)$").all()
    ):
        truth = {"true": True, "1": True, "false": False, "0": False}
        return text.str.to_lowercase().replace_strict(truth, default=None)
    if (
        kind != "text"
        and not (bare and named)
        and np.isfinite(numbers).sum() >= np.isposinf(numbers).sum()
    ):
        return pl.Series(np.where(np.isfinite(numbers), numbers, np.nan), nan_to_null=True)
    labels = table.notes_on(column).value_labels
    text = text.replace({f"{k:g}" if not isinstance(k, str) else k: v for k, v in labels.items()})
    # A cell that differs only in case is the text that it is compared with.
    wanted = [token.value for token in following if token.kind == "text"]
    spellings = {fold(word): word for word in reversed(wanted)}
    text = text.replace({c: spellings.get(fold(c), c) for c in text.drop_nulls().unique()})
    return text.set(is_blank(text, named) | pl.Series(numbers == CODED), None)
