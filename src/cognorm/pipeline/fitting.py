"""Fit a study's norms to its controls, and name those who are set aside."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cognorm.base.arrays import Array, decimals_for, effective_count, mean_and_sd
from cognorm.base.blas import one_blas_thread
from cognorm.base.errors import FitError, notify
from cognorm.base.message import MAX_CELLS_NAMED, Message
from cognorm.base.parallel import Workers, run_all
from cognorm.cohort.controls.reading import Controls
from cognorm.methods import METHODS, method_for
from cognorm.methods.battery import fit_battery
from cognorm.methods.regression import refuse_redundant
from cognorm.methods.screening import fit_allowing_for_screening
from cognorm.model.battery import Battery
from cognorm.model.coverage import with_coverage
from cognorm.model.fitted import FittedTest
from cognorm.model.provenance import CovariateSummary, Provenance, SampleSummary
from cognorm.model.record import NormRecord
from cognorm.pipeline.batch import score_test
from cognorm.pipeline.direction import require_directions
from cognorm.pipeline.retests import Returners, with_change_together
from cognorm.pipeline.samples import TestSample, sample_for
from cognorm.study.markers import BLANK

_MAX_SHARE, _SPARE = 0.05, 2
"""With more far out than this share of the controls, plus this number, the author must explain."""


class FarScores(NamedTuple):
    """Scores that were set aside, with their rows in the table. They never enter a norm file."""

    rows: Array = np.empty(0, int)
    scores: Array = np.empty(0)

    @classmethod
    def of(cls, controls: Controls, test: str, far: Array) -> "FarScores":
        return cls(controls.row_numbers[test][far], controls.scores[test][far])

    def is_many_among(self, others: int) -> bool:
        """Tell whether these are too many to set aside without asking."""
        return self.rows.size > _SPARE + _MAX_SHARE * (self.rows.size + others)

    def message(self, kind: str, test: str) -> Message:
        """Build a message of this kind that names each row and its score."""
        order = np.argsort(self.rows, kind="stable")[:MAX_CELLS_NAMED]
        rows, scores = self.rows[order].tolist(), self.scores[order].tolist()
        places = [f"row {row} ({score:g})" for row, score in zip(rows, scores, strict=True)]
        if unnamed := self.rows.size - order.size:
            places.append(f"and {unnamed:,} more")
        return Message(kind, test=test, count=self.rows.size, row=rows[0], rows=rows, places=places)

    def announce(self, kind: str, test: str) -> None:
        """Name these rows in a notice, if there are any."""
        if self.rows.size:
            notify(kind, **self.message(kind, test).facts)


class TestFit(NamedTuple):
    """One test's norms, and the controls whom they leave out for lying far from the rest."""

    fitted: FittedTest
    far: Array
    """For each control, whether their first score was set aside."""
    far_later: Array = np.zeros(0, bool)
    """For each later score, whether the model of change set it aside."""


@one_blas_thread()
def fit_controls(
    controls: Controls, method: str | None = None, workers: Workers = "threads"
) -> NormRecord:
    """Fit every test of the study, and the correlations between them."""
    require_directions(controls)
    jobs = {name: controls.of_test(name) for name in controls.study.tests}
    attempts = run_all(partial(_attempt, method=method), list(jobs.items()), "Fitting", workers)
    results = dict(zip(jobs, attempts, strict=True))
    fits = {name: result for name, result in results.items() if not isinstance(result, Message)}
    if failures := [result for result in results.values() if isinstance(result, Message)]:
        if fits:
            sections = [f"[tests.{name}]" for name in results if name not in fits]
            failures.append(Message("fit_the_others", sections=sections))
        raise FitError(*failures)
    for name, fit in fits.items():
        FarScores.of(controls, name, fit.far).announce("far_rows", name)
        if (far := fit.far_later).any():
            visits = controls.later[name]
            FarScores(visits.row_numbers[far], visits.score[far]).announce("far_later_rows", name)
    return record_of(controls, fits)


def _attempt(job: tuple[str, Controls], method: str | None) -> TestFit | Message:
    name, controls = job
    try:
        return fit_test(controls, name, method)
    except FitError as error:
        chosen = method_for(controls.study, name, method)
        return Message("cannot_fit", test=name, method=chosen, cause=error.messages[0])


@one_blas_thread()
def record_of(controls: Controls, fits: dict[str, TestFit]) -> NormRecord:
    """Join the fits of the study's tests into norms, with the correlations between them."""
    study = controls.study
    norms = NormRecord(
        study=study.replace(citation=None),  # a norm file keeps it with the source
        tests={name: fit.fitted for name, fit in fits.items()},
        sources=(Provenance(citation=study.citation, sample=describe(controls)),),
        battery=_battery(controls, fits) if len(fits) > 1 else None,
    )
    returners = {
        name: Returners(controls, name, fit.fitted, fit.far)
        for name, fit in fits.items()
        if fit.fitted.retest
    }
    return with_change_together(norms, returners, {k: fit.far_later for k, fit in fits.items()})


