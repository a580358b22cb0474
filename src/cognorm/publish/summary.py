"""A result's summary, which shows as text in a terminal and as HTML in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

Grid = Sequence[Sequence[str]]
"""Rows of cells, the header first."""


@dataclass(frozen=True)
class Summary:
    title: str
    blocks: Sequence[str | Grid]

    def as_text(self) -> str:
        parts = (b if isinstance(b, str) else _aligned(b) for b in self.blocks if b)
        return "\n\n".join([self.title, *parts])

    def as_html(self) -> str:
        parts = (
            f"<p>{escape(b).replace(chr(10), '<br>')}</p>" if isinstance(b, str) else _html_table(b)
            for b in self.blocks
            if b
        )
        return f"<div><h4>{escape(self.title)}</h4>{''.join(parts)}</div>"


def _aligned(grid: Grid) -> str:
    columns = list(zip(*grid, strict=True))
    pads = [str.rjust if all(map(_is_figure, column[1:])) else str.ljust for column in columns]
    widths = [max(map(len, column)) for column in columns]
    lines = ("  ".join(p(c, w) for p, c, w in zip(pads, row, widths, strict=True)) for row in grid)
    return "\n".join(f"  {line}".rstrip() for line in lines)


def _is_figure(cell: str) -> bool:
    return not any(character.isalpha() for character in cell)


def _html_table(grid: Grid) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{row(grid[0], 'th')}{''.join(row(cells, 'td') for cells in grid[1:])}</table>"
