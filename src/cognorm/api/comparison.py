"""`compare`: the methods side by side, cross-validated by person."""

from collections.abc import Collection
from functools import partial

from cognorm.base.errors import FitError
from cognorm.base.output import PathArg
from cognorm.base.parallel import run_all
from cognorm.data.read import Data
from cognorm.evidence.calibration import cut_named
from cognorm.evidence.comparison import ComparisonResults
from cognorm.evidence.findings import examine, known_methods
from cognorm.evidence.patients import read_patient_sample
from cognorm.evidence.subject import read_subjects
from cognorm.evidence.verdict import verdict
from cognorm.publish.documents.terminal import WIDTH
from cognorm.publish.tables.comparison import comparison_document, save_comparison
from cognorm.study.settings import Study, StudyLike


def compare(
    controls: Data,
    study: StudyLike,
    patients: Data | None = None,
    *,
    patients_where: str | None = None,
    tests: Collection[str] | None = None,
    methods: Collection[str] | None = None,
    cut: str = "p5",
    folds: int | None = None,
    parallel: bool = False,
) -> "Comparison":
    """Score each control by norms fitted without them, under every method.

    `patients` adds sensitivity, specificity and AUC. `patients_where` is an SQL condition that
    picks their rows; alone, it picks them from the controls' table. `cut` is the cut-off that
    groups and patients are judged at: "p2", "p5", "p16" or "z-1.5". `parallel` uses worker
    processes, so a script must then make the call under `if __name__ == "__main__":`.
    """
    work = partial(examine, methods=known_methods(methods), cut=cut_named(cut), folds=folds)
    written = Study.load(study)
    subjects = read_subjects(controls, written, tests=tests)
    study = subjects[0].study
    sample = read_patient_sample(controls, patients, patients_where, study, written.keep)
    found = run_all(
        partial(work, patients=sample), subjects, "Comparing", "processes" if parallel else "serial"
    )
    if not any(findings.held for findings in found):
        raise FitError("\n".join(f'"{findings.name}": {verdict(findings)}' for findings in found))
    return Comparison(study, {findings.name: findings for findings in found})


class Comparison(ComparisonResults):
    """Print it to read it. Its tables are polars frames, in which shares run from 0 to 1."""

    def save(self, path: PathArg) -> None:
        """As printed, to .html or .docx; every table to .xlsx; or `rates` to .csv."""
        save_comparison(self, path)

    def __repr__(self) -> str:
        return comparison_document(self).as_text(WIDTH)

    def _repr_html_(self) -> str:
        return comparison_document(self).as_html()
