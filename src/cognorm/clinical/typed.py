"""NAME=VALUE words as the fields of one patient. A slip is refused, as it can be retyped."""

import re
from collections.abc import Mapping

import numpy as np

from cognorm.clinical.reading import Entry, Tree
from cognorm.clinical.wording import possible
from cognorm.errors import DataError, listing, suggestion
from cognorm.study import Covariate, Study

NUMBER = r"[+-]?(?![1-9]\d{0,2},\d{3}$)(\d{1,15}([.,]\d*)?|[.,]\d+)"
"""A decimal comma will do, except where it could part thousands. The page uses this too."""

_BLANK = Entry(np.float64(0), np.True_, np.False_)


def read_entries(study: Study, typed: Mapping[str, str]) -> tuple[dict[str, Entry], dict[str, str]]:
    """An entry for every covariate and test, and how to print those that were given."""
    entries = dict.fromkeys([*study.covariates, *study.tests], _BLANK)
    shown: dict[str, str] = {}
    for word, text in typed.items():
        name = name_for(study, word)
        if name in shown:
            raise DataError(f'"{name}" is given twice. Give it once.')
        if not text:
            continue
        if (covariate := study.covariates.get(name)) and covariate.levels:
            index = _level(name, covariate, text)
            value, shown[name] = np.float64(index), list(covariate.levels)[index]
            entries[name] = Entry(value, np.False_, np.False_)
        else:
            readable = re.fullmatch(NUMBER, number := text.replace("−", "-"))
            value, shown[name] = np.float64(number.replace(",", ".") if readable else 0), text
            entries[name] = Entry(value, np.False_, np.bool_(not readable))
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


def _level(name: str, covariate: Covariate, text: str) -> int:
    """As in a table, a code comes before a name. A sex may be given by its initial."""
    levels, word = covariate.levels or {}, text.casefold()
    word = {"f": "female", "m": "male"}.get(word, word) if name == "sex" else word
    spellings = {level.casefold(): index for index, level in enumerate(levels)}
    for index, codes in enumerate(levels.values()):
        spellings |= {str(code).casefold().removesuffix(".0"): index for code in codes}
    for spelling in (text.casefold(), word, word[:1] if word in ("female", "male") else word):
        if spelling in spellings:
            return spellings[spelling]
    raise DataError(f'{name} cannot be "{text}". Give one of: {listing(levels, 40)}.')
