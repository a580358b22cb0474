"""`paper_tables`: every table of a normative paper, from the controls and the study."""

from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from cognorm.data.formats import excel
from cognorm.data.formats.excel import Sheet
from cognorm.data.read import Data
from cognorm.errors import notices
from cognorm.evidence.groups import title
from cognorm.evidence.subject import Subject, fittable, read_subjects
from cognorm.evidence.workers import each_test
from cognorm.output import PathArg, check_output, replacing
from cognorm.publish.document import EXTENSIONS as DOCUMENTS
from cognorm.publish.document import Block, Document, Heading
from cognorm.publish.lookup import At
from cognorm.publish.paper.cut_offs import conversion_sheet, cut_off_sheet
from cognorm.publish.paper.regression import coefficient_sheet, equivalent_sheets
from cognorm.publish.paper.sample import band_sheet, sample_sheet
from cognorm.publish.paper.sheets import printed
from cognorm.study import StudyLike

EXTENSIONS = (".xlsx", *DOCUMENTS)


@dataclass(frozen=True, repr=False)
class PaperTables:
    title: str
    sections: list[tuple[str, list[Sheet]]]

    @property
    def sheets(self) -> list[Sheet]:
        return [sheet for _, sheets in self.sections for sheet in sheets]

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        """By name, such as "trails_b cut-offs"."""
        return {sheet.name: sheet.frame for sheet in self.sheets}

    def save(self, path: PathArg) -> None:
        """To .xlsx, .docx or .html."""
        if check_output(path, EXTENSIONS).suffix.lower() == ".xlsx":
            with replacing(path) as draft:
                excel.write(self.sheets, draft)
        else:
            self._document().save(path)

    def _document(self) -> Document:
        blocks: list[Block] = []
        for index, (heading, sheets) in enumerate(self.sections):
            blocks += [Heading(heading, new_page=index > 0), *map(printed, sheets)]
        return Document(self.title, "Tables of norms", blocks, landscape=True)

    def __repr__(self) -> str:
        return f"{self.title}: {', '.join(self.frames)}"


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
    sections = zip(names, each_test(_sheets, subjects, "Tabulating"), strict=True)
    sample = ("Sample", [sample_sheet(subjects[0].cohort)])
    return PaperTables(study.title or "Untitled norms", [sample, *sections])


def _sheets(subject: Subject) -> list[Sheet]:
    sheets = [band_sheet(subject), cut_off_sheet(subject), conversion_sheet(subject)]
    if isinstance(refusal := subject.attempt("linear"), str):
        notices.warning(f'No regression tables for "{subject.name}": {refusal}')
        return sheets
    return [*sheets, coefficient_sheet(subject), *equivalent_sheets(subject)]
