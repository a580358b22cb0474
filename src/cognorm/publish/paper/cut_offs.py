"""Tables read off the fitted norms, through the one scorer."""

import math
from typing import Any

import numpy as np
from scipy import special

from cognorm.base.arrays import Array, Covariates
from cognorm.clinical.scales import SCALES, on_scale
from cognorm.evidence.groups import person_in_words, title
from cognorm.evidence.lookup import covariate_grid, cut_off, score_decimals
from cognorm.evidence.view import View
from cognorm.model.cuts import CHECKED_CUTS
from cognorm.publish.documents.table import Column, Table
from cognorm.publish.paper.columns import cells_of, columns_from, person_columns
from cognorm.publish.tables.cuts import cut_name
from cognorm.study.roles import by_role

_MAX_ROWS = 72
_SCALED = np.arange(2, 19)


def table_covariates(view: View) -> tuple[dict[str, Array], str]:
    """The middle of each band, and a note on that. Covariates are held while rows are too many."""
    grid = covariate_grid(view.fits.norms, view.asked, by_band=True)
    axes = {name: np.unique(values) for name, values in grid.items()}
    held = {}
    for name in sorted(axes, key=by_role, reverse=True):
        if name not in view.at and math.prod(map(len, axes.values())) > _MAX_ROWS:
            held[name] = view.typical[name]
            axes[name] = np.array([held[name]])
    mesh = np.meshgrid(*axes.values(), indexing="ij")
    note = "Each entry is exact for the values shown." if axes else ""
    note += f" All are for {person_in_words(view.sample.study, held)}." if held else ""
    return {name: values.ravel() for name, values in zip(axes, mesh, strict=True)}, note


def cut_off_table(view: View) -> Table:
    sample = view.sample
    covariates, note = table_covariates(view)
    z = [cut.z for cut in CHECKED_CUTS]
    # A score whose upper limit reaches the cut surely does; one whose lower limit does, may.
    estimate, sure, possible = (
        _cut_offs(view, covariates, z, of) for of in ("z", "z_high", "z_low")
    )
    lows, highs = (sure, possible) if sample.test.sign > 0 else (possible, sure)
    decimals = score_decimals(view.fits.norms, sample.name)
    columns = [
        Column(cut_name(cut), cells_of(values), decimals, interval=(cells_of(low), cells_of(high)))
        for cut, values, low, high in zip(CHECKED_CUTS, estimate, lows, highs, strict=True)
    ]
    reaches = "below" if sample.test.sign > 0 else "above"
    note = (
        f"A raw score at or {reaches} a cut-off reaches it. The interval reflects the number of "
        f"controls. {note} No entry: no score reaches it, or there are no norms."
    )
    return _table(view, "cut-offs", "cut-offs with 95% intervals", covariates, columns, note)


def conversion_table(view: View) -> Table:
    """For each scaled score, the best raw score that earns it."""
    covariates, note = table_covariates(view)
    mean, sd = SCALES["scaled"]
    z = (_SCALED - mean) / sd
    limits = _cut_offs(view, covariates, [*(z[:-1] + 0.5 / sd), np.inf])
    limits[1:][limits[1:] == limits[:-1]] = np.nan
    marks = ["≤", *[""] * (z.size - 2), "≥"]
    heads = (
        f"{mark}{scaled}\nz {z_score:z.1f}\nT {on_scale(z_score, 't'):.0f}\n{_percent(z_score)}"
        for mark, scaled, z_score in zip(marks, _SCALED, z, strict=True)
    )
    decimals = score_decimals(view.fits.norms, view.sample.name)
    columns = columns_from(dict(zip(heads, limits, strict=True)), decimals)
    best, beyond = (
        ("highest", "at or above") if view.sample.test.sign > 0 else ("lowest", "at or below")
    )
    note = (
        f"An entry is the {best} raw score that earns the scaled score: read from the left, to the "
        f"first entry {beyond} the person's score. {note} No entry: no raw score earns it."
    )
    return _table(view, "scales", "scaled score, z, T and percentile", covariates, columns, note)


def _table(
    view: View,
    name: str,
    heading: str,
    covariates: Covariates,
    columns: list[Column],
    note: str,
) -> Table:
    sample = view.sample
    return Table(
        f"{title(sample.study, sample.name)}: {heading} ({view.fits.method})",
        [*person_columns(view.fits.norms, covariates), *columns],
        note,
        name=f"{sample.name} {name}",
        frozen_columns=len(covariates),
    )


def _percent(z: float) -> str:
    percentile = 100 * special.ndtr(z)
    return f"{percentile:.{0 if 0.5 < percentile < 99.5 else 1}f}%"


def _cut_offs(view: View, covariates: dict[str, Array], z: list[float], of: str = "z") -> Array:
    """A row for each z, all found in one search."""
    size = next((values.size for values in covariates.values()), 1)
    # The search counts people by any column, and a study may have no covariate.
    many: Any = {k: np.tile(v, len(z)) for k, v in covariates.items()} or {"": np.zeros(len(z))}
    targets: Any = np.repeat(z, size)
    return cut_off(view.fits.norms, view.sample.name, many, targets, of).reshape(len(z), size)
