"""Settle what a covariate's numeric codes mean in a table that is set against norms.

Codes belong to the file that they came from. They are read as the user or the file itself explains
them, or as in the controls' column of the same name. Anything else is refused.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from cognorm.base.errors import DataError, notify, suggestion
from cognorm.base.message import Message
from cognorm.cohort.codes.known import MISSING, Coding, Origin, level_named, with_coding
from cognorm.cohort.columns import available_tests, find_column
from cognorm.cohort.levels import is_file_code, labelled_levels
from cognorm.files.cells import as_text
from cognorm.files.table import DataTable
from cognorm.study.levels import numeric_codes, parse_band
from cognorm.study.measures import USUAL_CODES, Covariate
from cognorm.study.parsing import BLANK_WORDS, fold, is_number, key_of
from cognorm.study.roles import EDUCATION, EDUCATION_CODES_BELOW, SEX
from cognorm.study.settings import Study

StatedCodes = Mapping[str, Mapping[Any, Any] | str]
"""By covariate, what the user says each code means; or `YEARS`."""
Tallies = dict[str, Counter[str]]
"""By covariate, how many cells hold each value."""

YEARS = "years"
_MAX_CODES, _MAX_CODES_ASKED = 200, 20

_RARE_SHARE = 0.05
_NEAR = 2
"""An unknown code this close to a known one suggests another coding, as 0 does beside 1."""
_LIKE_MISSING = frozenset(map(key_of, (7, 8, 9, *USUAL_CODES)))
_HIGHEST_LEVEL = 7
"""Scales of education seldom have more levels."""
_MANY_ROWS, _SEVERAL_ROWS, _SEVERAL_VALUES = 30, 10, 3


class _CodedColumn(NamedTuple):
    table: DataTable
    name: str
    column: str
    covariate: Covariate
    counts: Counter[str]

    @property
    def place(self) -> dict[str, str]:
        return {"table": self.table.name, "name": self.name, "column": self.column}

    def is_missing(self, key: str) -> bool:
        declared = key in BLANK_WORDS or key in map(key_of, self.covariate.missing)
        return declared or is_file_code(self.table.notes_on(self.column), key)

    @property
    def filled(self) -> dict[str, int]:
        """The count of each value that is neither blank nor declared missing."""
        return {key: count for key, count in self.counts.items() if not self.is_missing(key)}


def tally(table: DataTable, study: Study) -> Tallies:
    """Count the values of each covariate that may be in codes. The chunks of a file add up."""
    tallies: Tallies = {}
    for name, covariate in study.covariates.items():
        if (covariate.levels or name == EDUCATION) and (column := find_column(table, study, name)):
            cells = table.frame[column].alias("cell")
            cells = cells if cells.dtype.is_numeric() else as_text(cells)
            tallies[name] = Counter()
            counts = cells.to_frame().group_by("cell").len().drop_nulls()
            commonest = counts.sort("len", "cell", descending=[True, False]).head(_MAX_CODES)
            for cell, count in commonest.rows():
                tallies[name][key_of(cell)] += count
    return tallies


def decode(
    table: DataTable,
    study: Study,
    origin: Origin,
    stated: StatedCodes | None = None,
    tallies: Tallies | None = None,
    skip: Collection[str] = (),
) -> tuple[DataTable, Study, tuple[Message, ...]]:
    """Settle what each needed covariate's codes mean, and tell the user; or refuse and ask.

    Returns the table, the study that reads it rightly, and how each column was read. For one chunk
    of a long file, `tallies` are those of the whole file.
    """
    stated, covariates, reports = stated or {}, dict(study.covariates), []
    if not isinstance(stated, Mapping):
        raise DataError("codes_not_by_covariate", name=SEX, pairs="1=?", mapping="1: ...")
    for name in stated.keys() - origin.study.covariates.keys():
        hint = suggestion(name, origin.study.covariates)
        raise DataError("codes_of_unknown_covariate", value=name, suggestion=hint)
    tallies = tally(table, study) if tallies is None else tallies
    for name, covariate in study.covariates_to_score(*available_tests(table, study)).items():
        if name in skip or not (column := find_column(table, study, name)):
            continue
        seen = _CodedColumn(table, name, column, covariate, tallies.get(name, Counter()))
        if name in stated:
            table, covariates[name], readings = _as_stated(seen, stated[name])
            basis = "as_stated"
        elif covariate.levels:
            covariates[name], readings, basis = _as_known(seen, origin)
        else:
            if name == EDUCATION:
                _refuse_other_scale(seen, origin)
            continue
        if readings:
            facts = {**seen.place, "readings": readings, "basis": Message(basis)}
            reports.append(Message("codes_read", **facts))
            notify("codes_read", **facts)
    return table, study.replace(covariates=covariates), tuple(reports)


def codes_in(table: DataTable, study: Study, origin: Origin) -> dict[str, list[str]]:
    """List, by covariate, the numbers in its column that may be codes, for a form to ask about."""
    found: dict[str, list[str]] = {}
    for name, counts in tally(table, study).items():
        covariate, column = study.covariates[name], find_column(table, study, name) or ""
        filled = _CodedColumn(table, name, column, covariate, counts).filled
        numbers = sorted(filter(is_number, filled), key=float)
        if not covariate.levels and _are_like_years({key: filled[key] for key in numbers}):
            if 0 < origin.highest_education < EDUCATION_CODES_BELOW:
                found[name] = numbers if len(numbers) <= _MAX_CODES_ASKED else []
        elif 0 < len(numbers) <= _MAX_CODES_ASKED:
            found[name] = numbers
    return found


def _as_known(seen: _CodedColumn, origin: Origin) -> tuple[Covariate, list[Message], str]:
    """Read a categorical column by its value labels, and otherwise by a coding that applies."""
    covariate, filled = seen.covariate, seen.filled
    levels = covariate.levels or {}
    if all(map(parse_band, levels)) and not numeric_codes(covariate):  # its numbers are no codes
        return covariate, [], ""
    notes = seen.table.notes_on(seen.column)
    labels = labelled_levels(notes, levels, seen.name == SEX)
    labelled = {code: level for code, level in labels.items() if code in filled}
    numbers = {key: n for key, n in filled.items() if is_number(key) and key not in labelled}
    basis, coding = "as_labelled", labelled
    headers = seen.table.frame.columns
    if codings := origin.codings(seen.name, seen.column, headers, notes.label or ""):
        first = next(iter(codings.values()))
        fitting = {why: each for why, each in codings.items() if _fits(each, numbers, labelled)}
        meanings = {tuple(map(each.get, numbers)) for each in fitting.values()}
        if numbers and len(meanings) != 1:
            raise _question("codes_in_doubt", seen, numbers, known=_listed(first))
        basis, coding = next(iter(fitting.items()), (basis, coding))
    else:
        unexplained = sum(count for key, count in numbers.items() if key not in _LIKE_MISSING)
        total = sum(filled.values())
        if unexplained > max(_RARE_SHARE * total, unexplained < total):
            raise _question("codes_unknown", seen, numbers)
    texts = notes.labels_by_key
    shown = {code: f'{code} ("{texts[code]}")' if code in texts else code for code in numbers}
    readings = _listed(labelled | {shown[code]: coding[code] for code in numbers if code in coding})
    covariate = with_coding(covariate, coding).replace(column=seen.column)
    return covariate, readings, basis if numbers else "as_labelled"


def _fits(coding: Coding, numbers: Mapping[str, int], labelled: Coding) -> bool:
    """Whether the column can be in this coding, with any other numbers as rare slips."""
    if any(coding.get(code) != level for code, level in labelled.items()):
        return False
    if not (levels_seen := {coding[code] for code in numbers if code in coding}):
        return True  # no row would be read by it
    rare, unknown = _RARE_SHARE * sum(numbers.values()), numbers.keys() - coding.keys()
    near = {key for key in unknown if any(abs(float(key) - float(c)) <= _NEAR for c in coding)}
    near -= _LIKE_MISSING if len(coding) > _NEAR else set()
    if near and (levels_seen != set(coding.values()) or sum(numbers[key] for key in near) > rare):
        return False
    return sum(numbers[key] for key in unknown - near - _LIKE_MISSING) <= max(rare, 1)


def _as_stated(
    seen: _CodedColumn, stated: Mapping[Any, Any] | str
) -> tuple[DataTable, Covariate, list[Message]]:
    """Read a column as the user says, whatever its labels and the norms' own codes."""
    table, column, covariate = seen.table, seen.column, seen.covariate
    if stated == YEARS and not covariate.levels:
        return table, covariate, [Message("numbers_read_as_years")]
    if not isinstance(stated, Mapping):
        raise DataError("codes_not_pairs", **_example(seen), value=stated)
    coding = {key_of(code): _meaning(seen, meaning) for code, meaning in stated.items()}
    notes = table.notes_on(column)
    notes = replace(notes, value_labels=dict([*notes.labels_by_key.items(), *coding.items()]))
    if covariate.levels:
        covariate = with_coding(covariate, coding).replace(column=column)
    else:
        table = table.with_columns(_recoded(seen, coding))
        notes = replace(notes, value_labels={}, missing=(), missing_ranges=())
        if set(coding.values()) != {MISSING} and (rest := sorted(seen.filled.keys() - coding)):
            notify("codes_not_explained", **seen.place, codes=rest)
    return replace(table, notes=table.notes | {column: notes}), covariate, _listed(coding)


