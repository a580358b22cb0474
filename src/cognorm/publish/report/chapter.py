"""One test's part of the report. It needs nothing of the other tests, so it can run apart."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from cognorm.evidence.findings import Findings, examine
from cognorm.evidence.fits import Fits
from cognorm.evidence.lookup import cut_off
from cognorm.evidence.patients import PatientSample
from cognorm.evidence.robust import Contrast, contrast
from cognorm.evidence.view import View
from cognorm.model.cuts import FIFTH_PERCENTILE
from cognorm.model.fitted import FittedTest
from cognorm.publish.documents.model import Block, Bullets, Gallery, Heading, Paragraph, Picture
from cognorm.publish.figures import curves, derivations
from cognorm.publish.figures.canvas import Chart
from cognorm.publish.figures.kinds import KINDS, Section
from cognorm.publish.paper.cut_offs import cut_off_table
from cognorm.publish.report.cautions import Caution, cautions
from cognorm.publish.tables.comparison import comparison_blocks
from cognorm.publish.tables.verdict import verdict


class Brief(NamedTuple):
    """What to write a chapter from. The `first` test also supplies the figures drawn once."""

    fits: Fits
    conventional: Fits | None
    patients: PatientSample | None
    folds: int | None
    first: bool


class Robustness(NamedTuple):
    """`cut_offs` are the robust and the conventional one, for the typical person."""

    conventional_n: int
    contrast: Contrast
    cut_offs: list[float]


@dataclass(frozen=True)
class Chapter:
    findings: Findings
    fitted: FittedTest | None
    cautions: list[Caution]
    blocks: list[Block]
    robustness: Robustness | None = None
    coverage: tuple[Picture, ...] = ()
    derivations: tuple[Picture, ...] = ()


def write_chapter(brief: Brief) -> Chapter:
    fits, view = brief.fits, View(brief.fits)
    findings = examine(fits, folds=brief.folds, patients=brief.patients)
    found = cautions(view, findings)
    blocks: list[Block] = [Paragraph(verdict(findings), "Verdict.", boxed=True)]
    if found:
        blocks += [Heading("Warnings", 2), Bullets([caution.text for caution in found])]
    if comparison := comparison_blocks(findings):
        comparison.insert(0, Heading("Methods compared", 2))
    if fits.refusal:
        return Chapter(findings, None, found, blocks + comparison)

    def section(name: Section) -> list[Chart | None]:
        kinds = [kind for kind in KINDS.values() if kind.section == name]
        return [kind.draw(view, lambda: findings, for_report=True) for kind in kinds]

    charts = section("curves")
    if not fits.sample.numeric:  # there are no curves, so show the scores' distribution
        charts.append(derivations.normal_percentile(view))
    charts += section("checks")
    robustness = None
    if brief.conventional and not brief.conventional.refusal:
        robustness = _robustness(view, brief.conventional)
        charts.append(curves.robust_beside_conventional(view, View(brief.conventional)))
    blocks += [Gallery(_pictures(charts)), *comparison, Heading("Cut-offs", 2), cut_off_table(view)]
    chapter = Chapter(findings, fits.fitted, found, blocks, robustness)
    if not brief.first:
        return chapter
    worked = _pictures(section("derivations"))
    return replace(chapter, coverage=_pictures(section("sample")), derivations=worked)


def _pictures(charts: list[Chart | None]) -> tuple[Picture, ...]:
    return tuple(chart.picture() for chart in charts if chart)


def _robustness(robust: View, conventional: Fits) -> Robustness:
    cut, name, cut_offs = FIFTH_PERCENTILE, robust.sample.name, []
    for fits in (robust.fits, conventional):
        person = fits.sample.recoded(robust.sample, robust.persons())
        cut_offs.append(cut_off(fits.norms, name, person, cut.z).item())
    n = conventional.sample.score.size
    return Robustness(n, contrast(robust.fits, conventional, cut), cut_offs)
