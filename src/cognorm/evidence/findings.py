"""Everything that cross-validation finds about one test."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cognorm.base.errors import StudyError, suggestion
from cognorm.evidence.calibration import (
    CUTS,
    USUAL_CUT,
    Cut,
    Rate,
    Rates,
    attainable_shares,
    flag_rates,
)
from cognorm.evidence.groups import EVERYONE, groups_of, title
from cognorm.evidence.held_out import HeldOut, fold_count, hold_out
from cognorm.evidence.patients import PatientResults, PatientSample, assess_patients
from cognorm.evidence.ranking import Rank, rank
from cognorm.evidence.subject import Subject
from cognorm.study.measures import METHODS

R2_MODELS = {"r2_linear": "Linear", "r2_additive": "Additive", "r2_sd": "SD model"}


class Miss(NamedTuple):
    """A group in which a method flags too many or too few."""

    cut: Cut
    group: str
    rate: Rate


@dataclass(frozen=True)
class Findings:
    """Mappings are by method. `allowed` holds the ranges for a method that scores everyone."""

    name: str
    label: str
    method: str
    n: int
    folds: int
    cut: Cut
    held: dict[str, HeldOut]
    refusals: dict[str, str]
    rates: dict[str, dict[Cut, Rates]]
    allowed: dict[Cut, Rates]
    ranks: dict[str, Rank]
    r2: dict[str, float]
    patients: PatientResults | None

    def misses(self, method: str) -> list[Miss]:
        """In any group at the chosen cut-off, or overall at another. The gravest come first."""
        misses = [
            Miss(cut, group, rate)
            for cut, rates in self.rates[method].items()
            for group, rate in rates.items()
            if rate.side and (cut == self.cut or group == EVERYONE)
        ]
        return sorted(misses, key=lambda m: (m.cut != self.cut, -m.rate.side, -m.rate.share))

    def unscored(self, method: str) -> int:
        return self.n - self.rates[method][self.cut][EVERYONE].n


def known_methods(methods: Collection[str] | None) -> list[str]:
    names = [methods] if isinstance(methods, str) else list(methods or METHODS)
    for name in names:
        if name not in METHODS:
            raise StudyError(f'There is no method "{name}". {suggestion(name, METHODS)}')
    return [method for method in METHODS if method in names]


def examine(
    subject: Subject,
    methods: Sequence[str] = METHODS,
    cut: Cut = USUAL_CUT,
    folds: int | None = None,
    patients: PatientSample | None = None,
) -> Findings:
    folds, weights = fold_count(len(subject.everyone), folds), subject.weights
    attempts = {method: hold_out(subject, method, folds) for method in methods}
    held = {method: own for method, own in attempts.items() if not isinstance(own, str)}
    rates: dict[str, dict[Cut, Rates]] = {method: {} for method in held}
    allowed = {}
    if held:
        groups = {EVERYONE: np.ones(weights.size, bool)} | groups_of(subject.controls)
        for each in CUTS:
            standard = (groups, each.share, attainable_shares(subject, each))
            allowed[each] = flag_rates(standard[2], weights, *standard)
            for method, own in held.items():
                scored = weights * np.isfinite(own.z)
                rates[method][each] = flag_rates(each.flags(own), scored, *standard)
    return Findings(
        name=subject.name,
        label=title(subject.study, subject.name),
        method=subject.method,
        n=weights.size,
        folds=folds,
        cut=cut,
        held=held,
        refusals={method: own for method, own in attempts.items() if isinstance(own, str)},
        rates=rates,
        allowed=allowed,
        ranks=rank({method: own.crps for method, own in held.items()}, weights) if held else {},
        r2=_adjusted_r2(subject),
        patients=assess_patients(subject, held, patients, cut) if patients else None,
    )


def _adjusted_r2(subject: Subject) -> dict[str, float]:
    """Table 1 of Kornak et al. (2019), as far as the models can be fitted."""
    fits = [subject.attempt(method) for method in ("linear", "scam")]
    details = {k: v for fit in fits if not isinstance(fit, str) for k, v in fit.details.items()}
    return {key: float(details[key]) for key in R2_MODELS if key in details}
