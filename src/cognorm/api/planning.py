"""`plan`: how many controls a study needs, and at which ages."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from cognorm.base.errors import CognormError, suggestion
from cognorm.evidence.planning import _CHECK, _CONVERGENCE, _SEARCH, MAX, MIN, _World
from cognorm.model.record import NormRecord
from cognorm.model.uncertainty import ONE_SIDED_95
from cognorm.publish.summary import Summary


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
    norms: NormRecord,
    test: str | None = None,
    precision: float = 0.25,
    cut: float = -round(ONE_SIDED_95, 3),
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
        if total > (MAX if round_ else 10 * MAX):
            raise CognormError(
                f"±{precision:g} is out of reach: {counts.sum():,.0f} controls give ±{worst:.2f}, "
                f"and the limit of a plan is {MAX:,}. Ask for less precision"
                + ("." if world.method == "joint" else ", or use the joint method.")
            )
        counts = np.ceil(shares / shares.sum() * np.clip(total, MIN, MAX) / 5) * 5
    margins = world.margins(counts, probes, _CHECK, len(_SEARCH))
    bands = pl.DataFrame(
        {"ages": world.band_names(), "controls": counts.astype(int), "margin": margins}
    )
    return Plan(test, world.method, cut, precision, bands)
