"""The controls themselves, drawn so that no one's values can be read off."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from cognorm.base.arrays import Array, round_step
from cognorm.evidence.groups import title, with_unit
from cognorm.evidence.view import View
from cognorm.methods.resolution import resolution
from cognorm.model.strata import MIN_CONTROLS
from cognorm.publish.figures.canvas import GREY, INK, ORANGE, Chart, legend, panel, style, wrapped
from cognorm.study.roles import EDUCATION

DOTS = "Each dot is a control, placed at random within a small cell."
_SHADES = {
    "0": "#FFFFFF",
    f"1–{MIN_CONTROLS - 1}": ORANGE,
    f"{MIN_CONTROLS}–49": "#DCEBF5",
    "50 or more": "#8FC1E3",
}


def cell_edges(values: Array, step: float, count: int) -> Array:
    """Up to `count` cells over the values, each a whole number of steps wide."""
    low, high = values.min() - step / 2, values.max() + step / 2
    width = step * math.ceil((high - low) / count / step - 1e-9)
    return np.append(np.arange(low, high - step / 2, width), high)


def blurred(x: Array, y: Array, y_step: float) -> tuple[Array, Array]:
    """Dots that depend only on how many controls each cell of a coarse grid holds."""
    edges = cell_edges(x, resolution(x), 20), cell_edges(y, y_step, 30)
    counts = np.histogram2d(x, y, edges)[0].astype(int)
    cells = np.unravel_index(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape)
    rng = np.random.default_rng(0)
    across, up = (rng.uniform(axis[i], axis[i + 1]) for axis, i in zip(edges, cells, strict=True))
    return across, up


def score_panel(view: View, covariate: str, caption: str) -> tuple[Chart, Axes]:
    """The score against a numeric covariate, with the controls behind."""
    sample = view.sample
    x_label, y_label = (with_unit(sample.controls, name) for name in (covariate, sample.name))
    chart, axes = panel(x_label, y_label, f"{caption} {DOTS}")
    size = sample.score.size
    axes.plot(
        *blurred(sample.covariates[covariate], sample.score, sample.step),
        ".",
        color=GREY,
        markersize=3.6 if size < 1000 else 2.2,
        markeredgewidth=0,
        alpha=float(np.clip(22 / math.sqrt(size), 0.08, 0.7)),
        rasterized=True,
    )
    axes.margins(0.015, 0.03)
    if sample.step % 1 == 0:
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True))
    return chart, axes


@style()
def coverage(view: View) -> Chart | None:
    """Where the study's controls are thin."""
    sample = view.sample
    if not sample.numeric:
        return None
    controls, across = sample.cohort, sample.numeric[0]
    others = [name for name in controls.covariates if name != across]
    up = min(others, key=lambda name: name != EDUCATION, default=None)
    x, y = controls.covariates[across], controls.covariates[up] if up else np.zeros(len(controls))
    levels = sample.levels(up) if up else ["All"]
    x_edges, y_edges = _round_edges(x), np.arange(len(levels) + 1) if levels else _round_edges(y)
    counts = np.histogram2d(x, y, [x_edges, y_edges])[0].T.astype(int)
    by = " and ".join(controls.study.label(name) for name in (across, up) if name)
    caption = (
        f"The number of controls by {by}. Where a cell is orange or empty, the norms lean on the "
        "cells around it. A cell includes its lower edges."
    )
    y_label = "" if not up else title(controls.study, up) if levels else with_unit(controls, up)
    chart, axes = panel(with_unit(controls, across), y_label, caption)
    shade = np.searchsorted([1, MIN_CONTROLS, 50], counts, side="right")
    colours = ListedColormap(list(_SHADES.values()))
    axes.pcolormesh(x_edges, y_edges, shade, cmap=colours, vmin=0, vmax=3, ec="white", lw=0.8)
    x_middles, y_middles = ((edges[1:] + edges[:-1]) / 2 for edges in (x_edges, y_edges))
    for (row, column), count in np.ndenumerate(counts if len(counts) <= 14 else counts[:0]):
        colour = INK if count else GREY
        axes.text(
            x_middles.item(column),
            y_middles.item(row),
            str(count),
            ha="center",
            va="center",
            size=6.5,
            color=colour,
        )
    axes.set_xticks(_ticks(x_edges))
    if levels:
        names = [wrapped(level, 8, 2 if len(levels) < 8 else 1) for level in levels]
        axes.set_yticks(y_middles, names, size=min(6.5, 110 / len(levels)))
    else:
        axes.set_yticks(_ticks(y_edges))
    for label, colour in list(_SHADES.items())[1:]:
        axes.plot([], [], "s", color=colour, label=label)
    legend(axes, "Controls")
    return chart


def _ticks(edges: Array) -> Array:
    """Without the last edge, which no control reaches, unless too few would be left."""
    return edges[:-1] if edges.size > 3 else edges


def _round_edges(values: Array) -> Array:
    span = float(np.ptp(values)) or 1.0
    unit = round_step(span / 4) if np.any(values % 1) else max(round_step(span / 4), 1.0)
    most = np.clip(math.sqrt(values.size / 10), 2, 9)
    width = unit * math.ceil(span / unit / most)
    inner = width * np.arange(values.min() // width + 1, values.max() // width + 1)
    grain = min(unit, 1.0)
    low, high = values.min() // grain * grain, (values.max() // grain + 1) * grain
    # A sliver at either end joins its neighbour, or it would look thin for being narrow.
    return np.array([low, *inner[(inner - low >= width / 2) & (high - inner >= width / 2)], high])
