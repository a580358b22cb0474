"""Adapt existing norms to a local population, from a sample of its controls."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cognorm.base.arrays import Array, mean_and_sd, publishable_mean_and_sd, take
from cognorm.base.errors import FitError, StudyError, notify
from cognorm.base.message import Message
from cognorm.cohort.codes.decoding import StatedCodes, decode
from cognorm.cohort.codes.known import Origin
from cognorm.cohort.columns import find_column, tests_in, without_absent_keys
from cognorm.cohort.controls.reading import Controls, select_controls
from cognorm.cohort.levels import find_levels, read_levels
from cognorm.cohort.visits.long_form import long_form
from cognorm.files.read import Data
from cognorm.files.table import DataTable
from cognorm.methods import joint
from cognorm.methods.adaptation import fit_adaptation
from cognorm.methods.sample import Sample
from cognorm.methods.screening import adaptation_notes
from cognorm.model.cuts import FIFTH_PERCENTILE
from cognorm.model.file import to_bytes
from cognorm.model.fitted import FittedTest, Support
from cognorm.model.needs import with_distribution
from cognorm.model.provenance import Parent, Provenance, SampleSummary
from cognorm.model.record import NormRecord
from cognorm.model.retest import Retest
from cognorm.model.scorer import place
from cognorm.pipeline.batch import score_test
from cognorm.pipeline.fitting import FarScores, describe
from cognorm.pipeline.patients import read_for_norms
from cognorm.pipeline.samples import TestSample, sample_for, unable_among, without_score
from cognorm.study.markers import BLANK, NO_COVARIATE, UNREADABLE, is_marked
from cognorm.study.roles import AGE, EDUCATION, SEX
from cognorm.study.settings import Study

_DEMOGRAPHIC = (SEX, EDUCATION)


def adapt(
    norms: NormRecord,
    data: Data,
    title: str | None,
    keep: str | None,
    weight: str | None,
    columns: Mapping[str, str] | None,
    codes: StatedCodes | None = None,
) -> NormRecord:
    """Adapt the norms of each test that the table of local controls has."""
    norms = with_distribution(norms)
    if norms.study.keep and not keep:
        notify("keep_not_applied", condition=norms.study.keep)
    local = norms.replace(
        study=_local_study(norms.study, title or f"{norms.title}, adapted", keep, weight)
    )
    _, table, study = read_for_norms(data, local, columns, ids=True)
    table = long_form(table, study)
    known = _with_local_tests(table, study)
    tests = {name: norms.tests[name] for name in known.tests}
    study, tests = _at_new_site(table, known, tests, codes or {})
    new = [name for name, each in study.covariates.items() if each != known.covariates[name]]
    table, study, _ = decode(table, study, Origin.of(norms), codes, skip=new)
    controls = _local_controls(table, without_absent_keys(table, study))

    adapted = {}
    for name in study.tests:
        try:
            adapted[name] = _adapt_test(controls.of_test(name), name, tests[name])
        except FitError as error:
            kind = "cannot_adapt_far" if error.kind == "many_local_far_out" else "cannot_adapt"
            raise FitError(kind, test=name, cause=error.messages[0]) from None
    return NormRecord(
        study=study.replace(keep=controls.study.keep),
        sources=_adapted_sources(norms, describe(controls)),
        tests=adapted,
        battery=norms.battery,
        change_battery=norms.change_battery,
    )


def _local_controls(table: DataTable, study: Study) -> Controls:
    """Select the controls as a fit does, with refusals that mention no study file."""
    try:
        return select_controls(table, study)
    except StudyError as error:
        if error.kind != "screened_source":
            raise
        problems = [Message("local_screened_source", **each.facts) for each in error.messages]
        raise StudyError(*problems) from None


def _adapted_sources(norms: NormRecord, local: SampleSummary) -> tuple[Provenance, ...]:
    sha256, sources = hashlib.sha256(to_bytes(norms)).hexdigest(), []
    for source in norms.sources:
        controls = source.sample.n if source.sample else None
        parent = Parent(title=source.title or norms.title, sha256=sha256, controls=controls)
        sources.append(source.replace(sample=local, parents=(*source.parents, parent)))
    return tuple(sources)


def _local_study(study: Study, title: str, keep: str | None, weight: str | None) -> Study:
    """Drop the original study's choice and weighting of controls, for the local ones."""
    unraked = {
        name: covariate.replace(margins=None) for name, covariate in study.covariates.items()
    }
    tests = {name: test.replace(screened=None) for name, test in study.tests.items()}
    return study.replace(
        title=title, keep=keep, weight=weight, robust=None, covariates=unraked, tests=tests
    )


def _with_local_tests(table: DataTable, study: Study) -> Study:
    """Keep the tests that the table has, the covariates they need, and age for visits."""
    study = study.with_tests(tests_in(table, study))
    needed = study.covariates_to_score(*study.tests)
    covariates = {
        name: covariate
        for name, covariate in study.covariates.items()
        if name in needed or (name == AGE and find_column(table, study, AGE))
    }
    return study.replace(covariates=covariates)


