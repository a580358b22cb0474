"""One test's part of the report. It needs nothing of the other tests, so it can run apart."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from cognorm.evidence.calibration import USUAL_CUT
from cognorm.evidence.findings import Findings, examine
from cognorm.evidence.lookup import cut_off
from cognorm.evidence.patients import PatientSample
from cognorm.evidence.robust import Contrast, contrast
from cognorm.evidence.subject import Subject
from cognorm.evidence.verdict import verdict
from cognorm.model.fitted import FittedTest
from cognorm.publish.documents.model import Block, Bullets, Gallery, Heading, Paragraph, Picture
from cognorm.publish.figures import checks, curves
from cognorm.publish.figures.canvas import Chart
from cognorm.publish.figures.catalogue import CURVES, DERIVATIONS
from cognorm.publish.figures.controls import coverage
from cognorm.publish.paper.cut_offs import cut_off_table
from cognorm.publish.report.cautions import Caution, cautions
from cognorm.publish.tables.comparison import comparison_blocks


class Brief(NamedTuple):
    """What to write a chapter from. The `first` test also supplies the study's own figures."""

    subject: Subject
    conventional: Subject | None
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
    subject = brief.subject
    findings = examine(subject, folds=brief.folds, patients=brief.patients)
    found = cautions(subject, findings)
    blocks: list[Block] = [Paragraph(verdict(findings), "Verdict.", boxed=True)]
    if found:
        blocks += [Heading("Warnings", 2), Bullets([caution.text for caution in found])]
    if comparison := comparison_blocks(findings):
        comparison.insert(0, Heading("Methods compared", 2))
    if subject.refusal:
        return Chapter(findings, None, found, blocks + comparison)

    charts = [draw(subject) for draw in CURVES.values()]
    if not subject.numeric:
        charts.append(DERIVATIONS["percentile-normal"](subject))
    charts += [
        checks.worm(subject, findings),
        checks.flag_rates(findings, checks.own_and_linear(findings)),
    ]
    robustness = None
    if brief.conventional and not brief.conventional.refusal:
        robustness = _robustness(subject, brief.conventional)
        charts.append(curves.robust_beside_conventional(subject, brief.conventional))
    cut_offs = cut_off_table(subject)
    blocks += [Gallery(_pictures(charts)), *comparison, Heading("Cut-offs", 2), cut_offs]
    chapter = Chapter(findings, subject.fitted, found, blocks, robustness)
    if not brief.first:
        return chapter
    derivations = _pictures([draw(subject) for draw in DERIVATIONS.values()])
    return replace(chapter, coverage=_pictures([coverage(subject)]), derivations=derivations)


def _pictures(charts: list[Chart | None]) -> tuple[Picture, ...]:
    return tuple(chart.picture() for chart in charts if chart)


def _robustness(robust: Subject, conventional: Subject) -> Robustness:
    person = robust.persons()
    cut_offs = [
        cut_off(own.norms, own.name, own.same_as(robust, person), USUAL_CUT.z).item()
        for own in (robust, conventional)
    ]
    return Robustness(conventional.score.size, contrast(robust, conventional, USUAL_CUT), cut_offs)
