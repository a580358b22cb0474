"""Words such as "nd" or "na" mean a blank, unless the study names them as values."""

from collections.abc import Iterable

from cognorm.data.table import DataTable
from cognorm.data.tokens import Token, clauses_of, tokens_of
from cognorm.study.measures import Covariate
from cognorm.study.parsing import BLANK_WORDS, key_of
from cognorm.study.settings import Study


def named_anywhere(study: Study) -> frozenset[str]:
    """Those that the study has as a level, as a code or in a condition."""
    words: list[object] = []
    for condition in study.conditions:
        words += _quoted_words(tokens_of(condition))
    for score in study.scores.values():
        words += [*score.missing, *score.unable]
    for covariate in study.covariates.values():
        words += [*covariate.missing, *_level_words(covariate)]
    return _blank_words_among(words)


def named_for_column(
    table: DataTable, study: Study, column: str, *conditions: str
) -> frozenset[str]:
    """Those that are a level of this column, or that a condition compares it with.

    `conditions` add to the study's.
    """
    words: list[object] = []
    for covariate in study.covariates.values():
        if table.find(covariate.column) == column:
            words += _level_words(covariate)
    for condition in (*study.conditions, *conditions):
        for clause in clauses_of(condition):
            if column in (table.find(token.text) for token in clause if token.kind == "column"):
                words += _quoted_words(clause)
    return _blank_words_among(words)


def _quoted_words(tokens: Iterable[Token]) -> list[str]:
    """With the % of a LIKE pattern taken off."""
    return [token.value.strip("%") for token in tokens if token.kind == "text"]


def _level_words(covariate: Covariate) -> list[object]:
    words: list[object] = [*covariate.margins] if isinstance(covariate.margins, dict) else []
    for level, codes in (covariate.levels or {}).items():
        words += [level, *codes]
    return words


def _blank_words_among(words: Iterable[object]) -> frozenset[str]:
    """An empty cell stays a blank, whatever the study names."""
    return frozenset(map(key_of, words)) & (BLANK_WORDS - {""})
