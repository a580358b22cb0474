"""The study file: which columns mean what, and how to norm each test."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    ValidationError,
    field_validator,
    model_validator,
)

from cognorm.base.errors import StudyError, suggestion
from cognorm.base.frozen import FrozenDict
from cognorm.base.schema import EMPTY, Frozen, Record, explain, read_text
from cognorm.study.measures import ANY_CASE, METHODS, Covariate, Method, Test, as_list
from cognorm.study.roles import AGE, ROLES

WAVE = "{wave}"
"""Stands for each of `waves` in the column names of visits that lie side by side."""
READY_STUDIES = Path(__file__).parent / "ready"
MAX_BYTES = 4 << 20
MAX_COVARIATES = 20


class Robust(Record):
    """Who counts as having stayed healthy."""

    always: str
    follow_up: Annotated[FiniteFloat, Field(ge=0)] = 0.0


class Study(Record):
    """A study's settings. `Study.load` takes the path of a TOML file, or a dict."""

    title: str | None = None
    id: str | None = None
    visit: str | None = None
    date: str | None = None
    date_format: str | None = None
    waves: tuple[Annotated[str, BeforeValidator(str)], ...] = ()
    constant: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    keep: str | None = None
    robust: Robust | None = None
    weight: str | None = None
    method: Annotated[Method, ANY_CASE] | None = None
    covariates: Annotated[Frozen[Covariate], Field(max_length=MAX_COVARIATES)] = EMPTY
    tests: Annotated[Frozen[Test], Field(min_length=1)]

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise StudyError(f"The study needs correcting:\n{explain(error)}") from None

    @field_validator("covariates", "tests")
    @classmethod
    def _with_defaults(cls, measures: Mapping[str, Covariate | Test]) -> Mapping[str, Any]:
        """A column is named after its measure, and a role brings a range."""
        completed = {}
        for name, measure in measures.items():
            completed[name] = measure.replace(column=measure.column or name)
            if name in ROLES and "range" not in measure.model_fields_set:
                completed[name] = completed[name].replace(range=ROLES[name].range)
        return FrozenDict(completed)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := sorted(self.covariates.keys() & self.tests.keys()):
            raise ValueError(f'"{both[0]}" names both a covariate and a test; rename one')
        if reserved := [name for name in self.covariates if name.startswith("@")]:
            raise ValueError(f'a covariate\'s name cannot start with "@"; rename "{reserved[0]}"')
        for name, covariate in self.covariates.items():
            if covariate.born and not (name == AGE and self.date):
                raise ValueError('"born" belongs to the age covariate, and needs "date" at the top')
        if bool(self.waves) != any(WAVE in test.column for test in self.tests.values()):
            raise ValueError(f'"waves" and test columns such as "MMSE_{WAVE}" go together')
        if self.robust and not (self.id or self.waves):
            raise ValueError('robust norms follow people over visits, so name the "id" column')
        return self

    @classmethod
    def load(cls, source: "StudyLike") -> "Study":
        if isinstance(source, Study):
            return source
        if isinstance(source, Mapping):
            return cls(**source)
        if not isinstance(source, str | PathLike):
            raise StudyError(f"A study is a path, a dict or a Study, not {type(source).__name__}.")
        try:
            return cls(**tomllib.loads(read_text(_study_file(Path(source)), MAX_BYTES, StudyError)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise StudyError(
                f"{source} is not valid TOML: {error}. "
                'Text needs straight quotes, as in better = "lower", and decimals a point.'
            ) from None

    def measure(self, name: str) -> Covariate | Test:
        """The covariate or test of that name."""
        measures: dict[str, Covariate | Test] = {**self.covariates, **self.tests}
        if name not in measures:
            raise StudyError(
                f'No covariate or test is named "{name}". {suggestion(name, measures)}'
            )
        return measures[name]

    @property
    def numeric_age(self) -> Covariate | None:
        """The age covariate, unless there is none or its values are categories."""
        age = self.covariates.get(AGE)
        return None if age is None or age.levels else age

    @property
    def conditions(self) -> list[str]:
        return [text for text in (self.keep, self.robust and self.robust.always) if text]

    def label(self, name: str) -> str:
        return self.measure(name).label or name

    def unit(self, name: str) -> str:
        """The unit that the study gives, or else the role's. Categories have none."""
        measure = self.measure(name)
        if isinstance(measure, Covariate) and not measure.levels and name in ROLES:
            return measure.unit or ROLES[name].unit
        return measure.unit or ""

    def method_for(self, test: str, override: str | None = None) -> Method:
        chosen = override or self.tests[test].method or self.method or "joint"
        if chosen not in METHODS:
            raise StudyError(f'There is no method "{chosen}". {suggestion(chosen, METHODS)}')
        return chosen


def _study_file(path: Path) -> Path:
    """The file itself, or the ready-made study that a bare name stands for."""
    ready = {file.stem: file for file in READY_STUDIES.glob("*.toml")}
    return path if path.is_file() else ready.get(str(path), path)


StudyLike = Study | Mapping[str, Any] | str | PathLike[str]
