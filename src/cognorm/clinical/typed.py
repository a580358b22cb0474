"""NAME=VALUE words as the fields of one patient. A slip is refused, as it can be retyped."""

from collections.abc import Mapping

import numpy as np

from cognorm.base.errors import DataError, suggestion
from cognorm.base.markers import BLANK, UNREADABLE
from cognorm.base.message import listing
from cognorm.clinical.reading import Tree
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
            raise DataError(f'"{name}" is given twice. Give it once.')
        measure = study.measure(name)
        if isinstance(measure, Covariate) and measure.levels:
            value = LevelParser(measure.levels, measure.missing, name == SEX)(text)
            if value == UNREADABLE:
                known = listing(measure.levels, 40)
                raise DataError(f'{name} cannot be "{text}". Give one of: {known}.')
            text = list(measure.levels)[int(value)] if np.isfinite(value) else text
        else:
            value = parse_number(text, Notation.of(measure))
        if not np.isnan(value):
            entries[name], shown[name] = _cell(value), text
    if absent := [f"{name}=..." for name in study.covariates if name not in shown]:
        raise DataError(f"These norms adjust for more about the patient. Add {listing(absent)}")
    if not shown.keys() & study.tests.keys():
        raise DataError(f"Add a score as NAME=VALUE. The tests are: {listing(study.tests, 40)}.")
    return entries, shown


def name_for(study: Study, word: str) -> str:
    """The covariate or test with this name, or else this column or label, in any case."""
    measures = {**study.covariates, **study.tests}
    if word in measures:
        return word
    aliases = {
        alias.casefold(): name
        for key in ("label", "column", "")
        for name, measure in measures.items()
        if (alias := getattr(measure, key, name))
    }
    if (name := aliases.get(word.strip().casefold())) is None:
        raise DataError(f'These norms have no "{word}". {suggestion(word, measures)}')
    return name


def refuse_impossible(study: Study, reading: Tree, shown: Mapping[str, str]) -> None:
    names = [name for name, field in reading["covariates"].items() if field["impossible"]]
    names += [name for name, test in reading["tests"].items() if test["flags"]["invalid_score"]]
    lines = (f"{k} cannot be {shown[k]}. Give {possible(study.measure(k))}." for k in names)
    if names:
        raise DataError("\n".join(lines))


def _cell(marked: float) -> Cell:
    return Cell.of(np.float64(marked))._replace(
        value=np.float64(marked if np.isfinite(marked) else 0)
    )
