"""A condition as it may be published, without the values that could point to a person."""

import re

import numpy as np

from cognorm.base.arrays import Array
from cognorm.data.cells import as_text, read_numbers
from cognorm.data.columns import find_column
from cognorm.data.recognise import role_of
from cognorm.data.table import DataTable
from cognorm.data.tokens import WITHHELD, Token, clauses_of
from cognorm.study.parsing import fold, key_of
from cognorm.study.settings import Study

MIN_SHARING = 5
"""A value describes a group, and not a person, if this many people have it."""

_PERSONAL = re.compile(
    r"name|\bnom\b|nome|nombre|naam|initials|mrn|record|(\b|_)(id|no|nr|code)(\b|_)|number|birth"
    r"|dob|mail|phone|address|zip|post|examiner|rater|tester|clinician|doctor|family|household"
)
_MAX_CATEGORIES = 12
"""A column with more different words may hold names, however often each recurs."""
_MAX_PLAIN_NUMBER = 1000
"""A number from here up may be a year of birth, a postcode or a record number."""


def publishable(study: Study, table: DataTable, person: Array) -> Study:
    """The study with its conditions made safe. `person` numbers the table's rows."""

    def safe(condition: str) -> str:
        return _without_personal_values(condition, study, table, person)

    robust = study.robust and study.robust.replace(always=safe(study.robust.always))
    return study.replace(keep=study.keep and safe(study.keep), robust=robust)


def _without_personal_values(condition: str, study: Study, table: DataTable, person: Array) -> str:
    """A value is withheld unless every column that it is compared with shows it to be harmless."""
    measures = {find_column(table, study, name) for name in (*study.covariates, *study.tests)}
    shown = []
    for clause in clauses_of(condition):
        columns = [table.find(token.text) for token in clause if token.kind == "column"]
        for token in clause:
            harmless = not token.is_literal or all(
                (token.kind == "number" and column in measures)
                or _is_harmless(token, table, column, study, person)
                for column in columns
            )
            shown.append(token.source if harmless else token.source.replace(token.text, WITHHELD))
    return "".join(shown)


def _is_harmless(
    token: Token, table: DataTable, column: str | None, study: Study, person: Array
) -> bool:
    if not column or column == table.find(study.id or "") or _sounds_personal(table, column):
        return False
    if token.kind == "number":
        is_small = float(token.text) < _MAX_PLAIN_NUMBER
        return is_small and not _identifies_people(table, column, person)
    cells = as_text(table.frame[column])
    if cells.n_unique() > _MAX_CATEGORIES:
        return False
    labels = {key_of(code): label for code, label in table.notes_on(column).value_labels.items()}
    wanted = fold(token.value)
    matching = [
        cell
        for cell in cells.drop_nulls().unique()
        if fold(labels.get(key_of(cell), cell)) == wanted
    ]
    holders = person[cells.is_in(matching).fill_null(False).to_numpy()]
    return np.unique(holders).size >= MIN_SHARING


def _sounds_personal(table: DataTable, column: str) -> bool:
    names = filter(None, (column, table.notes_on(column).label))
    return any(role_of(name) == "id" or _PERSONAL.search(fold(name)) for name in names)


def _identifies_people(table: DataTable, column: str, person: Array) -> bool:
    """Whether the column holds whole numbers that few people share, as record numbers are."""
    values = read_numbers(table, column)
    known = np.isfinite(values)
    distinct, people = np.unique(values[known]).size, np.unique(person[known]).size
    return not np.any(values[known] % 1) and distinct > people / 2
