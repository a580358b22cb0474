"""Find how many controls a study needs, and at which ages, by simulating it from known norms."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from cognorm.base.arrays import Array
from cognorm.base.errors import CognormError, FitError, suggestion
from cognorm.base.message import Message
from cognorm.base.parallel import Workers, run_all
from cognorm.cohort.controls.reading import Controls
from cognorm.methods import method_for
from cognorm.model.cuts import Cut
from cognorm.model.needs import with_distribution
from cognorm.model.provenance import CovariateSummary
from cognorm.model.record import NormRecord
from cognorm.pipeline.batch import score_test
from cognorm.pipeline.fitting import fit_sample, fittable_sample
from cognorm.study.roles import AGE, EDUCATION
from cognorm.study.wording import value_in_words

MIN_PLANNED, MAX_PLANNED = 40, 30_000
_FIRST_GUESS = 600
_MIN_BAND_SHARE = 0.08
_BANDS = 5
_PROBES = 500
_SEARCH_STUDIES = (15, 20, 30, 40)
"""Simulated studies in each round of the search; one more round checks the result."""
CHECK_STUDIES = 60
_CONVERGENCE = 0.45
"""A smooth model's error falls a little more slowly than one over the root of n."""


@dataclass(frozen=True, repr=False)
class SamplePlan:
    """How many controls to recruit. `bands` has each age band's number, and its margin in z."""

    test: str
    method: str
    cut: float
    precision: float
    bands: pl.DataFrame

    @property
    def n(self) -> int:
        return int(self.bands["controls"].sum())


def plan_sample(
    norms: NormRecord, test: str | None, precision: float, cut: Cut, method: str, workers: Workers
) -> SamplePlan:
    norms = with_distribution(norms, [test] if test else None)
    if test is None and len(norms.tests) == 1:
        test = next(iter(norms.tests))
    if test not in norms.tests:
        raise CognormError("no_test_to_plan", hint=suggestion(test or "", norms.tests))
    if not 0 < precision < math.inf:
        raise CognormError("bad_precision", value=precision)
    z = cut.z if cut.percentile is None else round(cut.z, 3)  # as it is printed: -1.645
    simulation = _Simulation(norms, test, method_for(norms.study, test, method), z)
    counts = _search(simulation, precision, workers)
    margins = simulation.margins(counts, CHECK_STUDIES, len(_SEARCH_STUDIES), workers)
    bands = pl.DataFrame(
        {"ages": simulation.band_names(), "controls": counts.astype(int), "margin": margins}
    )
    return SamplePlan(test, simulation.method, z, precision, bands)


def _search(simulation: "_Simulation", precision: float, workers: Workers) -> Array:
    """Find the controls for each age band, in fives, that bring its margin near `precision`."""
    counts = np.full(len(simulation.bands), _FIRST_GUESS / len(simulation.bands))
    for round_, studies in enumerate(_SEARCH_STUDIES):
        margins = simulation.margins(counts, studies, round_, workers)
        # Bands borrow from each other, so each count moves only part of the way.
        shares = counts * (margins / margins.mean()) ** 1.5
        shares = np.maximum(shares / shares.sum(), _MIN_BAND_SHARE)
        worst = (margins.max() + margins.mean()) / 2
        total = counts.sum() * (worst / precision) ** (1 / _CONVERGENCE)
        if total > (MAX_PLANNED if round_ else 10 * MAX_PLANNED):  # the first round is rough
            is_joint = simulation.method == "joint"
            raise CognormError(
                "precision_out_of_reach",
                precision=precision,
                controls=counts.sum(),
                margin=worst,
                limit=MAX_PLANNED,
                remedy=Message("ask_less_precision" if is_joint else "ask_less_precision_or_joint"),
            )
        counts = np.ceil(shares / shares.sum() * np.clip(total, MIN_PLANNED, MAX_PLANNED) / 5) * 5
    return counts


