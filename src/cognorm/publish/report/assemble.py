"""`report`: from controls and a study to the finished file."""

from collections.abc import Collection

from cognorm.data.read import Data
from cognorm.errors import FitError
from cognorm.evidence.patients import read_patient_sample
from cognorm.evidence.subject import Subject, read_subjects
from cognorm.evidence.workers import each_test
from cognorm.fitting import describe
from cognorm.norms.norms import Norms
from cognorm.norms.summary import sample_line
from cognorm.output import PathArg, check_output
from cognorm.publish.comparison import HOW_TO_READ, METHOD_KEY, r2_table
from cognorm.publish.document import EXTENSIONS, Block, Document, Gallery, Heading, Paragraph
from cognorm.publish.report import overview
from cognorm.publish.report.chapter import Brief, Chapter, write_chapter
from cognorm.publish.report.methods import methods_blocks
from cognorm.study import Study, StudyLike

_LIMITS = (
    "The allowed ranges hold for all of a test's groups at once 19 times in 20, so in a "
    "long battery a mark or two can be chance. Passing shows that the norms fit these controls, "
    "not that the controls resemble your patients. The report holds no id and no control's row."
)


def report(
    controls: Data,
    study: StudyLike,
    path: PathArg,
    method: str | None = None,
    *,
    patients: Data | None = None,
    patients_where: str | None = None,
    tests: Collection[str] | None = None,
    folds: int | None = None,
    parallel: bool = False,
) -> None:
    """Write the report of a study's norms, as one .html or .docx file.

    `method` overrides the study's choice. The other arguments are as in `compare`.
    """
    check_output(path, EXTENSIONS, [controls, study, patients])
    study = Study.load(study)
    subjects = read_subjects(controls, study, method, tests)
    sample = read_patient_sample(controls, patients, patients_where, subjects[0].study, study.keep)
    conventional: list[Subject | None] = [None] * len(subjects)
    if study.robust:
        everyone = study.model_copy(update={"robust": None})
        conventional = [*read_subjects(controls, everyone, method, tests)]
    if not (first := next((subject for subject in subjects if not subject.refusal), None)):
        raise FitError("\n".join(str(subject.refusal) for subject in subjects))
    briefs = [
        Brief(subject, other, sample, folds, subject is first)
        for subject, other in zip(subjects, conventional, strict=True)
    ]
    _document(first, each_test(write_chapter, briefs, "Reporting", parallel)).save(path)


def _document(first: Subject, chapters: list[Chapter]) -> Document:
    study, controls = first.study, first.cohort
    opening = next(chapter for chapter in chapters if chapter.findings.name == first.name)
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
    fitted = study.model_copy(update={"tests": {name: study.tests[name] for name in fits}})
    norms = Norms(study=fitted, tests=fits, sample=describe(controls))
    return Document(norms.title, sample_line(norms), blocks)
