"""One test of a study, with its controls and its fits: what is checked, drawn and tabulated."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cognorm.base.arrays import Array, Covariates, quantiles
from cognorm.base.errors import FitError, StudyError, notices, suggestion
from cognorm.base.markers import UNREADABLE
from cognorm.data.controls import Controls, read_controls
from cognorm.data.read import Data
from cognorm.evidence.lookup import At, covariate_grid
from cognorm.methods.resolution import resolution
from cognorm.model.fitted import FittedTest
from cognorm.model.record import NormRecord
from cognorm.model.scorer import place
from cognorm.model.surface import pick
from cognorm.pipeline.batch import Scores, score_test
from cognorm.pipeline.fitting import fit_test
from cognorm.pipeline.samples import usable
from cognorm.study.roles import AGE
from cognorm.study.settings import Study, StudyLike


class Subject:
    """`controls` are those whom this test's norms rest on. `method` is the one to publish."""

    def __init__(self, controls: Controls, name: str, method: str | None = None) -> None:
        self.study, self.name = controls.study, name
        self.test, self.method = self.study.tests[name], self.study.method_for(name, method)
        self.cohort = replace(controls, scores={}, sat_later={}, later={})
        self.everyone = replace(controls.of_test(name), later={})
        self.controls = self.everyone.take(usable(controls, name)[0])
        self.covariates, self.weights = self.controls.covariates, self.controls.weights
        self.score = self.controls.scores[name]
        self.asked: At = {}
        self.at: dict[str, Array] = {}
        self._fits: dict[str, FittedTest | str] = {}

    def attempt(self, method: str) -> FittedTest | str:
        """The fit to all the controls, or why the method refuses them."""
        if method not in self._fits:
            try:
                self._fits[method] = fit_test(self.everyone, self.name, method)
            except FitError as error:
                self._fits[method] = str(error)
        return self._fits[method]

    @property
    def refusal(self) -> str | None:
        if isinstance(result := self.attempt(self.method), str):
            return f'Cannot fit "{self.name}" by the {self.method} method: {result}'
        return None

    @property
    def fitted(self) -> FittedTest:
        if isinstance(result := self.attempt(self.method), str):
            raise FitError(str(self.refusal))
        return result

    @cached_property
    def norms(self) -> NormRecord:
        return self.norms_from(self.fitted)

    def norms_from(self, fitted: FittedTest) -> NormRecord:
        study = self.study.replace(tests={self.name: self.test})
        return NormRecord(study=study, tests={self.name: fitted})

    @cached_property
    def numeric(self) -> list[str]:
        """The numeric covariates that vary, age first."""
        names = [k for k, v in self.covariates.items() if not self.levels(k) and np.ptp(v) > 0]
        return sorted(names, key=lambda name: name != AGE)

    @cached_property
    def typical(self) -> dict[str, float]:
        """The user's one value of a covariate; else its median, or its commonest level."""
        usual = {
            name: float(np.bincount(values.astype(int), self.weights).argmax())
            if self.levels(name)
            else rounded(float(quantiles(values, 0.5, self.weights)), values)
            for name, values in self.covariates.items()
        }
        return usual | {name: values.item() for name, values in self.at.items() if values.size == 1}

    def show(self, at: At) -> None:
        """Take the covariate values that the user wants in figures and tables."""
        grid = covariate_grid(self.norms, at, by_band=True)
        self.asked, self.at = at, {name: np.unique(grid[name]) for name in at}

    def levels(self, covariate: str) -> list[str]:
        return list(self.study.covariates[covariate].levels or ())

    def persons(self, **varied: Any) -> dict[str, Array]:
        """Typical people, but for the covariates given."""
        values = self.typical | varied
        arrays = np.broadcast_arrays(*(np.atleast_1d(v).astype(float) for v in values.values()))
        return dict(zip(values, arrays, strict=True))

    def same_as(self, other: "Subject", covariates: Mapping[str, Any]) -> dict[str, Any]:
        """People of another sample, which may lack a level and so number them differently."""
        moved = dict(covariates)
        for name in (name for name in covariates if self.levels(name)):
            own = self.levels(name)
            index = [own.index(k) if k in own else UNREADABLE for k in other.levels(name)]
            moved[name] = pick(covariates[name], np.array(index, float))
        return moved

    def along(self, covariate: str, count: int = 120) -> Array:
        return np.linspace(*self.fitted.support.ranges[covariate], count)

    def scored(self, raw: Array, covariates: Covariates) -> Scores:
        return score_test(self.study, self.name, self.fitted, raw, covariates)

    def raw_at(self, z: Any, covariates: Covariates) -> Array:
        """The raw score at that z, or without one the expected score; NaN where no norms reach."""
        placed, flags, _ = place(self.study, self.fitted, covariates)
        distribution = self.fitted.distribution
        oriented = distribution.expected(placed) if z is None else distribution.score_at(z, placed)
        raw = np.clip(oriented * self.test.sign, *self.test.range)
        shape = np.broadcast_shapes(np.shape(raw), *(v.shape for v in covariates.values()))
        return np.broadcast_to(np.where(flags["outside_norms"], np.nan, raw), shape)

    def possible(self, raw: Any) -> Array:
        """The nearest score that someone could get."""
        anchor, step = self.score.min(), self.step
        return np.clip(anchor + step * np.round((raw - anchor) / step), *self.test.range)

    @cached_property
    def step(self) -> float:
        return self.test.step or resolution(self.score, self.test.range)


def rounded(value: float, among: Array) -> float:
    """To about a twentieth of the range, so that it reads well and is nobody's own value."""
    span = float(np.ptp(among))
    digits = max(0, int(np.ceil(-np.log10(span / 20)))) if span and np.any(among % 1) else 0
    return round(value, digits) if span else value


def read_subjects(
    data: Data, study: StudyLike, method: str | None = None, tests: Collection[str] | None = None
) -> list[Subject]:
    """The study's tests, or those named, from the same controls that `fit` would use."""
    study = Study.load(study)
    names = [tests] if isinstance(tests, str) else list(dict.fromkeys(tests or study.tests))
    for name in names:
        if name not in study.tests:
            raise StudyError(f'The study has no test "{name}". {suggestion(name, study.tests)}')
    controls = read_controls(data, study)
    return [Subject(controls, name, method) for name in names]


def fittable(subjects: list[Subject]) -> list[Subject]:
    """Those that their method can fit, with a notice for each of the others."""
    refusals = [subject.refusal for subject in subjects if subject.refusal]
    if len(refusals) == len(subjects):
        raise FitError("\n".join(refusals))
    for refusal in refusals:
        notices.warning(f"Skipped. {refusal}")
    return [subject for subject in subjects if not subject.refusal]
