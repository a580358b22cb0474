"""One person's visits, read one after another. Element-wise, like the reading of each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cognorm.clinical.reading import Entries, Figures, Reading, completed, figures_of, read_person
from cognorm.model.cuts import FIFTH_PERCENTILE
from cognorm.model.distribution import Standing
from cognorm.model.record import NormRecord
from cognorm.model.retest import Visit
from cognorm.model.scorer import Cell, is_impossible, place
from cognorm.model.status import apply_precedence
from cognorm.study.measures import Covariate

INTERVAL = Covariate(range=(0, 100))
"""The years since the first visit."""


class Baseline(NamedTuple):
    """How many earlier visits have a result on a test, and the first of those."""

    sittings: Any = 0.0
    years: Any = 0.0
    raw: Any = 0.0
    z: Any = 0.0


def read_visit(
    norms: NormRecord,
    typed: Entries,
    cut: Any,
    years: Cell,
    previous_years: Any,
    baselines: Mapping[str, Baseline],
) -> Reading:
    """`typed` has the first visit's details, and the scores from `years` later.

    Each test in `baselines` gains its `change`, and the `baseline` to hand to the next visit.
    """
    is_wrong = is_impossible(INTERVAL, years.value) | (years.value < previous_years)
    years = years._replace(unreadable=years.unreadable | (years.has_number & is_wrong))
    reading = read_person(norms, typed, cut, years)
    reading["interval"] = {
        "blank": years.blank,
        "impossible": years.unreadable,
        "known": years.has_number,
        "years": np.where(years.has_number, years.value, previous_years),
    }
    for name, first in baselines.items():
        test = reading["tests"][name]
        test["change"] = _change(norms, name, typed, first, test, years)
        counts, is_first = test["scored"] & years.has_number, first.sittings == 0
        test["baseline"] = Baseline(
            first.sittings + 1.0 * counts,
            np.where(is_first, years.value, first.years),
            np.where(is_first, test["raw"], first.raw),
            np.where(is_first, test.get("z", 0.0), first.z),
        )._asdict()
    return reading


def _change(
    norms: NormRecord, name: str, typed: Entries, first: Baseline, test: Figures, years: Cell
) -> Figures:
    """It is flagged where under 5% of stable people change as much in that direction."""
    fitted, sign = norms.tests[name], norms.study.tests[name].sign
    assert fitted.retest
    then = completed(norms, typed, years._replace(value=first.years))
    covariates = {key: then[key].value for key in norms.study.covariates}
    before = Visit(first.raw, first.z, place(norms.study, fitted, covariates).covariates)
    after = Visit(test["raw"], test.get("z", 0.0))  # without a z, change comes from an equation
    change = fitted.retest.change(before, after, years.value - first.years, first.sittings, sign)
    compared = test["scored"] & years.has_number & (first.sittings > 0)
    in_range, flags = apply_precedence({"outside_norms": np.False_} | change.flags)
    standing = Standing(change.z, change.percentile)
    figures = figures_of(standing, compared & in_range, FIFTH_PERCENTILE.z)
    return figures | {"flags": {word: applies & compared for word, applies in flags.items()}}
