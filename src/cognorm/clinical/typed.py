"""NAME=VALUE words as the fields of one patient. A mistyped value is refused."""

from collections.abc import Mapping

import numpy as np

from cognorm.base.errors import DataError, suggestion
from cognorm.base.markers import BLANK, UNREADABLE
from cognorm.base.message import Message
from cognorm.clinical.reading import Reading
from cognorm.model.scorer import Cell
from cognorm.study.measures import Covariate
from cognorm.study.parsing import LevelParser, Notation, parse_number
from cognorm.study.possible import possible
from cognorm.study.roles import SEX
from cognorm.study.settings import Study


def read_entries(study: Study, typed: Mapping[str, str]) -> tuple[dict[str, Cell], dict[str, str]]:
    """An entry for every covariate and test, and how to print those that were given."""
    entries = dict.fromkeys([*study.covariates, *study.tests], _cell(BLANK))
    shown: dict[str, str] = {}
    for word, text in typed.items():
        name = name_for(study, word)
        if name in shown:
            raise DataError("typed_twice", name=name)
        measure = study.measure(name)
        if isinstance(measure, Covariate) and measure.levels:
            value = LevelParser(measure.levels, measure.missing, name == SEX)(text)
            if value == UNREADABLE:
                raise DataError(
                    "typed_unknown_level", column=name, value=text, levels=measure.levels
                )
            text = list(measure.levels)[int(value)] if np.isfinite(value) else text
        else:
            value = parse_number(text, Notation.of(measure))
        if not np.isnan(value):
            entries[name], shown[name] = _cell(value), text
    if absent := [f"{name}=..." for name in study.covariates if name not in shown]:
        raise DataError("typed_without_covariates", entries=absent)
    if not shown.keys() & study.tests.keys():
        raise DataError("typed_without_scores", tests=study.tests)
    return entries, shown


def name_for(study: Study, word: str) -> str:
    """The covariate or test with this name, or else this column or label, in any case."""
    measures = {**study.covariates, **study.tests}
    if word in measures:
        return word
    # Later entries win: a name outranks a column, and a column a label.
    spellings = [(measure.label, name) for name, measure in measures.items()]
    spellings += [(measure.column, name) for name, measure in measures.items()]
    spellings += [(name, name) for name in measures]
    aliases = {spelling.casefold(): name for spelling, name in spellings if spelling}
    if (name := aliases.get(word.strip().casefold())) is None:
        raise DataError("typed_unknown_name", word=word, suggestion=suggestion(word, measures))
    return name


def refuse_impossible(study: Study, reading: Reading, shown: Mapping[str, str]) -> None:
    names = [name for name, field in reading["covariates"].items() if field["impossible"]]
    names += [name for name, test in reading["tests"].items() if test["flags"]["invalid_score"]]
    problems = [
        Message(
            "typed_impossible",
            column=name,
            value=shown[name],
            possible=possible(study.measure(name)),
        )
        for name in names
    ]
    if problems:
        raise DataError(*problems)


def _cell(marked: float) -> Cell:
    return Cell.of(np.float64(marked))._replace(
        value=np.float64(marked if np.isfinite(marked) else 0)
    )
