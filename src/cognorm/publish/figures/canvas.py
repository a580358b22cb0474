"""The look that all figures share."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, ScalarFormatter
from PIL import Image

from cognorm.publish.documents.model import Picture

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
BLUE, RED, GREEN, PINK, ORANGE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
INK, GREY, PALE = "#222222", "#8A8F98", "#E3E6EA"
_COLOURS = (BLUE, RED, GREEN, INK, PINK, ORANGE)
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (4, 1.2, 1, 1.2)), (0, (8, 2)), (0, (2, 2)))
LINES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dashes} for colour, dashes in zip(_COLOURS, _DASHES, strict=True)
]
"""They differ in dashes too, for print in grey."""

COLUMN, PAGE, HEIGHT = 3.5, 7.2, 2.8
"""Inches: a journal's column and page."""
LINE_HEIGHT = 0.135
_SCREEN_DPI = 180
_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")


@contextmanager
def style() -> Iterator[None]:
    """Also a decorator. It sets the user's own matplotlib settings aside."""
    with matplotlib.rc_context(_settings()):
        yield


@cache
def _settings() -> Any:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    sizes = ("legend.fontsize", "xtick.labelsize", "ytick.labelsize")
    return {
        **dict.fromkeys(sizes, 7.5),
        **dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize"), 8),
        **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
        **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), "black"),
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), "white"),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.grid"), False),
        **dict.fromkeys(("figure.autolayout", "figure.constrained_layout.use"), False),
        **dict.fromkeys(("text.parse_math", "text.usetex"), False),  # a user's $ is a dollar
        **dict.fromkeys(("axes.formatter.useoffset", "axes.formatter.use_mathtext"), False),
        "font.family": ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)],
        "lines.linewidth": 1.4,
        "legend.frameon": False,
        "legend.columnspacing": 1.1,
        "legend.handletextpad": 0.5,
        "legend.labelspacing": 0.25,
        "legend.borderpad": 0,
        "savefig.dpi": 600,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "svg.hashsalt": "cognorm",
    }


class Chart(Figure):
    """A matplotlib figure with a `caption`, which keeps its style when it is saved."""

    caption = ""

    def savefig(self, *args: Any, **options: Any) -> None:
        with style(), warnings.catch_warnings():
            warnings.filterwarnings("once", "Glyph")
            super().savefig(*args, **options)

    def picture(self) -> Picture:
        """As pixels, in a small palette: a third of the bytes, and quicker to compress."""
        dpi, stream = self.dpi, io.BytesIO()
        self.set_dpi(_SCREEN_DPI)
        renderer = _renderer(round(self.bbox.width), round(self.bbox.height))
        renderer.clear()
        with style():
            self.draw(renderer)
        image = Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB")
        image = image.quantize(255, Image.Quantize.FASTOCTREE)
        image.putpalette([255 if value > 250 else value for value in image.getpalette() or ()])
        image.save(stream, "png")
        self.set_dpi(dpi)
        return Picture(stream.getvalue(), tuple(self.get_size_inches().tolist()), self.caption)

    def _repr_png_(self) -> bytes:
        return self.picture().png

    def margins(self, left: float, bottom: float, top: float, right: float = 0.14) -> None:
        """In inches. Fixed margins cost half as much as matplotlib's measured layout."""
        width, height = self.get_size_inches()
        self.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)


@lru_cache(maxsize=4)
def _renderer(width: int, height: int) -> RendererAgg:
    """Shared, because matplotlib remembers the sizes of texts for each renderer."""
    return RendererAgg(width, height, _SCREEN_DPI)


class _ShortNumbers(ScalarFormatter):
    """350k for 350000, which would reach the axis's label."""

    def format_ticks(self, values: Any) -> list[str]:
        if np.abs(values).max(initial=0) >= 1e5:
            return [EngFormatter(sep="").format_eng(value) for value in values]
        return super().format_ticks(values)


def panel(x_label: str, y_label: str, caption: str) -> tuple[Chart, Axes]:
    """A figure one column wide, with room for two lines above it."""
    chart = Chart((COLUMN, HEIGHT))
    chart.caption = caption
    x_label, y_label = wrapped(x_label, 44), wrapped(y_label, 34)
    left, bottom = (LINE_HEIGHT * label.count("\n") for label in (y_label, x_label))
    chart.margins(0.66 + left, 0.42 + bottom, 0.4)
    axes = chart.add_subplot()
    # Labels and titles at fixed places spare matplotlib a pass of measuring.
    box = axes.get_position()
    axes.set_xlabel(x_label).set_verticalalignment("top")
    axes.set_ylabel(y_label)
    axes.xaxis.set_label_coords(0.5, -0.24 / (box.height * HEIGHT))
    axes.yaxis.set_label_coords(-0.48 / (box.width * COLUMN), 0.5)
    axes.set_title("", y=1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(_ShortNumbers())
    return chart, axes


def legend(axes: Axes, title: str | None = None, columns: int = 4) -> None:
    """Above the axes, where it can hide nothing."""
    axes.figure.legend(
        *axes.get_legend_handles_labels(),
        title=title and wrapped(title, 50, 1),
        title_fontsize=7.5,
        ncols=columns,
        loc="center",
        bbox_to_anchor=(0.54, 1 - 0.2 / HEIGHT),
    )


def wrapped(text: str, width: int, lines: int = 3) -> str:
    """What does not fit goes from the middle of the last line, as labels differ at their ends."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    rows = textwrap.wrap(printable, width)
    if len(rows) > lines:
        rest, half = " ".join(rows[lines - 1 :]), (width - 1) // 2
        rows[lines - 1 :] = [f"{rest[:half]}…{rest[-half:]}"]
    return "\n".join(rows)
