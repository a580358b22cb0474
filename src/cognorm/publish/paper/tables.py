"""`paper_tables`: every table of a normative paper, from the controls and the study."""

from dataclasses import dataclass

import polars as pl

from cognorm.base.errors import notices
from cognorm.base.output import PathArg, check_output, replacing
from cognorm.data.formats import excel
from cognorm.data.formats.excel import Sheet
from cognorm.evidence.subject import Subject
from cognorm.publish.document import EXTENSIONS as DOCUMENTS
from cognorm.publish.document import Block, Document, Heading
from cognorm.publish.paper.cut_offs import conversion_sheet, cut_off_sheet
from cognorm.publish.paper.regression import coefficient_sheet, equivalent_sheets
from cognorm.publish.paper.sample import band_sheet
from cognorm.publish.paper.sheets import printed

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


def _sheets(subject: Subject) -> list[Sheet]:
    sheets = [band_sheet(subject), cut_off_sheet(subject), conversion_sheet(subject)]
    if isinstance(refusal := subject.attempt("linear"), str):
        notices.warning(f'No regression tables for "{subject.name}": {refusal}')
        return sheets
    return [*sheets, coefficient_sheet(subject), *equivalent_sheets(subject)]
