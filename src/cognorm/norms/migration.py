"""Norm files of earlier formats, brought up to the present one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cognorm.data.codes import suspect_codes
from cognorm.norms.coverage import typical_people, with_allowances
from cognorm.norms.fitted import FittedTest
from cognorm.norms.norms import FORMAT_VERSION, Norms, digest
from cognorm.study import Test


def format_1_checksum(content: Mapping[str, Any]) -> str:
    return digest([content.get("tests"), content.get("battery")])


def from_format_1(content: Mapping[str, Any]) -> Norms:
    """Format 1 did not store how far its norms may be stretched, and suspected more codes."""
    norms = Norms.model_validate({**content, "format_version": FORMAT_VERSION})
    tests = {}
    for name, fitted in norms.tests.items():
        test = norms.study.tests[name]
        _check_direction(test, fitted)
        codes = suspect_codes(_healthy_scores(test, fitted), test.range, test.sign)
        support = fitted.support.model_copy(update={"suspect_codes": codes})
        tests[name] = with_allowances(norms.study, fitted.model_copy(update={"support": support}))
    return norms.model_copy(update={"tests": tests})


def _healthy_scores(test: Test, fitted: FittedTest) -> np.ndarray:
    if fitted.support.scores:
        return np.array(fitted.support.scores)
    tails = fitted.distribution.score_at(np.array([-3.0, 3.0]), typical_people(fitted, 2))
    return np.clip(tails * test.sign, *test.range)


def _check_direction(test: Test, fitted: FittedTest) -> None:
    """Its checksum left `better` out. An edit there puts every control on one side of the mean."""
    people = typical_people(fitted, 1)
    centre, _ = fitted.distribution.centre_and_spread(people)
    if np.isnan(centre).any():
        return
    expected = float(np.ravel(fitted.distribution.expected(people))[0]) * test.sign
    low, high = fitted.support.scores or test.range
    if not low <= expected <= high and low <= -expected <= high:
        raise ValueError('a test\'s "better" was changed after the file was saved')
