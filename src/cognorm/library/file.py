"""The published-norms file: a study file whose tests also carry a paper's figures."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, FiniteFloat, ValidationError, model_validator

from cognorm.base.arrays import Covariates, decimals_for
from cognorm.base.errors import NormFileError, StudyError, suggestion
from cognorm.base.message import Message, listing
from cognorm.base.output import PathArg
from cognorm.base.schema import Record, explain, read_toml
from cognorm.library.catalogue import find
from cognorm.library.regression import Regression
from cognorm.library.table import MeansTable
from cognorm.model.battery import Battery, Matrix, Member
from cognorm.model.codes import suspect_codes
from cognorm.model.coverage import with_coverage
from cognorm.model.distribution import Distribution
from cognorm.model.fitted import FittedTest, Support
from cognorm.model.provenance import Citation, Provenance
from cognorm.model.record import NormRecord
from cognorm.model.retest import Retest, RetestFigures
from cognorm.model.strata import MIN_CONTROLS
from cognorm.study.measures import Covariate, Part, Test
from cognorm.study.settings import Study

_PROBES = 200


class PublishedCovariate(Covariate):
    """`covers` is the span of the paper's sample, where `range` is what is possible at all."""

    covers: tuple[FiniteFloat, FiniteFloat] | None = None

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.levels and self.covers:
            raise ValueError("a covariate with levels is categorical: remove covers")
        if not self.levels and not (self.covers and self.covers[0] < self.covers[1]):
            raise ValueError(
                "add covers = [lowest, highest], the values in the paper's sample, "
                "or levels if it is categorical"
            )
        return self


class PublishedTest(Test):
    regression: Regression | None = None
    table: MeansTable | None = None
    retest: RetestFigures | None = None

    @property
    def figures(self) -> Regression | MeansTable:
        if (self.regression is None) == (self.table is None):
            raise ValueError(
                "give the paper's figures as either a regression or a table. "
                "(A study file has neither, and needs fitting to controls.)"
            )
        return self.regression or self.table  # type: ignore[return-value]


class PublishedBattery(Record):
    """The correlations of the tests' z-scores, on which higher is always better."""

    tests: tuple[str, ...]
    n: Annotated[int, Field(ge=MIN_CONTROLS)]
    correlations: Matrix

    def battery(self, names: list[str], terms: Mapping[str, int]) -> Battery:
        if unknown := [name for name in self.tests if name not in names]:
            raise ValueError(f'there is no test "{unknown[0]}". {suggestion(unknown[0], names)}')
        if sorted(self.tests) != sorted(names):
            raise ValueError(f"list each test once: {listing(names, 30)}")
        return Battery(
            members={name: Member(parameters=1 + terms[name]) for name in self.tests},
            correlations=self.correlations,
            pairs=((self.n,) * len(names),) * len(names),
        )


