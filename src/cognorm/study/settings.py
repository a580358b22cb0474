"""The study file: which columns mean what, and how to norm each test."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    FiniteFloat,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from cognorm.base.errors import SettingError, StudyError, suggestion
from cognorm.base.frozen import FrozenDict
from cognorm.base.locale import local_name
from cognorm.base.schema import EMPTY, Frozen, Record, explain, read_toml
from cognorm.study.citation import Citation, maybe_unpublished
from cognorm.study.derivation import (
    check_sources,
    in_order,
    undeclared_parts,
    with_names_for_columns,
)
from cognorm.study.measures import ANY_CASE, Covariate, Part, Score, Test, as_list
from cognorm.study.roles import AGE, GRADE, ROLES

WAVE = "{wave}"
"""Stands for each of `waves` in the column names of visits that lie side by side."""
READY_STUDIES = Path(__file__).parent / "ready"
MAX_COVARIATES = 20


class Robust(Record):
    """The settings that say which controls count as having stayed healthy.

    Attributes
    ----------
    always : str
        A condition that must hold at every visit.
    follow_up : float
        The fewest years for which it must be known to hold.
    """

    always: str
    follow_up: Annotated[FiniteFloat, Field(ge=0)] = 0.0


class Study(Record):
    """A study's settings: which column is what, and how to norm each test.

    The parameters are the keys of a study file. Wherever a study is asked for, a path or a dict
    does as well.

    Parameters
    ----------
    tests : mapping
        Each test's settings by its name. `better` and `range` are required.
    covariates : mapping, optional
        Each covariate's settings by its name. "age", "education" and "sex" have roles.
    parts : mapping, optional
        The settings of scores that tests are computed from, and that are not themselves normed.
    title : str, optional
        Printed on tables, reports and calculators.
    citation : mapping, optional
        The paper's `reference`, and the `population` that was sampled. The norms carry both.
    id : str, optional
        The column that identifies a person.
    visit : str, optional
        A column that orders a person's visits.
    date : str, optional
        The column of the visit's date.
    date_format : str, optional
        How text dates are written, such as "%d/%m/%Y".
    waves : sequence of str, optional
        For visits side by side, what "{wave}" stands for in column names.
    constant : sequence of str, optional
        In a REDCap export, columns that cannot change between visits.
    keep : str, optional
        An SQL condition that picks the controls.
    robust : mapping, optional
        `always`, a condition that must hold at every visit, and `follow_up` in years.
    weight : str, optional
        A column of sampling weights.
    method : str, optional
        The method for tests that name none.
    confirmed : sequence of str, optional
        The doubts that the author answered in the app, and for which data. Norms do not keep it.

    Examples
    --------
    >>> import cognorm
    >>> study = cognorm.Study(tests={"moca": {"better": "higher", "range": [0, 30]}})
    >>> study.tests["moca"].column
    'moca'
    """

    title: str | None = None
    citation: Annotated[Citation | None, BeforeValidator(maybe_unpublished)] = None
    id: str | None = None
    visit: str | None = None
    date: str | None = None
    date_format: str | None = None
    waves: tuple[Annotated[str, BeforeValidator(str)], ...] = ()
    constant: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    keep: str | None = None
    robust: Robust | None = None
    weight: str | None = None
    method: Annotated[str, ANY_CASE] | None = None
    confirmed: tuple[str, ...] | None = None
    covariates: Annotated[Frozen[Covariate], Field(max_length=MAX_COVARIATES)] = EMPTY
    tests: Annotated[Frozen[Test], Field(min_length=1)]
    parts: Annotated[Frozen[Part], Field(validate_default=True)] = EMPTY

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise StudyError("invalid_study", *explain(error)) from None

    def __dir__(self) -> list[str]:
        """Offer the settings for completion, without pydantic's methods and the internal ones."""
        return [*type(self).model_fields, "label", "load"]

    @field_validator("covariates", "tests", "parts")
    @classmethod
    def _with_defaults(
        cls, measures: Mapping[str, Covariate | Score], info: ValidationInfo
    ) -> Mapping[str, Any]:
        """Name each column after its measure, and give each role its range, by default."""
        completed = {}
        for name, measure in measures.items():
            completed[name] = measure.replace(column=measure.column or name)
            if name in ROLES and "range" not in measure.model_fields_set:
                low, high = ROLES[name].range
                scale = measure.units_a_year if isinstance(measure, Covariate) else 1
                completed[name] = completed[name].replace(range=(low, high * scale))
        known = {**info.data.get("covariates", {}), **info.data.get("tests", {}), **completed}
        for name, measure in completed.items():
            if isinstance(measure, Score) and measure.sources:
                completed[name] = with_names_for_columns(measure, known)
        return FrozenDict(completed)

    @field_validator("parts")
    @classmethod
    def _with_every_part(cls, parts: Mapping[str, Part], info: ValidationInfo) -> Mapping[str, Any]:
        if not {"covariates", "tests"} <= info.data.keys():  # they have errors of their own
            return parts
        covariates, tests = info.data["covariates"], info.data["tests"]
        if both := [name for name in parts if name in covariates or name in tests]:
            raise SettingError("part_name_taken", value=both[0])
        scores = {**tests, **parts}
        undeclared = undeclared_parts(scores.values(), {**covariates, **scores})
        check_sources({**covariates, **scores, **undeclared})
        return FrozenDict({**parts, **undeclared})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.id == "?":
            raise SettingError("id_left_open")
        if both := sorted(self.covariates.keys() & self.tests.keys()):
            raise SettingError("covariate_and_test", value=both[0])
        if reserved := [name for name in self.covariates if name.startswith("@")]:
            raise SettingError("reserved_covariate_name", value=reserved[0])
        for name, covariate in self.covariates.items():
            if covariate.born and not (name == AGE and self.date):
                raise SettingError("born_needs_date")
        for name, test in self.tests.items():
            if unknown := [key for key in test.covariates or () if key not in self.covariates]:
                hint = suggestion(unknown[0], self.covariates)
                raise SettingError(
                    "test_covariate_unknown", name=name, value=unknown[0], suggestion=hint
                )
            raters = [column.casefold() for column in (test.column, *(test.other_raters or ()))]
            if len(set(raters)) < len(raters):
                raise SettingError("raters_share_column", name=name)
        if bool(self.waves) != any(WAVE in score.column for score in self.scores.values()):
            raise SettingError("waves_go_together", wave=WAVE)
        if self.robust and not (self.id or self.waves):
            raise SettingError("robust_needs_id")
        return self

    @classmethod
    def load(cls, source: "StudyLike") -> "Study":
        """Read a study's settings.

        Parameters
        ----------
        source : path, dict or Study
            A study file, its content, or the name of a ready study.

        Returns
        -------
        Study
            The checked settings.

        Examples
        --------
        >>> import cognorm
        >>> cognorm.Study.load("ecas").title
        'ECAS norms'
        """
        if isinstance(source, Study):
            return source
        if isinstance(source, Mapping):
            return cls(**source)
        if not isinstance(source, str | PathLike):
            raise StudyError("not_a_study", type=type(source).__name__)
        return cls(**read_toml(_study_file(Path(source)), StudyError))

    @property
    def scores(self) -> dict[str, Score]:
        """The tests and the parts."""
        return {**self.tests, **self.parts}

    @property
    def measures(self) -> dict[str, Covariate | Score]:
        """The covariates, the tests and the parts."""
        return {**self.covariates, **self.tests, **self.parts}

    def measure(self, name: str) -> Covariate | Score:
        """Return the covariate, test or part of that name."""
        if measure := self.covariates.get(name) or self.tests.get(name) or self.parts.get(name):
            return measure
        raise StudyError("unknown_measure", value=name, suggestion=suggestion(name, self.measures))

    def with_sources(self, *names: str) -> list[str]:
        """List these names and all that they are computed from, sources first."""
        return in_order(names, self.scores)

    def tests_within(self, name: str) -> tuple[str, ...]:
        """List the smallest tests that a score is computed from."""
        inner = self.tests.keys() & self.with_sources(name)[:-1]
        return tuple(
            test
            for test in self.tests
            if test in inner and inner.isdisjoint(self.with_sources(test)[:-1])
        )

    def may_be_unable(self, name: str) -> bool:
        """Tell whether a score, or any that it is computed from, has `unable` codes."""
        scores = self.scores
        return any(scores[key].unable for key in self.with_sources(name) if key in scores)

    def with_tests(self, names: Collection[str]) -> "Study":
        """Keep only these tests. Any other that they need becomes a part."""
        needed = self.with_sources(*names)
        parts = {
            name: self.parts.get(name) or Part(**score.model_dump(include=set(Score.model_fields)))
            for name, score in self.scores.items()
            if name in needed and name not in names
        }
        return self.replace(tests={name: self.tests[name] for name in names}, parts=parts)

    def covariates_to_score(self, *tests: str) -> dict[str, Covariate]:
        """Return the covariates that these tests adjust for, or are computed from."""
        needed = {*self.covariates_of(*tests), *self.with_sources(*tests)}
        return {name: covariate for name, covariate in self.covariates.items() if name in needed}

    @property
    def scores_as_covariates(self) -> dict[str, str]:
        """For each covariate that is read from a test's column, that test."""
        tests = {test.column: name for name, test in self.tests.items()}
        return {
            name: tests[covariate.column]
            for name, covariate in self.covariates.items()
            if covariate.column in tests and not covariate.levels
        }

    @property
    def numeric_age(self) -> Covariate | None:
        """The age covariate, unless there is none or its values are categories."""
        age = self.covariates.get(AGE)
        return None if age is None or age.levels else age

    @property
    def grade(self) -> str | None:
        """The covariate that is a school grade: an age in grades, or one that stands in for age."""
        if (age := self.numeric_age) and age.in_grades:
            return AGE
        if GRADE not in self.covariates or self.covariates[GRADE].levels:
            return None
        # Beside age, "grade" may be an adult's schooling.
        needs = (self.covariates_of(test) for test in self.tests)
        return GRADE if any(GRADE in names and AGE not in names for names in needs) else None

    @property
    def advancing(self) -> list[str]:
        """The covariates that rise with the years between visits: age and the school grade."""
        return [k for k in self.covariates if k == self.grade or (k == AGE and self.numeric_age)]

    @property
    def rater_columns(self) -> list[str]:
        """The columns of other raters' scores."""
        return [column for test in self.tests.values() for column in test.other_raters or ()]

    @property
    def conditions(self) -> list[str]:
        """The conditions that choose the controls: `keep` and `robust.always`, if given."""
        return [text for text in (self.keep, self.robust and self.robust.always) if text]

    def covariates_of(self, *tests: str) -> dict[str, Covariate]:
        """Return the covariates that any of these tests adjusts for, in the study's order."""
        lists = [self.tests[test].covariates for test in tests]
        return {
            name: covariate
            for name, covariate in self.covariates.items()
            if any(names is None or name in names for names in lists)
        }

    def label(self, name: str) -> str:
        """Return the name to print for a covariate or test."""
        return local_name(self.measure(name).label or name)

    def unit(self, name: str) -> str:
        """Return the unit that the study gives, or else the role's. Categories have none."""
        measure = self.measure(name)
        if isinstance(measure, Covariate) and not measure.levels and name in ROLES:
            return measure.unit or ROLES[name].unit
        return measure.unit or ""


def _study_file(path: Path) -> Path:
    """Return the file itself, or the ready-made study that a bare name stands for."""
    ready = {file.stem: file for file in READY_STUDIES.glob("*.toml")}
    return path if path.is_file() else ready.get(str(path), path)


StudyLike = Study | Mapping[str, Any] | str | PathLike[str]


def chosen_method(study: Study, test: str, override: str | None = None) -> str:
    """Name a test's method: the call's, or else the test's own, or else the study's."""
    return override or study.tests[test].method or study.method or "joint"
