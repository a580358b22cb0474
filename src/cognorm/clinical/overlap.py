"""Counting a performance once, where several scores are made from it. Element-wise.

Two scores overlap if one is made from all that the other is made from: a total and its item,
Trail Making B and B - A, or B - A and B / A. Counts of low scores, base rates, composites, tests of
the whole profile and classification rules all keep one of the two.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cognorm.base.schema import EMPTY
from cognorm.model.battery import Battery
from cognorm.model.record import NormRecord
from cognorm.model.scorer import any_of
from cognorm.study.parsing import fold
from cognorm.study.settings import Study

GLOBAL = "global"
"""The domain of screens such as the MoCA and the ECAS, which span the others."""


class Overlap:
    """Among a study's tests. The battery knows of totals that the study does not declare."""

    def __init__(self, study: Study, battery: Battery | None = None) -> None:
        self._tests = study.tests
        self._sources = {
            name: set(score.sources).difference(study.covariates)
            for name, score in study.scores.items()
        }
        for name, member in battery.members.items() if battery else ():
            self._sources.setdefault(name, set()).update(member.parts)
        self._within = {name: self._with_sources(name) for name in study.tests}
        self._raw_scores = {
            name: {score for score in within if not self._sources.get(score)}
            for name, within in self._within.items()
        }

    @classmethod
    def of(cls, norms: NormRecord) -> "Overlap":
        return cls(norms.study, norms.battery)

    def between(self, one: str, other: str) -> bool:
        first, second = self._raw_scores[one], self._raw_scores[other]
        return first <= second or second <= first

    def has_any(self, name: str) -> bool:
        return any(self.between(name, other) for other in self._tests if other != name)

    def counted(
        self, taken: Mapping[str, Any], counted_elsewhere: Mapping[str, Any] = EMPTY
    ) -> dict[str, Any]:
        """By test, where it was `taken` and overlaps with no test that counts before it."""
        counted: dict[str, Any] = {}
        for name in sorted(taken, key=self._precedence):
            earlier = [*counted.items(), *counted_elsewhere.items()]
            repeats = [where for other, where in earlier if self.between(name, other)]
            counted[name] = taken[name]
            if repeats:
                counted[name] = taken[name] & np.logical_not(any_of(repeats))
        return {name: counted[name] for name in taken}

    def _precedence(self, name: str) -> tuple[int, str]:
        """A total stands for items of its own domain. Otherwise, sources come first.

        Names settle ties, so that the order of a file's tests decides nothing.
        """
        test, within = self._tests[name], self._within[name]
        domains = {self._tests[score].domain for score in within if score in self._tests}
        is_one_domain = len(domains) == 1 and fold(test.domain or GLOBAL) != GLOBAL
        return (-len(within) if test.items and is_one_domain else len(within)), name

    def _with_sources(self, name: str) -> set[str]:
        found = [name]
        for score in found:
            found += [source for source in self._sources.get(score, ()) if source not in found]
        return set(found)