def fit_test(controls: Controls, name: str, method: str | None = None) -> TestFit:
    """Fit one test's norms and its model of change, unless many controls lie far out."""
    controls, chosen = controls.of_test(name), method_for(controls.study, name, method)
    fit = fit_sample(fittable_sample(controls, name), chosen)
    if question := question_about_far(controls, name, fit):
        raise FitError(question)
    return with_retest(controls, name, fit)


def question_about_far(controls: Controls, name: str, fit: TestFit) -> Message | None:
    """Ask what the far scores are, if they are many and the study does not say. It names rows."""
    far = FarScores.of(controls, name, fit.far)
    is_open = controls.study.tests[name].set_aside is None and far.is_many_among(fit.fitted.n or 0)
    return far.message("many_far_out", name) if is_open else None


def fittable_sample(controls: Controls, name: str, wants_limits: bool = True) -> TestSample:
    """Draw a test's sample, and refuse it if a covariate is redundant."""
    prepared = sample_for(controls, name, wants_limits)
    refuse_redundant(prepared.sample)
    return prepared


@one_blas_thread()
def fit_sample(prepared: TestSample, method: str) -> TestFit:
    """Fit one test's sample by a method."""
    result = fit_allowing_for_screening(prepared.sample, METHODS[method].fit, method)
    kept = prepared if result.set_aside is None else prepared.without(result.set_aside)
    sample, far = kept.sample, prepared.used & ~kept.used
    notes = [Message("far_out_count", count=far.sum())] if far.any() else []
    if sample.unable and (count := round(result.unable_in_tail * sample.unable.weights.size)):
        notes.append(Message("unable_in_tail", count=count))
    fitted = FittedTest(
        method=method,
        n=sample.score.size,
        step=sample.step,
        decimals=sample.decimals,
        support=kept.support,
        distribution=result.distribution,
        conversion=result.conversion,
        left_out=kept.left_out,
        details=result.details,
        notes=(*kept.notes, *result.notes, *notes),
    )
    return TestFit(with_coverage(sample.study, fitted), far)


def without_set_aside(controls: Controls, fits: Mapping[str, TestFit]) -> Controls | None:
    """Blank the scores that these tests' norms and models of change set aside, if there are any."""
    scores, later = dict(controls.scores), dict(controls.later)
    items, ratings, found = dict(controls.items), dict(controls.ratings), False
    for name, fit in fits.items():
        scores[name] = np.where(fit.far, BLANK, scores[name])
        for parts in (items, ratings):
            if name in parts:
                parts[name] = np.where(fit.far[:, None], BLANK, parts[name])
        if fit.far_later.any():
            visits = later[name]
            later[name] = replace(visits, score=np.where(fit.far_later, BLANK, visits.score))
        found |= bool(fit.far.any() or fit.far_later.any())
    kept = replace(controls, scores=scores, later=later, items=items, ratings=ratings)
    return kept if found else None


def describe(controls: Controls) -> SampleSummary:
    """Summarise the controls for the norm file, without any one person's data."""
    covariates = {}
    for name, column in controls.covariates.items():
        known = np.isfinite(column)
        values = column[known]
        if levels := controls.study.covariates[name].levels:
            counts = np.bincount(values.astype(int), minlength=len(levels)).tolist()
            covariates[name] = CovariateSummary(counts=dict(zip(levels, counts, strict=True)))
        else:
            mean, sd = mean_and_sd(values, controls.weights[known])
            places = decimals_for(sd)  # as a paper would print them
            covariates[name] = CovariateSummary(mean=round(mean, places), sd=round(sd, places))
    return SampleSummary(
        rows=controls.rows,
        n=len(controls),
        effective_n=round(effective_count(controls.weights), 1),
        excluded=controls.excluded,
        covariates=covariates,
        notes=controls.notes,
    )


def _battery(controls: Controls, fits: dict[str, TestFit]) -> Battery:
    study, tests = controls.study, {name: fit.fitted for name, fit in fits.items()}
    covariates = {name: controls.of_test(name).covariates for name in tests}
    scores = {name: np.where(fit.far, BLANK, controls.scores[name]) for name, fit in fits.items()}
    z = {
        name: score_test(study, name, fitted.without_limits(), scores[name], covariates[name]).z
        for name, fitted in tests.items()
    }
    return fit_battery(study, tests, covariates, scores, z, controls.weights)


def with_retest(controls: Controls, name: str, fit: TestFit) -> TestFit:
    """Add a model of change from the controls' later visits, or a note that there is none."""
    if name not in controls.later:
        return fit
    fitted, far_later = Returners(controls, name, fit.fitted, fit.far).fit()
    return TestFit(fitted, fit.far, far_later)