class _Simulation:
    """Draws people and scores as if the norms were the truth."""

    def __init__(self, norms: NormRecord, test: str, method: str, cut: float) -> None:
        self.norms, self.test, self.method = norms.of_test(test), test, method
        self.study, self.fitted = self.norms.study, self.norms.tests[test]
        unscreened = self.study.tests[test].replace(screened=False)
        self.study = self.study.replace(tests=self.study.tests | {test: unscreened})
        low, high = self.fitted.support.ranges.get(AGE, (0.0, 0.0))
        edges = np.linspace(low, high, _BANDS + 1 if high > low else 2)
        edges = edges.round(0 if high - low >= 2 * _BANDS else 2).clip(low, high)
        self.bands = np.column_stack([edges[:-1], edges[1:]])
        if AGE in self.fitted.support.levels:  # ages come in bands already
            levels = np.flatnonzero(self.fitted.support.levels[AGE]).astype(float)
            self.bands = np.column_stack([levels, levels])
        # Probes are imagined people who score at the cut-off.
        self.probe_band = np.arange(_PROBES) % len(self.bands)
        self.probes = self._covariates(self.probe_band, np.random.default_rng(0))
        self.probe_scores = self._scores(np.full(_PROBES, cut), self.probes)
        self.true_z = score_test(self.study, test, self.fitted, self.probe_scores, self.probes).z

    def band_names(self) -> list[str]:
        if AGE not in self.study.covariates:
            return ["all"]
        return [
            " to ".join(dict.fromkeys(value_in_words(self.study, AGE, end) for end in band))
            for band in self.bands.tolist()
        ]

    def margins(self, counts: Array, studies: int, round_: int, workers: Workers) -> Array:
        band = np.repeat(np.arange(counts.size), counts.astype(int))
        errors = run_all(partial(self._errors, band, round_), range(studies), "Simulating", workers)
        # A person whom the new norms cannot score counts as badly missed.
        misses = np.nan_to_num(np.abs(errors), nan=2.0)
        by_band = [np.isfinite(self.true_z) & (self.probe_band == b) for b in range(counts.size)]
        if not all(inside.any() for inside in by_band):
            raise CognormError("plan_ages_uncovered")
        return np.array([np.quantile(misses[:, inside], 0.95) for inside in by_band])

    def _errors(self, band: Array, round_: int, seed: int) -> Array:
        """Fit one simulated study, and find how far it puts each probe from the true z."""
        rng = np.random.default_rng([round_, seed])
        covariates = self._covariates(band, rng)
        scores = {self.test: self._scores(rng.normal(size=band.size), covariates)}
        controls = Controls(self.study, covariates, scores, np.ones(band.size), band.size, ())
        try:
            sample = fittable_sample(controls, self.test, wants_limits=False)
            fitted = fit_sample(sample, self.method).fitted
        except FitError:
            return np.full(_PROBES, np.nan)
        found = score_test(self.study, self.test, fitted, self.probe_scores, self.probes)
        return found.z - self.true_z

    def _covariates(self, band: Array, rng: np.random.Generator) -> dict[str, Array]:
        """Draw ages evenly within each band, and other covariates like the original sample's."""
        covariates: dict[str, Array] = {}
        support, sample = self.fitted.support, self.norms.sample
        for name, covariate in self.study.covariates.items():
            summary = sample.covariates[name] if sample else CovariateSummary()
            if name == AGE:
                covariates[name] = rng.uniform(self.bands[band, 0], self.bands[band, 1])
            elif covariate.levels:
                counts = np.multiply(support.levels[name], [*summary.counts.values()] or 1.0)
                levels = rng.choice(counts.size, band.size, p=counts / counts.sum())
                covariates[name] = levels.astype(float)
            else:
                low, high = support.ranges[name]
                mean = (low + high) / 2 if summary.mean is None else summary.mean
                drawn = rng.normal(mean, summary.sd or (high - low) / 4, band.size)
                covariates[name] = np.clip(drawn.round() if name == EDUCATION else drawn, low, high)
        return covariates

    def _scores(self, z: Array, covariates: dict[str, Array]) -> Array:
        test, step = self.study.tests[self.test], self.fitted.step
        raw = np.clip(self.fitted.distribution.score_at(z, covariates) * test.sign, *test.range)
        return np.clip(np.round(raw / step) * step, *test.range)
