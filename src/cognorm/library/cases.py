"""A paper's worked cases, checked against the figures that were typed from it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cognorm.base.arrays import decimals_of
from cognorm.base.errors import suggestion
from cognorm.base.message import listing
from cognorm.model.fitted import FittedTest
from cognorm.model.retest import BASELINE, Visit
from cognorm.model.scorer import assess, place
from cognorm.model.status import WITHOUT_Z
from cognorm.study.settings import Study

_Z_TOLERANCE = (0.01, 0.05)
"""The least and most. Papers work their cases from rounded figures."""


def check_case(study: Study, name: str, fitted: FittedTest, case: Mapping[str, Any]) -> None:
    """A case has the test's covariates, its `score`, and the figures that it should get."""
    covariates = {key: _value(study, case, key) for key in fitted.support.covariates}
    results = _results(study, name, fitted, case, covariates)
    printed = [key for key in case if key not in (*study.covariates, "score", BASELINE)]
    if not printed:
        raise ValueError(f"add the result that the paper prints: {listing(results)}")
    for key in printed:
        if key not in results:
            raise ValueError(f'these norms give no "{key}". {suggestion(key, results)}')
        expected, result = _value(study, case, key), float(results[key])
        decimals = 0 if isinstance(case[key], int) else max(1, decimals_of(np.array(expected)))
        tolerance = 0.5 * 10.0**-decimals
        if key in ("z", "change_z"):
            tolerance = np.clip(tolerance, *_Z_TOLERANCE)
        if not abs(result - expected) <= tolerance + 1e-9:
            raise ValueError(
                f"{key} should be {expected:g}, but the figures give {result:.5g}. Check them and "
                "the case against the paper, above all the signs and the coding of sex."
            )


def _results(
    study: Study, name: str, fitted: FittedTest, case: Mapping[str, Any], covariates: dict[str, Any]
) -> dict[str, Any]:
    score = _value(study, case, "score")
    assessed = assess(study, name, fitted, score, covariates)
    if reasons := [word for word in WITHOUT_Z if assessed.flags.get(word)]:
        raise ValueError(f"the case gets no result, but the status {reasons[0]}")
    figures = assessed.standing._asdict() | dict(assessed.figures)
    results = {key: figures[key] for key in fitted.gives}
    if BASELINE in case and fitted.retest:
        placed = place(study, fitted, covariates).covariates
        first, later = Visit(_value(study, case, BASELINE), None, placed), Visit(score, None)
        results["change_z"] = fitted.retest.change(first, later, 0, 1, study.tests[name].sign).z
    return results


def _value(study: Study, case: Mapping[str, Any], key: str) -> np.float64:
    if key not in case:
        raise ValueError(f'add "{key}"')
    if key in study.covariates and (levels := list(study.covariates[key].levels or ())):
        if case[key] not in levels:
            raise ValueError(f"write {key} as one of {listing(levels)}")
        return np.float64(levels.index(case[key]))
    if isinstance(case[key], str):
        raise ValueError(f"write {key} as a number, without quotes")
    return np.float64(case[key])
