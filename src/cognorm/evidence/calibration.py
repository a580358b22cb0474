"""How many healthy people a cut-off flags, beside how many chance and ties allow."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cognorm.base.arrays import Array
from cognorm.base.errors import CognormError, suggestion
from cognorm.evidence.held_out import shares_around
from cognorm.evidence.subject import Subject
from cognorm.model.scorer import place
from cognorm.model.strata import MIN_CONTROLS


class Cut(NamedTuple):
    """A rule for calling a score low, and the share of healthy people that it should flag."""

    key: str
    words: str
    share: float

    @property
    def z(self) -> float:
        return float(special.ndtri(self.share))

    @property
    def at(self) -> str:
        return f"at the {self.words}" if self.key.startswith("p") else f"at {self.words}"

    def flags(self, scores: Any) -> Array:
        """`scores` has `z` and `percentile`. A rank's z stays finite, so the two can differ."""
        if self.key.startswith("p"):
            return scores.percentile <= 100 * self.share + 1e-9
        return scores.z <= self.z + 1e-9


CUTS = (
    Cut("p2", "2nd percentile", 0.02),
    Cut("p5", "5th percentile", 0.05),
    Cut("p16", "16th percentile", 0.16),
    Cut("z-1.5", "z ≤ -1.5", float(special.ndtr(-1.5))),
)
USUAL_CUT = CUTS[1]


def cut_named(key: str) -> Cut:
    cuts = {cut.key: cut for cut in CUTS}
    if key not in cuts:
        raise CognormError(f'There is no cut-off "{key}". {suggestion(key, cuts)}')
    return cuts[key]


class Rate(NamedTuple):
    """The share of a group's `n` scored controls who are flagged, and the range allowed."""

    n: int
    share: float
    low: float
    high: float

    @property
    def side(self) -> int:
        """1 for too many, -1 for too few, 0 for within the range or unknown."""
        return int(self.share > self.high + 1e-9) - int(self.share < self.low - 1e-9)


Rates = dict[str, Rate]
"""By group."""


def flag_rates(
    flagged: Array, weights: Array, groups: dict[str, Array], nominal: float, attainable: Array
) -> Rates:
    """A weight of 0 leaves a person out. The ranges hold for all groups at once, 19 times in 20.

    Each runs from the nominal share to the one that exact norms attain, plus binomial chance.
    """
    members = np.array(list(groups.values())) * weights
    counts, total = (members > 0).sum(axis=1), members.sum(axis=1) + 1e-300
    n = np.maximum(np.round(total**2 / ((members**2).sum(axis=1) + 1e-300)), 1)
    shares = np.where(counts >= MIN_CONTROLS, members @ flagged / total, np.nan)
    tied, tail = members @ attainable / total, 0.025 / len(groups)
    low = binomial_quantile(tail, n, np.minimum(nominal, tied)) / n
    high = binomial_quantile(1 - tail, n, np.maximum(nominal, tied)) / n
    rows = zip(counts.tolist(), shares.tolist(), low.tolist(), high.tolist(), strict=True)
    return {group: Rate(*row) for group, row in zip(groups, rows, strict=True)}


def binomial_quantile(level: float, n: Any, p: Any) -> Array:
    p = np.clip(p, 1e-12, 1 - 1e-12)
    return np.where((1 - p) ** n >= level, 0.0, np.ceil(special.bdtrik(level, n, p) - 1e-9))


def attainable_shares(subject: Subject, cut: Cut) -> Array:
    """For each control, the share of people like them whom exact norms would flag.

    Covariates who tie are flagged together, so on a coarse scale this is not the nominal share. The
    joint method, the only one that models ties, stands in for the exact norms.
    """
    if isinstance(fitted := subject.attempt("joint"), str):
        return np.full(subject.score.size, cut.share)
    covariates = place(subject.study, fitted, subject.covariates).covariates
    edge = subject.possible(subject.test.sign * fitted.distribution.score_at(cut.z, covariates))
    worse, no_better = shares_around(subject, fitted.distribution, edge, covariates)
    shares = np.where((worse + no_better) / 2 <= cut.share, no_better, worse)
    return np.broadcast_to(shares, subject.score.shape)
