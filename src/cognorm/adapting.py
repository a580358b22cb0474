"""Norms and local controls in, norms for the local population out."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cognorm.arrays import mean_and_sd, publishable_mean_and_sd
from cognorm.data.controls import Controls, select_controls
from cognorm.data.levels import find_levels, read_levels
from cognorm.data.read import Data, read_table
from cognorm.data.readings import (
    find_column,
    refuse_education_categories,
    require_named,
    tests_in,
    with_columns,
    without_absent_keys,
)
from cognorm.data.samples import sample_for
from cognorm.data.table import Table
from cognorm.data.visits import long_form
from cognorm.errors import FitError, notices
from cognorm.fitting import describe
from cognorm.markers import BLANK, UNREADABLE
from cognorm.methods.adaptation import fit_adaptation
from cognorm.methods.sample import Sample
from cognorm.norms.batch import score_test
from cognorm.norms.fitted import FittedTest, Parent
from cognorm.norms.norms import Norms
from cognorm.norms.retest import Retest
from cognorm.norms.scorer import place
from cognorm.norms.uncertainty import Z_95
from cognorm.study import Study

_DEMOGRAPHIC = ("sex", "education")


def adapt(
    norms: Norms,
    data: Data,
    title: str | None,
    keep: str | None,
    weight: str | None,
    columns: Mapping[str, str] | None,
) -> Norms:
    parent = Parent(
        title=norms.title,
        sha256=hashlib.sha256(norms.to_bytes()).hexdigest(),
        controls=norms.sample.n if norms.sample else None,
    )
    if norms.study.keep and not keep:
        notices.warning(
            f"Every row counts as a control: {norms.study.keep} chose the original ones only."
        )
    study = _local_study(
        with_columns(norms.study, columns), title or f"{norms.title}, adapted", keep, weight
    )
    table = read_table(data, study)
    require_named(table, study, columns)
    refuse_education_categories(table, study)
    table = long_form(table, study)
    study, tests = _at_new_site(table, study, norms.tests)
    present = tests_in(table, study)
    study = study.model_copy(update={"tests": {name: study.tests[name] for name in present}})
    controls = select_controls(table, without_absent_keys(table, study))

    adapted = {}
    for name in study.tests:
        try:
            adapted[name] = _adapt_test(controls.of_test(name), name, tests[name])
        except FitError as error:
            raise FitError(
                f'Cannot adapt "{name}": {error} Add local controls whom the norms cover, '
                "or remove that column to adapt the other tests."
            ) from None
    return Norms(
        study=study.model_copy(update={"keep": controls.study.keep}),
        citation=norms.citation,
        parents=(*norms.parents, parent),
        sample=describe(controls),
        tests=adapted,
        battery=norms.battery,
    )


def _local_study(study: Study, title: str, keep: str | None, weight: str | None) -> Study:
    covariates = {
        name: c.model_copy(update={"margins": None}) for name, c in study.covariates.items()
    }
    local = {
        "title": title,
        "keep": keep,
        "weight": weight,
        "robust": None,
        "covariates": covariates,
    }
    return study.model_copy(update=local)


def _at_new_site(
    table: Table, study: Study, tests: dict[str, FittedTest]
) -> tuple[Study, dict[str, FittedTest]]:
    """Where all local controls share a level that the norms lack, such as their own site, it takes
    the place of a known level. The adaptation then finds how it differs from that one."""
    for name, covariate in study.covariates.items():
        column = find_column(table, study, name)
        if not (covariate.levels and column) or name in _DEMOGRAPHIC:
            continue
        found = find_levels(table, column, covariate.missing, sex=False)
        known = read_levels(table, column, covariate.levels, covariate.missing, sex=False)
        if len(found) != 1 or not (known == UNREADABLE).any():
            continue
        slot = int(
            np.argmax(np.sum([fitted.support.levels[name] for fitted in tests.values()], axis=0))
        )
        pairs = [*covariate.levels.items()]
        pairs[slot] = next(iter(found.items()))
        renamed = covariate.model_copy(update={"levels": dict(pairs)})
        study = study.model_copy(update={"covariates": study.covariates | {name: renamed}})
        only = {name: tuple(index == slot for index in range(len(pairs)))}
        tests = {
            key: t.model_copy(
                update={"support": t.support.model_copy(update={"levels": t.support.levels | only})}
            )
            for key, t in tests.items()
        }
    return study, tests


def _adapt_test(controls: Controls, name: str, fitted: FittedTest) -> FittedTest:
    study, raw = controls.study, controls.scores[name]
    z = score_test(study, name, fitted, raw, controls.people).z
    uncovered = np.isfinite(raw) & np.isnan(z)
    placed = place(study, fitted, controls.people).people
    covered = replace(controls, people=dict(placed), scores={name: np.where(uncovered, BLANK, raw)})
    sample, support, left_out, _, used = sample_for(covered, name)
    left_out |= {"blank": int(np.isnan(raw).sum()), "outside the norms": int(uncovered.sum())}
    z, people = z[used], {key: values[used] for key, values in placed.items()}
    adaptation = fit_adaptation(sample, fitted, people)
    distribution = fitted.distribution.model_copy(update={"adaptation": adaptation})
    mean, sd = mean_and_sd(z, sample.weights)
    z_only = distribution.model_copy(update={"uncertainty": None})
    flagged, flagged_now = (
        float(np.average(own <= -Z_95, weights=sample.weights))
        for own in (z, z_only.standing(sample.score, people, sample.test.turned_range).z)
    )
    verdict = (
        f"Under the original norms, the local controls' z had a mean of {mean:+.2f} and an SD of "
        f"{sd:.2f} (0 and 1 if they fitted), and {flagged:.0%} fell below the 5th percentile. "
        f"Now {flagged_now:.0%} do."
    )
    # How one site or language differs says nothing of another.
    levels = {
        key: known if key in _DEMOGRAPHIC else support.levels[key]
        for key, known in fitted.support.levels.items()
    }
    if (seen := fitted.support.scores) and support.scores:
        seen = (min(seen[0], support.scores[0]), max(seen[1], support.scores[1]))
    details = {
        "shift": round(float(np.mean(adaptation.shift(people))), 2),
        "stretch": adaptation.stretch,
        "reshaped": adaptation.shape is not None,
        "mean_z_before": round(mean, 2),
        "sd_z_before": round(sd, 2),
        "flagged_before": round(flagged, 3),
    }
    changes = {
        "n": z.size,
        "distribution": distribution,
        "support": fitted.support.model_copy(update={"scores": seen, "levels": levels}),
        "retest": _local_retest(fitted.retest, sample),
        "left_out": {reason: count for reason, count in left_out.items() if count},
        "details": details,
        "notes": (verdict,),
    }
    return fitted.model_copy(update=changes)


def _local_retest(retest: Retest | None, sample: Sample) -> Retest | None:
    """Raw scores regress to the local mean. The gain from practice is inherited."""
    if not (retest and (figures := retest.figures)):
        return retest
    mean, _ = publishable_mean_and_sd(sample.score * sample.test.sign, sample.weights)
    means = {"first_mean": mean, "second_mean": mean + figures.second_mean - figures.first_mean}
    return retest.model_copy(update={"figures": figures.model_copy(update=means)})
