"""The study file: which columns mean what, and how to norm each test."""

import math
import re
import tomllib
from collections.abc import Mapping
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FiniteFloat,
    ValidationError,
    model_validator,
)

from cognorm.errors import StudyError, suggestion
from cognorm.schema import Ordered, Record, explain, read_text

Method = Literal["naive", "stratified", "stratified-rank", "linear", "linear-rank", "scam", "joint"]
METHODS: tuple[Method, ...] = get_args(Method)
AgeEffect = Literal["worsens", "improves", "free"]

DEFAULT_RANGES = {"age": (0.0, 120.0), "education": (0.0, 36.0)}
WAVE = "{wave}"
"""Stands for each of `waves` in the column names of visits that lie side by side."""
READY_STUDIES = Path(__file__).parent / "published" / "studies"
MOST_BYTES = 4 << 20
MOST_COVARIATES = 20

ADULT_YEARS = 18
_UNITS_A_YEAR = {"month": 12, "week": 365.25 / 7, "day": 365.25}
_SECONDS = r"s|secs?\.?|seconds?|seconde[sn]?|secondi|segundos?|sek\.?|sekunden?"


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if not ends[0] < ends[1]:
        raise ValueError("write it as [lowest, highest], with lowest below highest")
    return ends


def _rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if not edges or any(low >= high for low, high in pairwise(edges)):
        raise ValueError("list the lower edge of each band, in rising order")
    return edges


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


def _unquoted(given: Any) -> Any:
    """A range typed as text: "[0, 100]", "0-100" or "0 to inf"."""
    if not isinstance(given, str) or given == "?":
        return given
    end = r"\s*([-+]?(?:\d+(?:\.\d+)?|inf))\s*"
    if match := re.fullmatch(rf"\s*[\[(]?{end}(?:,|to|-|–){end}[\])]?\s*", given.lower()):
        return tuple(map(float, match.groups()))
    raise ValueError("write it as two numbers in square brackets, such as [0, 100]")


def _lower_case(given: Any) -> Any:
    return given.strip().lower() if isinstance(given, str) else given


_ANY_CASE = BeforeValidator(_lower_case)
Interval = Annotated[tuple[float, float], BeforeValidator(_unquoted), AfterValidator(_ordered)]
Code = bool | int | FiniteFloat | str
Codes = Annotated[tuple[Code, ...], BeforeValidator(_listed)]
Positive = Annotated[FiniteFloat, Field(gt=0)]