def _meaning(seen: _CodedColumn, given: object) -> str:
    levels, key = seen.covariate.levels, key_of(given)
    if level := level_named(seen.covariate, seen.name, given):
        return level
    if key == MISSING or (not levels and is_number(key)):
        return key
    choices = [*(levels or [Message("a_number")]), MISSING]
    raise DataError("unknown_meaning", **_example(seen), value=given, choices=choices)


def _recoded(seen: _CodedColumn, coding: Coding) -> pl.Series:
    """A numeric covariate's cells as the numbers that they stand for."""
    is_scale = set(coding.values()) != {MISSING}

    def recode(cell: str) -> str | None:
        key = key_of(cell)
        if coding.get(key) == MISSING or (key not in coding and seen.is_missing(key)):
            return None
        return coding.get(key, f"code {cell}" if is_scale else cell)  # unreadable, and not years

    text = as_text(seen.table.frame[seen.column])
    return text.replace({cell: recode(cell) for cell in text.drop_nulls().unique()})


def _refuse_other_scale(seen: _CodedColumn, origin: Origin) -> None:
    """Refuse education that may not be on the norms' scale, be that years or levels."""
    numbers = {key: count for key, count in seen.filled.items() if is_number(key)}
    highest, rows = origin.highest_education, sum(numbers.values())
    if not (rows and highest):
        return
    if highest >= EDUCATION_CODES_BELOW:
        had_as_little = (origin.mean_education or highest) <= _HIGHEST_LEVEL
        if _are_labelled(seen, numbers) or (_are_like_levels(numbers) and not had_as_little):
            raise _question("education_in_categories", seen, numbers)
        return
    beyond = sum(count for key, count in numbers.items() if float(key) > highest + 1)
    is_foreign = fold(seen.column) != fold(origin.study.covariates[EDUCATION].column)
    if is_foreign or (rows >= _SEVERAL_ROWS and beyond > rows / 2):
        raise _question("education_on_other_scale", seen, numbers, highest=highest)