class Published(Record):
    title: str
    id: str | None = None
    visit: str | None = None
    citation: Citation
    covariates: dict[str, PublishedCovariate] = {}
    tests: Annotated[dict[str, PublishedTest], Field(min_length=1)]
    parts: dict[str, Part] = {}
    battery: PublishedBattery | None = None

    def norms(self) -> NormRecord:
        study = Study(
            title=self.title,
            id=self.id,
            visit=self.visit,
            covariates={name: _plain(c, Covariate) for name, c in self.covariates.items()},
            tests={name: _plain(test, Test) for name, test in self.tests.items()},
            parts=self.parts,
        )
        tests, battery = {}, None
        for name, test in self.tests.items():
            with _problems_at(f"tests.{name}"):
                tests[name] = with_coverage(study, self._fitted(test, study))
        if self.battery:
            terms = {
                name: len(test.regression.coefficients) if test.regression else 0
                for name, test in self.tests.items()
            }
            with _problems_at("battery"):
                battery = self.battery.battery(list(tests), terms)
        return NormRecord(
            study=study, sources=(Provenance(citation=self.citation),), tests=tests, battery=battery
        )

    def _fitted(self, test: PublishedTest, study: Study) -> FittedTest:
        covers = {name: c.covers for name, c in self.covariates.items() if c.covers}
        levels = {name: (True,) * len(c.levels) for name, c in self.covariates.items() if c.levels}
        distribution = test.figures.distribution(test, study, covers)
        rng = np.random.default_rng(0)
        covariates = {name: rng.uniform(*span, _PROBES) for name, span in covers.items()}
        covariates |= {
            name: np.arange(_PROBES, dtype=float) % len(known) for name, known in levels.items()
        }
        _check_plausible(distribution, test, covariates)
        codes = _suspect_codes(distribution, test, covariates)
        gaps = []
        if strata := distribution.strata:
            named = zip(strata.names(study), strata.counts, strict=True)
            gaps = [f"[{name}]" for name, count in named if not count]
        note = Message("groups_without_norms", groups=gaps, needed=MIN_CONTROLS)
        return FittedTest(
            method="linear" if test.regression else "stratified",
            n=test.figures.n,
            step=test.step or (1.0 if test.whole else _usual_step(distribution, test, covariates)),
            support=Support(ranges=covers, levels=levels, suspect_codes=codes),
            distribution=distribution,
            retest=Retest(figures=test.retest) if test.retest else None,
            notes=(note,) if gaps else (),
        )


def load_published(source: PathArg) -> NormRecord:
    """Norms from a published-norms file, or from the name of a built-in one."""
    path = Path(source)
    if not path.suffix:
        path = find("norms", str(source), NormFileError)
    settings = read_toml(path, NormFileError)
    if "tests" in settings and not _has_figures(settings["tests"]):
        raise NormFileError("study_for_norms", path=path)
    try:
        return Published.model_validate(settings).norms()
    except ValidationError as error:
        problems = explain(error)
    except StudyError as error:
        problems = [message for message in error.messages if message.kind != "invalid_study"]
    raise NormFileError(Message("invalid_published_norms", path=path), *problems)


@contextmanager
def _problems_at(place: str) -> Iterator[None]:
    """Figures that make no sense together are a problem at that place in the file."""
    try:
        yield
    except ValidationError as error:
        causes = (message.facts["cause"] for message in explain(error))
        raise StudyError(*(Message("bad_setting", place=place, cause=c) for c in causes)) from None
    except ValueError as error:
        raise StudyError("bad_setting", place=place, cause=error) from None


def _has_figures(tests: Any) -> bool:
    entries = tests.values() if isinstance(tests, dict) else ()
    return any(isinstance(t, dict) and t.keys() - Test.model_fields.keys() for t in entries)


def _plain(measure: Record, kind: type[Record]) -> dict[str, Any]:
    """The settings that a study file would have too."""
    return {key: getattr(measure, key) for key in measure.model_fields_set & set(kind.model_fields)}


def _check_plausible(distribution: Distribution, test: Test, covariates: Covariates) -> None:
    """A slip of sign, centring or transform usually puts the typical score out of range."""
    expected = test.sign * np.median(distribution.expected(covariates))
    if not test.range[0] <= expected <= test.range[1]:
        raise ValueError(
            f"for a typical person the equation expects {expected:.4g}, outside the test's "
            "range. Check the signs, and whether the paper centres its covariates."
        )


def _usual_step(distribution: Distribution, test: Test, covariates: Covariates) -> float:
    """Whole scores, unless they would be too coarse for a table of cut-offs."""
    sd = float(np.median(distribution.sd(covariates, test.oriented_range)))
    return 1.0 if sd >= 1 else 10.0 ** -decimals_for(sd)


def _suspect_codes(
    distribution: Distribution, test: Test, covariates: Covariates
) -> tuple[float, ...]:
    """On an open scale, the usual missing codes that lie far beyond any healthy score."""
    if np.isfinite(test.range).all():
        return ()
    healthy = test.sign * np.ravel([distribution.score_at(z, covariates) for z in (-3, 3)])
    return suspect_codes(np.clip(healthy, *test.range), test.range, test.sign)
