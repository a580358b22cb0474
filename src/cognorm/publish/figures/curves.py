"""The fitted norms as curves: the figures of Kornak et al. (2019), and centiles."""

import math

import numpy as np
from scipy import special

from cognorm.base.arrays import Array, quantiles
from cognorm.evidence.constant_score import tracks
from cognorm.evidence.groups import person_in_words, title, unit_of, with_unit
from cognorm.evidence.subject import Subject, rounded
from cognorm.methods.scam.spread import sd_windows
from cognorm.model.scorer import place
from cognorm.publish.figures.canvas import (
    BLUE,
    GREY,
    INK,
    LINES,
    ORANGE,
    RED,
    Chart,
    legend,
    panel,
    style,
    wrapped,
)
from cognorm.publish.figures.controls import score_panel
from cognorm.study.roles import AGE, EDUCATION, SEX

_AS_PUBLISHED = {AGE: (50, 60, 70, 80), EDUCATION: (10, 15, 20)}
_MIN_IN_WINDOW = 5


def by_age(subject: Subject) -> Chart | None:
    """Without an age, against the first numeric covariate."""
    if not subject.numeric:
        return None
    across = subject.numeric[0]
    varies = EDUCATION in subject.covariates and np.ptp(subject.covariates[EDUCATION]) > 0
    return _expected(subject, across, EDUCATION if varies and across != EDUCATION else None)


def by_education(subject: Subject) -> Chart | None:
    if EDUCATION not in subject.numeric[1:]:
        return None
    return _expected(subject, EDUCATION, subject.numeric[0])


def by_sex(subject: Subject) -> Chart | None:
    if not subject.numeric or SEX not in subject.covariates or not np.ptp(subject.covariates[SEX]):
        return None
    return _expected(subject, subject.numeric[0], SEX)