def _at_new_site(
    table: DataTable, study: Study, tests: dict[str, FittedTest], stated: StatedCodes
) -> tuple[Study, dict[str, FittedTest]]:
    """Let a level that all local controls share, such as their own site, replace a known level.

    They are first scored as if they had the known level. The adaptation then finds the difference.
    """
    for name, covariate in study.covariates.items():
        column = find_column(table, study, name)
        if not (covariate.levels and column) or name in (*_DEMOGRAPHIC, *stated):
            continue
        found = find_levels(table, column, covariate.missing, sex=False)
        known = read_levels(table, column, covariate.levels, covariate.missing, sex=False)
        if len(found) != 1 or not (known == UNREADABLE).any():
            continue
        adjusted = {test: fit for test, fit in tests.items() if name in fit.support.levels}
        covered = [fitted.support.levels[name] for fitted in adjusted.values()]
        replaced = int(np.argmax(np.sum(covered, axis=0)))
        pairs = [*covariate.levels.items()]
        pairs[replaced] = next(iter(found.items()))
        renamed = covariate.replace(levels=dict(pairs))
        study = study.replace(covariates=study.covariates | {name: renamed})
        only = {name: tuple(index == replaced for index in range(len(pairs)))}
        tests = tests | {
            test: fitted.replace(
                support=fitted.support.replace(levels=fitted.support.levels | only)
            )
            for test, fitted in adjusted.items()
        }
    return study, tests


def _adapt_test(controls: Controls, name: str, fitted: FittedTest) -> FittedTest:
    counted = without_score(controls.scores[name])
    controls = controls.take(~is_marked(controls.scores[name], NO_COVARIATE))
    study, raw = controls.study, controls.scores[name]
    z = score_test(study, name, fitted.without_limits(), raw, controls.covariates).z
    uncovered = np.isfinite(raw) & np.isnan(z)
    placed = place(study, fitted, controls.covariates).covariates
    covered = replace(
        controls, covariates=dict(placed), scores={name: np.where(uncovered, BLANK, raw)}
    )
    kept = _robust_sample(covered, name)
    sample, support, left_out, used = kept.sample, kept.support, kept.left_out, kept.used
    counted.append(Message("not_covered", count=uncovered.sum()))
    kinds = {reason.kind for reason in counted}
    left_out = (
        *(reason for reason in counted if reason.facts["count"]),
        *(reason for reason in left_out if reason.kind not in kinds),
    )
    z_before, covariates = z[used], take(placed, used)
    everyone = _with_unable(kept)
    adaptation = fit_adaptation(everyone.sample, fitted, take(placed, everyone.used))
    distribution = fitted.distribution.replace(adaptation=adaptation)
    without_limits = distribution.replace(uncertainty=None)
    z_after = without_limits.standing(sample.score, covariates, sample.test.oriented_range).z

    mean, sd = (round(figure, 2) for figure in mean_and_sd(z_before, sample.weights))
    before, after = (_share_flagged(z, sample) for z in (z_before, z_after))
    return fitted.replace(
        n=z_before.size,
        uds_version=None,  # the local controls may have been tested in any language
        distribution=distribution,
        support=_local_support(fitted.support, support),
        conversion=None,  # a paper's own tables do not hold for other people
        retest=_local_retest(fitted.retest, sample),
        left_out=left_out,
        details={
            "shift": round(float(np.mean(adaptation.shift(covariates))), 2),
            "stretch": adaptation.stretch,
            "reshaped": adaptation.shape is not None,
            "mean_z_before": mean,
            "sd_z_before": sd,
            "flagged_before": before,
        },
        notes=(
            Message("adapted", mean=mean, sd=sd, flagged=before, flagged_now=after),
            *adaptation_notes(sample, fitted.notes),
        ),
    )


def _robust_sample(controls: Controls, name: str) -> TestSample:
    """Draw the local sample, less those whom the default method would set aside.

    That method sees the local scores' own skew, which the original norms may lack. The weights of
    those who were unable become the share of them that it counts in the tail.
    """
    prepared = sample_for(controls, name, wants_limits=False)
    sample = prepared.sample
    try:
        fit = joint.fit(sample)
    except FitError:  # a small local sample may not bear the covariates
        fit = joint.fit(replace(sample, covariates={}))
    assert fit.set_aside is not None
    kept = prepared.without(fit.set_aside)
    far = FarScores.of(controls, name, prepared.used & ~kept.used)
    if far.is_many_among(kept.sample.score.size):
        raise FitError(far.message("many_local_far_out", name))
    far.announce("far_local_rows", name)
    unable = unable_among(controls, name, kept.used) & bool(sample.unable)
    weights = controls.weights * np.where(unable, fit.unable_in_tail, kept.used)
    return kept._replace(controls=replace(controls, weights=weights))


def _with_unable(kept: TestSample) -> TestSample:
    """Add those who were unable and have a weight, as censored below every completed score."""
    controls, name, sample = kept.controls, kept.name, kept.sample
    unable = (controls.weights > 0) & ~kept.used
    if not unable.any():
        return kept
    score = np.where(kept.used, controls.scores[name], BLANK)
    score[unable] = sample.below_everyone * sample.test.sign
    censored = {name: controls.censored[name] | unable}
    return sample_for(replace(controls, scores={name: score}, censored=censored), name)


def _share_flagged(z: Array, sample: Sample) -> float:
    return round(float(np.average(z <= FIFTH_PERCENTILE.z, weights=sample.weights)), 3)


def _local_support(original: Support, local: Support) -> Support:
    """Work out whom the adapted norms cover.

    How one site or language differs says nothing of another, so those need local controls.
    """
    levels = {
        name: known if name in _DEMOGRAPHIC else local.levels[name]
        for name, known in original.levels.items()
    }
    scores = original.scores
    if scores and local.scores:
        scores = (min(scores[0], local.scores[0]), max(scores[1], local.scores[1]))
    return original.replace(scores=scores, levels=levels)


def _local_retest(retest: Retest | None, sample: Sample) -> Retest | None:
    """Move the retest figures to the local mean, and keep the gain from practice."""
    if not (retest and (figures := retest.figures)):
        return retest
    mean, _ = publishable_mean_and_sd(sample.score * sample.test.sign, sample.weights)
    means = {"first_mean": mean, "second_mean": mean + figures.second_mean - figures.first_mean}
    return retest.replace(figures=figures.replace(**means))
