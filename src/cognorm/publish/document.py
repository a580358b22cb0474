"""The one document model, which the terminal, HTML and Word all render. Its text is plain text."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cognorm.base.output import PathArg, check_output, replacing
from cognorm.publish.summary import Grid, Summary

EXTENSIONS = (".html", ".docx")
TOO_MANY, TOO_FEW = "▲", "▼"
NOTHING = "–"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1
    anchor: str = ""
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    """`lead` is printed in bold before the text. A `boxed` paragraph stands out."""

    text: str
    lead: str = ""
    boxed: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """`links` holds, for each row, the anchor that its first cell leads to."""

    caption: str
    grid: Grid
    note: str = ""
    links: Sequence[str] = ()

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures, and so is set to the right."""
        return [
            index > 0 and not any(c.isalpha() for cell in cells for c in cell.replace(" to ", ""))
            for index, (_, *cells) in enumerate(zip(*self.grid, strict=True))
        ]


@dataclass(frozen=True)
class Picture:
    png: bytes
    inches: tuple[float, float]
    caption: str

    @property
    def wide(self) -> bool:
        return self.inches[0] > 5


@dataclass(frozen=True)
class Gallery:
    pictures: Sequence[Picture]


Block = Heading | Paragraph | Bullets | Table | Gallery


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str = ""
    blocks: Sequence[Block] = field(default_factory=list)
    landscape: bool = False

    def save(self, path: PathArg) -> None:
        """As one self-contained HTML file, or as Word."""
        with replacing(check_output(path, EXTENSIONS)) as draft:
            if Path(path).suffix.lower() == ".docx":
                from cognorm.publish.word import write_word

                write_word(self, draft)
            else:
                from cognorm.publish.report.html import as_html

                draft.write_text(as_html(self), encoding="utf-8")

    def as_summary(self, width: int | None = 100) -> Summary:
        """Without the pictures. Lines are broken at `width`, if there is one."""

        def lines(text: str, indent: str = "") -> str:
            return textwrap.fill(text, width, subsequent_indent=indent) if width else text

        parts: list[str | Grid] = [lines(self.subtitle)]
        for block in self.blocks:
            if isinstance(block, Heading):
                parts.append(f"{block.text}\n{'=' * len(block.text)}" if width else block.text)
            elif isinstance(block, Paragraph):
                parts.append(lines(f"{block.lead} {block.text}".strip()))
            elif isinstance(block, Bullets):
                parts.append("\n".join(lines(f"- {item}", "  ") for item in block.items))
            elif isinstance(block, Table):
                parts += [lines(block.caption), block.grid, lines(block.note)]
        return Summary(self.title, parts)


def number(value: float | None, decimals: int | None = None) -> str:
    """Without `decimals`, as short as it can be. Never "-0.0"."""
    if value is None or not math.isfinite(value):
        return NOTHING
    return f"{value:zg}" if decimals is None else f"{value:z.{decimals}f}"