@style()
def _expected(subject: Subject, across: str, by: str | None) -> Chart:
    study, x = subject.study, subject.along(across)
    what = "median" if subject.method == "joint" else "mean"
    caption = f"Fitted {what} score by {study.label(across)}"
    caption += f" and {study.label(by)}" if by else ""
    chart, axes = score_panel(subject, across, f"{caption}{_held(subject, across, by or '')}.")
    if not by:
        axes.plot(x, subject.raw_at(None, subject.persons(**{across: x})), label=f"Fitted {what}")
        legend(axes)
        return chart
    levels, values = subject.levels(by), _shown_values(subject, by)[: len(LINES)]
    for value, line in zip(values.tolist(), LINES, strict=False):
        name = wrapped(levels[int(value)], 40 // values.size, 1) if levels else f"{value:g}"
        curve = subject.raw_at(None, subject.persons(**{across: x, by: value}))
        axes.plot(x, curve, label=f" {name}", **line)  # matplotlib skips labels that start with _
    heading = title(study, by) if levels else with_unit(subject.controls, by)
    legend(axes, heading, len(LINES))
    return chart


def _shown_values(subject: Subject, name: str) -> Array:
    """The user's values; else the paper's, if they span these controls; else spread over them."""
    values, usual = subject.covariates[name], np.array(_AS_PUBLISHED.get(name, ()), float)
    if name in subject.at and subject.at[name].size > 1:
        return subject.at[name]
    if subject.levels(name):
        return np.unique(values)
    shares = np.linspace(0.1, 0.9, usual.size or 3)
    spread = np.unique([rounded(v, values) for v in quantiles(values, shares, subject.weights)])
    inside = usual.size and values.min() <= usual[0] and usual[-1] <= values.max()
    return usual if inside and np.ptp(usual) >= 0.7 * np.ptp(spread) else spread


def _held(subject: Subject, *varied: str) -> str:
    person = person_in_words(subject.study, subject.typical, varied)
    return f", at {person}" if person else ""


@style()
def centiles(subject: Subject) -> Chart | None:
    if not subject.numeric:
        return None
    across = subject.numeric[0]
    x = subject.along(across)
    covariates = subject.persons(**{across: x})
    worse = "lower" if subject.test.sign > 0 else "higher"
    caption = (
        f"Centiles of performance{_held(subject, across)}: 5% of healthy people score {worse} than "
        "the 5th. Shading is the 95% interval of a curve."
    )
    chart, axes = score_panel(subject, across, caption)
    for centile, label, colour, width, dashes in (
        (5, "5th", RED, 1.4, "-"),
        (16, "16th, 84th", INK, 0.7, ":"),
        (50, "50th", INK, 1.4, "-"),
        (84, "", INK, 0.7, ":"),
        (95, "95th", BLUE, 1.4, "--"),
    ):
        z = special.ndtri(centile / 100)
        axes.plot(x, subject.raw_at(z, covariates), color=colour, lw=width, ls=dashes, label=label)
        if dashes != ":":
            low, high = _interval(subject, z, covariates)
            axes.fill_between(x, low, high, color=colour, alpha=0.2, lw=0)
    legend(axes, "Centile")
    return chart


def _interval(subject: Subject, z: float, covariates: dict[str, Array]) -> list[Array]:
    """The scores that lie as far from the curve, in z, as the limits of a z on it."""
    placed = place(subject.study, subject.fitted, covariates).covariates
    smooth = subject.fitted.distribution.replace(step=0.0)
    with np.errstate(all="ignore"):  # a curve may lie in a heap, or in a stratum without norms
        on = smooth.standing(smooth.score_at(z, placed), placed, (-np.inf, np.inf))
        return [subject.raw_at(z + on.z - limit, covariates) for limit in (on.z_low, on.z_high)]


@style()
def spread(subject: Subject) -> Chart | None:
    """Kornak's windowed SD, with the SD that the norms imply."""
    if AGE not in subject.numeric:
        return None
    residuals = subject.score - subject.raw_at(None, subject.covariates)
    known = np.isfinite(residuals)
    ages, weights = subject.covariates[AGE][known], subject.weights[known]
    windows = sd_windows(ages, residuals[known], weights, subject.test.scam.window)
    enough = windows.n >= _MIN_IN_WINDOW
    if enough.sum() < 2:
        return None
    caption = (
        f"SD of the residuals in a window of {windows.width:.3g} "
        f"{unit_of(subject.controls, 'age')} around each age, and the SD that the norms give "
        "controls of that age."
    )
    unit = unit_of(subject.controls, subject.name)
    chart, axes = panel(with_unit(subject.controls, AGE), f"Residual SD ({unit})", caption)
    axes.plot(windows.age[enough], windows.sd[enough], "o", ms=2.4, color=BLUE, label="In a window")
    axes.plot(*_fitted_sd(subject), color=RED, label="Fitted")
    axes.set_ylim(0, axes.get_ylim()[1] * 1.08)
    legend(axes)
    return chart


def _fitted_sd(subject: Subject) -> tuple[Array, Array]:
    """The typical person's SD, scaled for how controls of about each age differ from them."""
    ages, own = subject.along(AGE, 60), subject.covariates[AGE]
    few = subject.controls.take(np.argsort(own, kind="stable")[:: math.ceil(own.size / 500)])
    typical = subject.persons(age=np.append(ages, few.covariates[AGE]))
    covariates = {name: np.append(values, few.covariates[name]) for name, values in typical.items()}
    placed, flags, _ = place(subject.study, subject.fitted, covariates)
    sd = subject.fitted.distribution.sd(placed, subject.test.oriented_range)
    sd = np.broadcast_to(np.where(flags["outside_norms"], np.nan, sd), covariates[AGE].shape)
    curve, usual, actual = np.split(sd, [ages.size, ages.size + len(few)])
    near = np.exp(-((12 * (ages[:, None] - few.covariates[AGE]) / np.ptp(own)) ** 2) / 2)
    near *= few.weights * np.isfinite(usual + actual)
    with np.errstate(invalid="ignore"):  # a stratum without norms leaves a gap
        return ages, curve * np.sqrt(
            near @ np.nan_to_num(actual**2) / (near @ np.nan_to_num(usual**2))
        )


@style()
def constant_score(subject: Subject) -> Chart | None:
    if not (found := tracks(subject)):
        return None
    caption = f"The z of an unchanging score across age{_held(subject, 'age')}."
    if any(track.falls for track in found):
        caption += " Orange marks where z falls although the average score worsens."
    chart, axes = panel(with_unit(subject.controls, AGE), "z", caption)
    axes.axhline(0, color=GREY, linewidth=0.6)
    for track, line in zip(found, (LINES[0], LINES[3], LINES[2]), strict=False):
        for fall in track.falls:
            axes.plot(track.age[fall], track.z[fall], color=ORANGE, linewidth=5, alpha=0.7)
        axes.plot(track.age, track.z, label=f"{track.score:.4g}", **line)
    legend(axes, with_unit(subject.controls, subject.name))
    return chart


@style()
def robust_beside_conventional(robust: Subject, conventional: Subject) -> Chart | None:
    if not robust.numeric:
        return None
    across = robust.numeric[0]
    caption = f"Median and 5th centile under robust and conventional norms{_held(robust, across)}."
    chart, axes = score_panel(conventional, across, caption)
    for subject, name, colour in ((robust, "Robust", BLUE), (conventional, "Conventional", RED)):
        x = subject.along(across)
        covariates = subject.persons(**subject.same_as(robust, robust.typical) | {across: x})
        for share, label, width in ((0.5, "median", 1.8), (0.05, "5th", 0.9)):
            curve = subject.raw_at(special.ndtri(share), covariates)
            dashes = "-" if subject is robust else "--"
            axes.plot(x, curve, color=colour, lw=width, ls=dashes, label=f"{name}, {label}")
    legend(axes, columns=2)
    return chart
