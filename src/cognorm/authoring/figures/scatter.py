"""Draw the controls themselves, so that no one's values can be read off."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator, MultipleLocator

from cognorm.base.arrays import Array, quantiles, round_step
from cognorm.base.message import in_words
from cognorm.cohort.controls.reading import Controls
from cognorm.evidence.labels import title, with_unit
from cognorm.evidence.view import View
from cognorm.methods.resolution import resolution
from cognorm.model.strata import MIN_CONTROLS
from cognorm.render.chart import GREY, INK, ORANGE, Chart, legend, panel
from cognorm.render.lettering import literal, width
from cognorm.study.roles import AGE, EDUCATION
from cognorm.study.wording import in_years_and_months, value_in_words

_USUAL_SCORES = (0.05, 0.95)
_MAX_FRAMED_SHARE = 0.6
_MAX_ROWS = 14
"""The most rows of cells in which each has room for its count."""
_SHADES = {
    "0": "#FFFFFF",
    f"1–{MIN_CONTROLS - 1}": ORANGE,
    f"{MIN_CONTROLS}–49": "#DCEBF5",
    "50 or more": "#8FC1E3",
}


def cell_edges(values: Array, step: float, count: int) -> Array:
    """Cut the values' range into up to `count` cells, each a whole number of steps wide."""
    low, high = values.min() - step / 2, values.max() + step / 2
    size = step * math.ceil((high - low) / count / step - 1e-9)
    return np.append(np.arange(low, high - step / 2, size), high)


def blurred(x: Array, y: Array, y_step: float) -> tuple[Array, Array]:
    """Place dots that depend only on how many controls each cell of a coarse grid holds."""
    edges = cell_edges(x, resolution(x), 20), cell_edges(y, y_step, 30)
    counts = np.histogram2d(x, y, edges)[0].astype(int)
    cells = np.unravel_index(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape)
    rng = np.random.default_rng(0)
    across, up = (rng.uniform(axis[i], axis[i + 1]) for axis, i in zip(edges, cells, strict=True))
    return across, up


def covariate_panel(view: View, covariate: str, y_label: str, caption: str) -> tuple[Chart, Axes]:
    """Make a figure with a numeric covariate along its x axis."""
    chart, axes = panel(with_unit(view.sample.controls, covariate), y_label, caption)
    _tick_childrens_ages(axes, view.sample.controls, covariate)
    return chart, axes


def _tick_childrens_ages(axes: Axes, controls: Controls, name: str) -> None:
    study, values = controls.study, controls.covariates[name]
    if in_years_and_months(study, name, values):
        months = next(step for step in (1, 2, 3, 6, 12, 24, 36) if 12 * np.ptp(values) <= 7 * step)
        axes.xaxis.set_major_locator(MultipleLocator(months / 12))
        axes.xaxis.set_major_formatter(lambda age, _: value_in_words(study, name, age))


def frame_the_curves(chart: Chart, axes: Axes, view: View) -> None:
    """Leave out the few far scores that would squeeze the curves against one end, and say so."""
    dots, *lines = (np.asarray(line.get_ydata()) for line in axes.lines)
    usual = quantiles(view.sample.score, _USUAL_SCORES, view.sample.weights)
    shown = np.concatenate([usual - view.sample.step / 2, usual + view.sample.step / 2, *lines])
    low, high = np.nanmin(shown), np.nanmax(shown)
    if high - low < _MAX_FRAMED_SHARE * np.ptp(dots):
        low, high = low - 0.06 * (high - low), high + 0.06 * (high - low)
        axes.set_ylim(low, high)
        chart.caption += f" Dots beyond the axis: {np.sum((dots < low) | (dots > high)):,}."


def score_panel(view: View, covariate: str, caption: str) -> tuple[Chart, Axes]:
    """Make a figure of the score against a numeric covariate, with the controls as dots."""
    sample = view.sample
    y_label = with_unit(sample.controls, sample.name)
    others = in_words(sample.study.label(k) for k in sample.covariates if k != covariate)
    caption += f" Each dot is a control{others and f', of any {others}'}, "
    caption += "moved a little at random for privacy."
    chart, axes = covariate_panel(view, covariate, y_label, caption)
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


