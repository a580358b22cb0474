"""Each test's own sample of the controls, and the region that it supports."""

from typing import NamedTuple

import numpy as np

from cognorm.arrays import Array, effective_count
from cognorm.data.codes import suspect_codes
from cognorm.data.controls import Controls
from cognorm.data.resolution import resolution, rounding
from cognorm.errors import FitError, listing
from cognorm.markers import CODED
from cognorm.methods.sample import Sample
from cognorm.norms.fitted import Support
from cognorm.norms.strata import FEWEST_CONTROLS

FEWEST_PER_LEVEL = 3
"""The coefficient of a rarer level would give its members' scores away."""


class TestSample(NamedTuple):
    sample: Sample
    support: Support
    left_out: dict[str, int]
    notes: tuple[str, ...]
    used: Array


def usable(controls: Controls, name: str) -> tuple[Array, dict[str, int], list[str]]:
    """Who has a score and no rare level; and counts and notes on the others."""
    score = controls.scores[name]
    used, notes = np.isfinite(score), []
    left_out = {"blank": int(np.isnan(score).sum()), "missing code": int((score == CODED).sum())}
    for key, covariate in controls.study.covariates.items():
        if levels := covariate.levels:
            counts = _level_counts(controls, key, used)
            precise_as = _effective_level_counts(controls, key, used).round()
            if (rare := (counts > 0) & (precise_as < FEWEST_PER_LEVEL)).any():
                used &= ~rare[controls.people[key].astype(int)]
                left_out[f"rare level of {key}"] = int(counts[rare].sum())
                names = listing(np.array(list(levels))[rare])
                needed = f"{FEWEST_PER_LEVEL} controls"
                needed += ", in effect" if counts[rare].max() >= FEWEST_PER_LEVEL else ""
                notes.append(f"No norms for {key} {names}: a level needs {needed}.")
    return used, left_out, notes


def _level_counts(controls: Controls, covariate: str, used: Array) -> Array:
    count = len(controls.study.covariates[covariate].levels or ())
    return np.bincount(controls.people[covariate][used].astype(int), minlength=count)


def _effective_level_counts(controls: Controls, covariate: str, used: Array) -> Array:
    count = len(controls.study.covariates[covariate].levels or ())
    level, weights = controls.people[covariate][used].astype(int), controls.weights[used]
    total, squares = (np.bincount(level, weights**power, count) for power in (1, 2))
    return np.divide(total**2, squares, out=np.zeros(count), where=squares > 0)


def _refuse_uneven(weights: Array) -> None:
    if weights.size < FEWEST_CONTROLS:
        return
    if (count := round(effective_count(weights))) < FEWEST_CONTROLS:
        raise FitError(
            f"the weights are so uneven that {weights.size:,} controls are as precise as {count}, "
            f"and norms need {FEWEST_CONTROLS}. Check the largest weights for missing codes, trim "
            "them, or rake to fewer margins."
        )


def sample_for(controls: Controls, name: str) -> TestSample:
    study, score = controls.study, controls.scores[name]
    _refuse_uneven(controls.weights[np.isfinite(score)])  # first, or levels would seem rare
    test, (used, left_out, notes) = study.tests[name], usable(controls, name)
    categorical = {key: c.levels for key, c in study.covariates.items() if c.levels}
    score, weights = score[used], controls.weights[used]
    if score.size < FEWEST_CONTROLS:
        raise FitError(
            f"only {score.size} controls have a score, and norms need {FEWEST_CONTROLS}."
        )
    _refuse_uneven(weights)
    if np.ptp(score) == 0:
        raise FitError(f"every control scored {score[0]:g}, so there is no spread to norm.")
    people = {key: values[used] for key, values in controls.people.items()}
    varying = {key: values for key, values in people.items() if np.ptp(values) > 0}
    for key in (key for key in people if key not in varying):
        only = (
            list(categorical[key])[int(people[key][0])]
            if key in categorical
            else f"{people[key][0]:g}"
        )
        notes.append(f"Every control has {key} {only}, so the norms cover no other {key}.")
    weights = weights / weights.max()
    weights *= effective_count(weights) / weights.sum()
    support = Support(
        ranges={k: (v.min(), v.max()) for k, v in people.items() if k not in categorical},
        levels={key: (_level_counts(controls, key, used) > 0).tolist() for key in categorical},
        scores=(score.min(), score.max()),
        suspect_codes=suspect_codes(score, test.range, test.sign),
    )
    step = test.step or resolution(score, test.range)
    decimals = rounding(score, step, test.range)
    sample = Sample(study, test, score * test.sign, varying, weights, step, decimals)
    return TestSample(sample, support, {k: n for k, n in left_out.items() if n}, tuple(notes), used)