class Measure(Record):
    """What covariates and tests have in common: a column, and how to print it."""

    column: str = ""
    missing: Codes = ()
    label: str | None = None
    unit: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _nothing_left_open(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and (open_ := [k for k, v in given.items() if str(v) == "?"]):
            raise ValueError(f'replace the "?" of {" and ".join(open_)}; its TO DO note says how')
        return given

    @property
    def in_seconds(self) -> bool:
        return bool(re.fullmatch(_SECONDS, _lower_case(self.unit or "")))

    @property
    def is_percentage(self) -> bool:
        return bool(re.search(r"%|per ?cent", _lower_case(self.unit or "")))


class Covariate(Measure):
    """Something about a person that the norms adjust for."""

    range: Interval = (-math.inf, math.inf)
    clamp: Interval | None = None
    bands: Annotated[tuple[FiniteFloat, ...], AfterValidator(_rising)] | None = None
    levels: Annotated[Ordered[Codes], Field(min_length=1)] | None = None
    margins: dict[str, Positive] | tuple[Positive, ...] | None = None
    born: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.levels and (self.clamp or self.bands):
            raise ValueError("a covariate with levels is categorical: remove clamp and bands")
        codes = [code for codes in (self.levels or {}).values() for code in set(codes)]
        for code in codes:
            if codes.count(code) > 1 or code in self.missing:
                raise ValueError(f"the code {code!r} has two meanings; give it one")
        if isinstance(self.margins, tuple) and len(self.margins) != len(self.bands or ()):
            raise ValueError("a list of margins needs bands, and one share for each band")
        return self

    @property
    def units_a_year(self) -> float:
        """For an age: 1, unless its unit is months, weeks or days."""
        return _UNITS_A_YEAR.get(_lower_case(self.unit or "").removesuffix("s"), 1)

    @property
    def adulthood(self) -> float:
        """For an age: where childhood ends, in its unit."""
        return ADULT_YEARS * self.units_a_year


class ScamSettings(Record):
    """The choices that Kornak et al. made for each test."""

    sd_shape: Literal["increasing", "decreasing", "free"] | None = None
    weight_windows: bool = True
    window: Positive | None = None
    education: Literal["linear", "monotone"] = "linear"
    first_stage_sd: Literal["constant", "linear"] = "constant"
    outlier_z: Annotated[FiniteFloat, Field(ge=1)] | None = None


class Test(Measure):
    """One score to be normed."""

    better: Annotated[Literal["higher", "lower"], _ANY_CASE]
    range: Interval
    whole: bool = False
    impossible: Annotated[tuple[FiniteFloat, ...], BeforeValidator(_listed)] = ()
    step: Positive | None = None
    domain: str | None = None
    caution: str | None = None
    age_effect: Annotated[AgeEffect, _ANY_CASE] | None = None
    method: Annotated[Method, _ANY_CASE] | None = None
    scam: ScamSettings = ScamSettings()

    @model_validator(mode="before")
    @classmethod
    def _nothing_guessed(cls, given: Any) -> Any:
        needs = {
            "better": 'better = "higher" or "lower" (a guess could flip every z)',
            "range": "range = [lowest, highest], the possible scores (inf is allowed)",
        }
        if isinstance(given, Mapping) and given.keys() <= cls.model_fields.keys():
            absent = [text for key, text in needs.items() if key not in given]
            if absent:
                raise ValueError("add " + ", and ".join(absent))
        return given

    @property
    def sign(self) -> int:
        """Multiplying a raw score by this turns it so that higher is better."""
        return 1 if self.better == "higher" else -1

    @property
    def age_sign(self) -> int:
        """Which way a turned score is declared to go with age; 0 if it may go either way."""
        return {"worsens": -1, "improves": 1}.get(self.age_effect or "", 0)

    @property
    def turned_range(self) -> tuple[float, float]:
        """The worst and the best possible score, turned."""
        low, high = self.range
        return (low, high) if self.sign > 0 else (-high, -low)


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
    constant: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    keep: str | None = None
    robust: Robust | None = None
    weight: str | None = None
    method: Annotated[Method, _ANY_CASE] | None = None
    covariates: Annotated[dict[str, Covariate], Field(max_length=MOST_COVARIATES)] = {}
    tests: Annotated[dict[str, Test], Field(min_length=1)]

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise StudyError(f"The study needs correcting:\n{explain(error)}") from None

    @model_validator(mode="after")
    def _with_defaults(self) -> Self:
        for name, covariate in self.covariates.items():
            defaults: dict[str, Any] = {"column": covariate.column or name}
            if name in DEFAULT_RANGES and "range" not in covariate.model_fields_set:
                defaults["range"] = DEFAULT_RANGES[name]
            self.covariates[name] = covariate.model_copy(update=defaults)
        for name, test in self.tests.items():
            self.tests[name] = test.model_copy(update={"column": test.column or name})
        for name in self.covariates.keys() & self.tests.keys():
            raise ValueError(f'"{name}" names both a covariate and a test; rename one')
        for name in (name for name in self.covariates if name.startswith("@")):
            raise ValueError(f'a covariate\'s name cannot start with "@"; rename "{name}"')
        for name, covariate in self.covariates.items():
            if covariate.born and not (name == "age" and self.date):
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
            return cls(
                **tomllib.loads(read_text(_study_file(Path(source)), MOST_BYTES, StudyError))
            )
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
        age = self.covariates.get("age")
        return None if age is None or age.levels else age

    @property
    def conditions(self) -> list[str]:
        return [text for text in (self.keep, self.robust and self.robust.always) if text]

    def label(self, name: str) -> str:
        return self.measure(name).label or name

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
