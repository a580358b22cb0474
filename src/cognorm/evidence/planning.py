"""How many controls a study needs, and at which ages, found by simulating it from known norms."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from cognorm.arrays import Array
from cognorm.data.controls import Controls
from cognorm.errors import CognormError, FitError, suggestion
from cognorm.fitting import fit_test
from cognorm.norms.batch import score_test
from cognorm.norms.fitted import CovariateSummary
from cognorm.norms.norms import Norms
from cognorm.norms.uncertainty import Z_95
from cognorm.parallel import run_all
from cognorm.summary import Summary

FEWEST, MOST = 40, 30_000
_BANDS = 5
_PROBES = 500
_SEARCH = (15, 20, 30, 40)
"""Simulated studies in each round of the search; one more round checks the result."""
_CHECK = 60
_CONVERGENCE = 0.45
"""A smooth model's error falls a little more slowly than one over the root of n."""


@dataclass(frozen=True)
class Plan:
    """`bands` has each age band's controls, and the margin that fresh simulations gave it."""

    test: str
    method: str
    cut: float
    precision: float
    bands: pl.DataFrame

    @property
    def n(self) -> int:
        return int(self.bands["controls"].sum())

    def summary(self) -> Summary:
        rows = [[ages, f"{n:,}", f"±{margin:.2f}"] for ages, n, margin in self.bands.iter_rows()]
        return Summary(
            f"{self.test}: about {self.n:,} controls for ±{self.precision:g} at z = {self.cut:g}",
            [
                [["ages", "controls", "margin"], *rows],
                f"Margin: 95% of the z-scores at the cut-off lay this close to the truth, over "
                f"{_CHECK} simulated studies fitted by the {self.method} method. So few "
                "leave it uncertain by about a tenth, and a band may miss the target. "
                "The simulation takes the given norms to be true of the new population.",
            ],
        )

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def plan(
    norms: Norms,
    test: str | None = None,
    precision: float = 0.25,
    cut: float = -round(Z_95, 3),
    method: str = "joint",
) -> Plan:
    """The controls needed for the z at `cut` to be within `precision` of the truth, 95 times in
    100, in every age band. `norms` stand in for the truth; `method` will fit the new study."""
    if test is None and len(norms.tests) == 1:
        test = next(iter(norms.tests))
    if test not in norms.tests:
        raise CognormError(f"Name the test to plan for. {suggestion(test or '', norms.tests)}")
    if not (0 < precision < math.inf and abs(cut) <= 3):
        raise CognormError("precision must be above 0, and cut a z from -3 to 3, such as -1.645.")
    world = _World(norms, test, norms.study.method_for(test, method))
    probes = world.probes(cut)
    counts = np.full(len(world.bands), 600 / len(world.bands))
    for round_, studies in enumerate(_SEARCH):
        margins = world.margins(counts, probes, studies, round_)
        # Bands borrow from each other, so a band's own count moves only part of the way.
        shares = counts * (margins / margins.mean()) ** 1.5
        shares = np.maximum(shares / shares.sum(), 0.08)
        worst = (margins.max() + margins.mean()) / 2
        total = counts.sum() * (worst / precision) ** (1 / _CONVERGENCE)
        if total > (MOST if round_ else 10 * MOST):
            raise CognormError(
                f"±{precision:g} is out of reach: {counts.sum():,.0f} controls give ±{worst:.2f}, "
                f"and the limit of a plan is {MOST:,}. Ask for less precision"
                + ("." if world.method == "joint" else ", or use the joint method.")
            )
        counts = np.ceil(shares / shares.sum() * np.clip(total, FEWEST, MOST) / 5) * 5
    margins = world.margins(counts, probes, _CHECK, len(_SEARCH))
    bands = pl.DataFrame(
        {"ages": world.band_names(), "controls": counts.astype(int), "margin": margins}
    )
    return Plan(test, world.method, cut, precision, bands)


class _Probes(NamedTuple):
    people: dict[str, Array]
    band: Array
    score: Array
    z: Array


class _World:
    """Draws people and scores as if the norms were the truth."""

    def __init__(self, norms: Norms, test: str, method: str) -> None:
        self.norms, self.test, self.method, self.fitted = norms, test, method, norms.tests[test]
        self.study = norms.study.model_copy(update={"tests": {test: norms.study.tests[test]}})
        low, high = self.fitted.support.ranges.get("age", (0.0, 0.0))
        edges = np.linspace(low, high, _BANDS + 1 if high > low else 2)
        edges = edges.round(0 if high - low >= 2 * _BANDS else 2).clip(low, high)
        self.bands = np.column_stack([edges[:-1], edges[1:]])

    def band_names(self) -> list[str]:
        return [f"{low:g} to {high:g}" if high > low else "all" for low, high in self.bands]

    def probes(self, cut: float) -> _Probes:
        band = np.arange(_PROBES) % len(self.bands)
        people = self._people(band, np.random.default_rng(0))
        score = self._scores(np.full(_PROBES, cut), people)
        return _Probes(
            people, band, score, score_test(self.study, self.test, self.fitted, score, people).z
        )

    def margins(self, counts: Array, probes: _Probes, studies: int, round_: int) -> Array:
        band = np.repeat(np.arange(counts.size), counts.astype(int))

        def errors(seed: int) -> Array:
            rng = np.random.default_rng([round_, seed])
            people = self._people(band, rng)
            scores = {self.test: self._scores(rng.normal(size=band.size), people)}
            controls = Controls(self.study, people, scores, np.ones(band.size), band.size, {})
            try:
                fitted = fit_test(controls, self.test, self.method)
            except FitError:
                return np.full(_PROBES, np.nan)
            return (
                score_test(self.study, self.test, fitted, probes.score, probes.people).z - probes.z
            )

        # A person whom the new norms cannot score counts as badly missed.
        misses = np.nan_to_num(np.abs(run_all(errors, range(studies), "Simulating")), nan=2.0)
        scorable = np.isfinite(probes.z)
        if not all((scorable & (probes.band == b)).any() for b in range(counts.size)):
            raise CognormError("These norms leave some ages uncovered. Plan from smooth norms.")
        return np.array(
            [
                np.quantile(misses[:, scorable & (probes.band == b)], 0.95)
                for b in range(counts.size)
            ]
        )

    def _people(self, band: Array, rng: np.random.Generator) -> dict[str, Array]:
        """Ages are even within each band. Other covariates follow the original sample's summary."""
        people: dict[str, Array] = {}
        support = self.fitted.support
        for name, covariate in self.study.covariates.items():
            summary = (
                self.norms.sample.covariates[name] if self.norms.sample else CovariateSummary()
            )
            if covariate.levels:
                shares = np.array(support.levels[name]) * np.array(
                    [*summary.counts.values()] or 1.0
                )
                people[name] = rng.choice(shares.size, band.size, p=shares / shares.sum()).astype(
                    float
                )
            elif name == "age":
                people[name] = rng.uniform(self.bands[band, 0], self.bands[band, 1])
            else:
                low, high = support.ranges[name]
                mean = (low + high) / 2 if summary.mean is None else summary.mean
                drawn = rng.normal(mean, summary.sd or (high - low) / 4, band.size)
                people[name] = np.clip(drawn.round() if name == "education" else drawn, low, high)
        return people

    def _scores(self, z: Array, people: dict[str, Array]) -> Array:
        test, step = self.study.tests[self.test], self.fitted.step
        raw = np.clip(self.fitted.distribution.score_at(z, people) * test.sign, *test.range)
        return np.clip(np.round(raw / step) * step, *test.range)
