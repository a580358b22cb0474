"""The study file: which columns mean what, and how to norm each test."""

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
from cognorm.base.schema import EMPTY, Frozen, Record, explain, read_toml
from cognorm.study.measures import ANY_CASE, Covariate, Test, as_list
from cognorm.study.roles import AGE, ROLES

WAVE = "{wave}"
"""Stands for each of `waves` in the column names of visits that lie side by side."""
READY_STUDIES = Path(__file__).parent / "ready"
MAX_COVARIATES = 20


class Robust(Record):
    """Who counts as having stayed healthy.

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
    title : str, optional
        Printed on tables, reports and calculators.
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

    Examples
    --------
    >>> import cognorm
    >>> study = cognorm.Study(tests={"moca": {"better": "higher", "range": [0, 30]}})
    >>> study.tests["moca"].column
    'moca'
    """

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
    method: Annotated[str, ANY_CASE] | None = None
    covariates: Annotated[Frozen[Covariate], Field(max_length=MAX_COVARIATES)] = EMPTY
    tests: Annotated[Frozen[Test], Field(min_length=1)]

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise StudyError("invalid_study", *explain(error)) from None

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
        for name, test in self.tests.items():
            if unknown := [key for key in test.covariates or () if key not in self.covariates]:
                hint = suggestion(unknown[0], self.covariates)
                raise ValueError(f'{name} lists "{unknown[0]}", which is not a covariate. {hint}')
        if bool(self.waves) != any(WAVE in test.column for test in self.tests.values()):
            raise ValueError(f'"waves" and test columns such as "MMSE_{WAVE}" go together')
        if self.robust and not (self.id or self.waves):
            raise ValueError('robust norms follow people over visits, so name the "id" column')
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

    def measure(self, name: str) -> Covariate | Test:
        """The covariate or test of that name."""
        measures: dict[str, Covariate | Test] = {**self.covariates, **self.tests}
        if name not in measures:
            raise StudyError("unknown_measure", value=name, suggestion=suggestion(name, measures))
        return measures[name]

    @property
    def numeric_age(self) -> Covariate | None:
        """The age covariate, unless there is none or its values are categories."""
        age = self.covariates.get(AGE)
        return None if age is None or age.levels else age

    @property
    def conditions(self) -> list[str]:
        """`keep` and `robust.always`, as far as they are given."""
        return [text for text in (self.keep, self.robust and self.robust.always) if text]

    def covariates_of(self, *tests: str) -> dict[str, Covariate]:
        """The covariates that any of these tests adjusts for, in the study's order."""
        lists = [self.tests[test].covariates for test in tests]
        return {
            name: covariate
            for name, covariate in self.covariates.items()
            if any(names is None or name in names for names in lists)
        }

    def label(self, name: str) -> str:
        """What to print for a covariate or test."""
        return self.measure(name).label or name

    def unit(self, name: str) -> str:
        """The unit that the study gives, or else the role's. Categories have none."""
        measure = self.measure(name)
        if isinstance(measure, Covariate) and not measure.levels and name in ROLES:
            return measure.unit or ROLES[name].unit
        return measure.unit or ""


def _study_file(path: Path) -> Path:
    """The file itself, or the ready-made study that a bare name stands for."""
    ready = {file.stem: file for file in READY_STUDIES.glob("*.toml")}
    return path if path.is_file() else ready.get(str(path), path)


StudyLike = Study | Mapping[str, Any] | str | PathLike[str]
