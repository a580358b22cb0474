"""The report: a chapter for each test, after the parts that they share."""

from cognorm.base.parallel import Workers, run_all
from cognorm.evidence.fits import Fits, require_a_fit
from cognorm.evidence.patients import PatientSample
from cognorm.evidence.view import View
from cognorm.model.provenance import Provenance
from cognorm.model.record import NormRecord
from cognorm.pipeline.fitting import describe
from cognorm.publish.documents.model import Block, Document, Gallery, Heading, Paragraph
from cognorm.publish.overview import sample_line
from cognorm.publish.report import overview
from cognorm.publish.report.chapter import Brief, Chapter, write_chapter
from cognorm.publish.report.methods import methods_blocks
from cognorm.publish.tables.comparison import HOW_TO_READ, METHOD_KEY, r2_table

_LIMITS = (
    "The allowed ranges hold for all of a test's groups at once 19 times in 20, so in a "
    "long battery a mark or two can be chance. Passing shows that the norms fit these controls, "
    "not that the controls resemble your patients. The report holds no id and no control's row."
)


def report_document(
    tests: list[Fits],
    conventional: list[Fits] | None,
    patients: PatientSample | None,
    folds: int | None,
    workers: Workers,
) -> Document:
    """`conventional` has the same tests without the study's `robust` condition, if it has one."""
    first = require_a_fit(tests)[0]
    briefs = [
        Brief(fits, conventional[index] if conventional else None, patients, folds, fits is first)
        for index, fits in enumerate(tests)
    ]
    return _assemble(View(first), run_all(write_chapter, briefs, "Reporting", workers))


def _assemble(first: View, chapters: list[Chapter]) -> Document:
    study, controls = first.sample.study, first.sample.cohort
    opening = next(chapter for chapter in chapters if chapter.findings.name == first.sample.name)
    anchors = [f"test-{number}" for number in range(1, len(chapters) + 1)]
    blocks: list[Block] = [
        *overview.summary_blocks(chapters, anchors),
        Heading("How to read this report", anchor="reading"),
        Paragraph(HOW_TO_READ),
        Paragraph(_LIMITS),
        METHOD_KEY,
        Heading("From a score to a z or a percentile", 2),
        Gallery(opening.derivations),
        Heading("The controls", anchor="controls"),
        *overview.sample_blocks(controls, chapters),
        Gallery(opening.coverage),
    ]
    if study.robust:
        blocks += [Heading("Robust and conventional norms", anchor="robust")]
        blocks += overview.robust_blocks(first, chapters)
    blocks += [Heading("Methods", anchor="methods"), *methods_blocks(controls, chapters)]
    blocks.append(r2_table([chapter.findings for chapter in chapters]))
    for chapter, anchor in zip(chapters, anchors, strict=True):
        blocks += [Heading(chapter.findings.label, anchor=anchor, new_page=True), *chapter.blocks]
    fits = {chapter.findings.name: chapter.fitted for chapter in chapters if chapter.fitted}
    fitted = study.replace(tests={name: study.tests[name] for name in fits})
    norms = NormRecord(study=fitted, tests=fits, sources=(Provenance(sample=describe(controls)),))
    return Document(norms.title, sample_line(norms), blocks)
