"""The report, figures and tables of a normative study."""

from collections.abc import Collection

from cognorm.base.errors import FitError
from cognorm.base.output import PathArg, check_output
from cognorm.base.parallel import run_all
from cognorm.data.read import Data
from cognorm.evidence.groups import title
from cognorm.evidence.lookup import At
from cognorm.evidence.patients import read_patient_sample
from cognorm.evidence.subject import Subject, fittable, read_subjects
from cognorm.publish.documents.model import EXTENSIONS
from cognorm.publish.figures.canvas import Chart
from cognorm.publish.figures.catalogue import each_figure
from cognorm.publish.paper.sample import sample_table
from cognorm.publish.paper.tables import PaperTables, _sheets
from cognorm.publish.report.assemble import _document
from cognorm.publish.report.chapter import Brief, write_chapter
from cognorm.study.settings import Study, StudyLike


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
        everyone = study.replace(robust=None)
        conventional = [*read_subjects(controls, everyone, method, tests)]
    if not (first := next((subject for subject in subjects if not subject.refusal), None)):
        raise FitError("\n".join(str(subject.refusal) for subject in subjects))
    briefs = [
        Brief(subject, other, sample, folds, subject is first)
        for subject, other in zip(subjects, conventional, strict=True)
    ]
    _document(
        first, run_all(write_chapter, briefs, "Reporting", "processes" if parallel else "serial")
    ).save(path)


def figures(
    controls: Data,
    study: StudyLike,
    method: str | None = None,
    *,
    tests: Collection[str] | None = None,
    kinds: Collection[str] | None = None,
    at: At | None = None,
) -> dict[str, Chart]:
    """Matplotlib figures by name, such as "trails_b-centiles". Each has a `caption`.

    Under `at`, one value holds a covariate there, and several choose its curves. Kinds that need a
    covariate which the study lacks are left out.
    """
    return dict(each_figure(read_subjects(controls, study, method, tests), kinds, at))


def paper_tables(
    controls: Data,
    study: StudyLike,
    method: str | None = None,
    *,
    tests: Collection[str] | None = None,
    at: At | None = None,
) -> PaperTables:
    """Bands, cut-offs, scale conversions, regression formulas and equivalent scores.

    Cut-offs and conversions follow `method`. `at` chooses the covariates' values in their rows.
    """
    subjects = fittable(read_subjects(controls, study, method, tests))
    for subject in subjects:
        subject.show(at or {})
    study = subjects[0].study
    names = [title(study, subject.name) for subject in subjects]
    sections = zip(names, run_all(_sheets, subjects, "Tabulating", "serial"), strict=True)
    sample = ("Sample", [sample_table(subjects[0].cohort)])
    return PaperTables(study.title or "Untitled norms", [sample, *sections])
