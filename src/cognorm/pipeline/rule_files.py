"""Classification rules by a file's path or a built-in name."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from cognorm.base.errors import StudyError
from cognorm.base.message import Message
from cognorm.base.output import PathArg
from cognorm.base.schema import explain, read_toml
from cognorm.clinical.criteria.rule import Rule
from cognorm.library.catalogue import find

Criteria = PathArg | Iterable[PathArg]


def load_rules(given: Criteria) -> list[Rule]:
    """A string may list several, with commas."""
    sources: list[PathArg] = []
    for item in [given] if isinstance(given, str | PathLike) else given:
        is_list = isinstance(item, str) and not Path(item).is_file()
        sources += [word.strip() for word in str(item).split(",")] if is_list else [item]
    rules = [_load_rule(Path(source)) for source in dict.fromkeys(sources) if source]
    columns = [rule.column for rule in rules]
    if repeated := [rule.name for rule in rules if columns.count(rule.column) > 1]:
        raise StudyError("rule_name_repeated", value=repeated[0])
    return rules


def _load_rule(path: Path) -> Rule:
    if not path.suffix:
        path = find("rule", str(path).replace("_", "-"), StudyError)
    settings = {"name": "_".join(path.stem.split())} | read_toml(path, StudyError)
    try:
        return Rule.model_validate(settings)
    except ValidationError as error:
        raise StudyError(Message("invalid_rule", path=path), *explain(error)) from None
