"""Controls and a study in, norms out."""

import numpy as np

from cognorm.arrays import decimals_for, effective_count, mean_and_sd
from cognorm.clinical.battery import fit_battery
from cognorm.data.controls import Controls, read_controls
from cognorm.data.read import Data
from cognorm.data.samples import sample_for
from cognorm.errors import FitError
from cognorm.methods import FITTERS
from cognorm.methods.regression import refuse_redundant
from cognorm.methods.retest import fit_retest
from cognorm.norms.batch import score_test
from cognorm.norms.coverage import with_allowances
from cognorm.norms.fitted import CovariateSummary, FittedTest, SampleSummary
from cognorm.norms.norms import Norms
from cognorm.norms.retest import Visit
from cognorm.parallel import run_all
from cognorm.study import Study, StudyLike


def fit(controls: Data, study: StudyLike, method: str | None = None) -> Norms:
    """Fit norms for each of the study's tests.

    `controls` is a path, a pandas frame or a polars frame; `study` a path, a dict or a `Study`.
    `method` overrides the study's choice for every test; the default is "joint".
    """
    return fit_controls(read_controls(controls, Study.load(study)), method)


def fit_controls(controls: Controls, method: str | None = None) -> Norms:
    study = controls.study

    def attempt(name: str) -> FittedTest | str:
        try:
            return fit_test(controls, name, method)
        except FitError as error:
            return f'Cannot fit "{name}" by the {study.method_for(name, method)} method: {error}'

    results = dict(zip(study.tests, run_all(attempt, list(study.tests), "Fitting"), strict=True))
    tests = {name: result for name, result in results.items() if not isinstance(result, str)}
    if failures := [result for result in results.values() if isinstance(result, str)]:
        sections = ", ".join(f"[tests.{name}]" for name in results if name not in tests)
        remedy = [f"To fit the other tests, remove {sections} from the study."] if tests else []
        raise FitError("\n".join(failures + remedy))
    return Norms(
        study=study,
        tests=tests,
        sample=describe(controls),
        battery=fit_battery(
            study,
            tests,
            {name: controls.of_test(name).people for name in tests},
            controls.scores,
            controls.weights,
        ),
    )


def fit_test(controls: Controls, name: str, method: str | None = None) -> FittedTest:
    controls, chosen = controls.of_test(name), controls.study.method_for(name, method)
    sample, support, left_out, notes, _ = sample_for(controls, name)
    refuse_redundant(sample)
    result = FITTERS[chosen](sample)
    fitted = FittedTest(
        method=chosen,
        n=sample.score.size,
        step=sample.step,
        decimals=sample.decimals,
        support=support,
        distribution=result.distribution,
        left_out=left_out,
        details=result.details,
        notes=notes + result.notes,
    )
    fitted = with_allowances(controls.study, fitted)
    return _with_retest(controls, name, fitted) if controls.later else fitted


def _with_retest(controls: Controls, name: str, fitted: FittedTest) -> FittedTest:
    study, visits = controls.study, controls.later[name]
    who, score = visits.control, controls.scores[name]
    first = Visit(score[who], score_test(study, name, fitted, score, controls.people).z[who])
    later = Visit(visits.score, score_test(study, name, fitted, visits.score, visits.people).z)
    worse = later.score - fitted.step * study.tests[name].sign
    gaps = later.z - score_test(study, name, fitted, worse, visits.people).z
    z_step = float(np.median(gaps[np.isfinite(gaps)])) if np.isfinite(gaps).any() else 0.0
    try:
        retest = fit_retest(
            first, later, visits.years, visits.place, who, controls.weights[who], z_step
        )
    except FitError:
        note = "There are no norms for change: no model fitted the later visits."
        return fitted.model_copy(update={"notes": (*fitted.notes, note)})
    return fitted.model_copy(update={"retest": retest})


def describe(controls: Controls) -> SampleSummary:
    covariates = {}
    for name, values in controls.people.items():
        if levels := controls.study.covariates[name].levels:
            counts = np.bincount(values.astype(int), minlength=len(levels)).tolist()
            covariates[name] = CovariateSummary(counts=dict(zip(levels, counts, strict=True)))
        else:
            mean, sd = mean_and_sd(values, controls.weights)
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
