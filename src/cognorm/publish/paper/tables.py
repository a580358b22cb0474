"""`paper_tables`: every table of a normative paper, from the controls and the study."""

from dataclasses import dataclass

import polars as pl

from cognorm.base.errors import notices
from cognorm.base.output import PathArg, check_output
from cognorm.evidence.subject import Subject
from cognorm.publish.documents.model import EXTENSIONS as DOCUMENTS
from cognorm.publish.documents.model import Block, Document, Heading
from cognorm.publish.documents.table import Table
from cognorm.publish.paper.cut_offs import conversion_table, cut_off_table
from cognorm.publish.paper.regression import coefficient_table, equivalent_tables
from cognorm.publish.paper.sample import band_table

EXTENSIONS = (".xlsx", *DOCUMENTS)


@dataclass(frozen=True, repr=False)
class PaperTables:
    title: str
    sections: list[tuple[str, list[Table]]]

    @property
    def sheets(self) -> list[Table]:
        return [sheet for _, sheets in self.sections for sheet in sheets]

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        """By name, such as "trails_b cut-offs"."""
        return {sheet.name: sheet.frame for sheet in self.sheets}

    def save(self, path: PathArg) -> None:
        """To .xlsx, .docx or .html."""
        self._document().save(check_output(path, EXTENSIONS))

    def _document(self) -> Document:
        blocks: list[Block] = []
        for index, (heading, sheets) in enumerate(self.sections):
            blocks += [Heading(heading, new_page=index > 0), *sheets]
        return Document(self.title, "Tables of norms", blocks, landscape=True)

    def __repr__(self) -> str:
        return f"{self.title}: {', '.join(self.frames)}"


def _sheets(subject: Subject) -> list[Table]:
    sheets = [band_table(subject), cut_off_table(subject), conversion_table(subject)]
    if isinstance(refusal := subject.attempt("linear"), str):
        notices.warning(f'No regression tables for "{subject.name}": {refusal}')
        return sheets
    return [*sheets, coefficient_table(subject), *equivalent_tables(subject)]