def _are_labelled(seen: _CodedColumn, numbers: Collection[str]) -> bool:
    """Whether these are all low numbers, named by value labels or as in "Educ (1=Primary)"."""
    notes = seen.table.notes_on(seen.column)
    in_heading = re.findall(r"(\d+) ?[=:] ?([^,;]+)", f"{seen.column};{notes.label or ''}")
    labels = [*notes.value_labels.items(), *in_heading]
    named = {key_of(code) for code, label in labels if key_of(code) not in label.split()}
    are_low = max(map(float, numbers)) < EDUCATION_CODES_BELOW
    return are_low and len(named) >= _SEVERAL_VALUES and named.issuperset(numbers)


def _are_like_years(numbers: Mapping[str, int]) -> bool:
    """Whether more than a few people have a number too high to be a level."""
    high = [key for key in numbers.keys() - _LIKE_MISSING if float(key) >= EDUCATION_CODES_BELOW]
    return sum(numbers[key] for key in high) > _RARE_SHARE * sum(numbers.values())


def _are_like_levels(numbers: Mapping[str, int]) -> bool:
    """Whether many people have a few low whole numbers, and hardly anyone has more."""
    low = {key: n for key, n in numbers.items() if key.isdigit() and int(key) <= _HIGHEST_LEVEL}
    # As years, 8 is commoner than 6 and 7. As ISCED's top level, the doctorate, it is rarer.
    are_years = numbers.get("8", 0) > numbers.get("6", 0) + numbers.get("7", 0)
    codes = _LIKE_MISSING - {"8"} if are_years else _LIKE_MISSING
    others = sum(n for key, n in numbers.items() if key not in low and key not in codes)
    enough = _SEVERAL_ROWS if len(low) >= _SEVERAL_VALUES else _MANY_ROWS
    rows = sum(low.values())
    return len(low) > 1 and rows >= enough and others <= _RARE_SHARE * (rows + others)


def _question(kind: str, seen: _CodedColumn, codes: Collection[str], **facts: object) -> DataError:
    """A refusal that asks what these codes mean."""
    codes, levels = sorted(codes, key=float), seen.covariate.levels or ()
    return DataError(kind, **_example(seen, codes), codes=codes, levels=levels, **facts)


def _example(seen: _CodedColumn, codes: Collection[str] = ("1", "2")) -> dict[str, str]:
    """The facts with which each front end shows how to state the codes."""
    shown = list(codes)[:_HIGHEST_LEVEL]
    return seen.place | {
        "pairs": ",".join(f"{code}=?" for code in shown),
        "mapping": ", ".join(f"{code}: ..." for code in shown),
    }


def _listed(coding: Coding) -> list[Message]:
    return [Message("code_read_as", code=code, level=coding[code]) for code in sorted(coding)]