def coverage(view: View) -> Chart | None:
    """Draw the number of controls in each cell of two covariates, to show where they are few."""
    cohort = view.sample.cohort
    columns = [cohort.weights, *cohort.covariates.values()]
    controls = cohort.take(np.flatnonzero(np.isfinite(columns).all(axis=0)))
    if not len(controls):
        return None
    named = {name: list(c.levels or ()) for name, c in controls.study.covariates.items()}
    numeric = [k for k, values in controls.covariates.items() if not named[k] and np.ptp(values)]
    if not numeric:
        return None
    across = min(numeric, key=lambda name: name != AGE)
    # Longer names than these have no room here; the table of the sample counts them.
    others = [k for k in named if k != across and all(width(literal(v)) < 0.42 for v in named[k])]
    others = [name for name in others if len(named[name]) <= _MAX_ROWS]
    up = min(others, key=lambda name: name != EDUCATION, default=None)
    x, y = controls.covariates[across], controls.covariates[up] if up else np.zeros(len(controls))
    levels = named[up] if up else ["All"]
    x_edges, y_edges = _round_edges(x), np.arange(len(levels) + 1) if levels else _round_edges(y)
    counts = np.histogram2d(x, y, [x_edges, y_edges])[0].T.astype(int)
    by = " and ".join(controls.study.label(name) for name in (across, up) if name)
    caption = (
        f"The number of controls by {by}. Where a cell is orange or empty, the norms lean on the "
        "cells around it. A cell includes its lower edges."
    )
    y_label = ""
    if up:
        y_label = title(controls.study, up) if levels else with_unit(controls, up)
    chart, axes = panel(with_unit(controls, across), y_label, caption)
    shade = np.searchsorted([1, MIN_CONTROLS, 50], counts, side="right")
    colours = ListedColormap(list(_SHADES.values()))
    axes.pcolormesh(x_edges, y_edges, shade, cmap=colours, vmin=0, vmax=3, ec="white", lw=0.8)
    x_middles, y_middles = ((edges[1:] + edges[:-1]) / 2 for edges in (x_edges, y_edges))
    if len(counts) <= _MAX_ROWS:
        for (row, column), count in np.ndenumerate(counts):
            middle, colour = (x_middles.item(column), y_middles.item(row)), INK if count else GREY
            axes.text(*middle, str(count), ha="center", va="center", size=7, color=colour)
    _tick_childrens_ages(axes, controls, across)
    axes.set_xticks(_ticks(x_edges))
    if levels:
        axes.set_yticks(y_middles, [literal(level) for level in levels])
        axes.tick_params(axis="y", length=0, pad=1)
    else:
        axes.set_yticks(_ticks(y_edges))
    for label, colour in list(_SHADES.items())[1:]:
        axes.plot([], [], "s", color=colour, label=label)
    legend(axes, "Controls")
    return chart


def _ticks(edges: Array) -> Array:
    """Drop the last edge, which no control reaches, unless too few would be left."""
    return edges[:-1] if edges.size > 3 else edges


def _round_edges(values: Array) -> Array:
    span = float(np.ptp(values)) or 1.0
    unit = round_step(span / 4) if np.any(values % 1) else max(round_step(span / 4), 1.0)
    most = np.clip(math.sqrt(values.size / 10), 2, 9)
    size = unit * math.ceil(span / unit / most)
    inner = size * np.arange(values.min() // size + 1, values.max() // size + 1)
    grain = min(unit, 1.0, round_step(max(resolution(values), unit / 10)))
    low, high = values.min() // grain * grain, (values.max() // grain + 1) * grain
    # A sliver at either end joins its neighbour, or it would look thin for being narrow.
    return np.array([low, *inner[(inner - low >= size / 2) & (high - inner >= size / 2)], high])
