"""Every table of a normative paper."""

from dataclasses import dataclass

import polars as pl

from cognorm.base.errors import notify
from cognorm.base.message import Message
from cognorm.base.output import PathArg, check_output
from cognorm.base.parallel import run_all
from cognorm.evidence.fits import Fits, fittable
from cognorm.evidence.groups import title
from cognorm.evidence.lookup import At
from cognorm.evidence.view import View
from cognorm.publish.documents.model import EXTENSIONS as DOCUMENTS
from cognorm.publish.documents.model import Block, Document, Heading
from cognorm.publish.documents.table import Table
from cognorm.publish.paper.cut_offs import conversion_table, cut_off_table
from cognorm.publish.paper.regression import coefficient_table, equivalent_tables
from cognorm.publish.paper.sample import band_table, sample_table

EXTENSIONS = (".xlsx", *DOCUMENTS)


@dataclass(frozen=True, repr=False)
class PaperTables:
    """The tables of a normative paper, as `paper_tables` returns them.

    Parameters
    ----------
    title : str
        The study's title.
    sections : list of (str, list of Table)
        A heading and its tables: the sample first, then each test.

    Attributes
    ----------
    frames : dict of str to polars.DataFrame
        Each table's numbers, by name.

    Examples
    --------
    >>> import cognorm
    >>> from cognorm.example.cohort import synthetic_controls
    >>> controls = synthetic_controls(150).rename({"NACCAGE": "age", "TRAILB": "trails_b"})
    >>> trails_b = {"better": "lower", "range": [10, 300], "missing": [995, 996, 997, 998]}
    >>> study = {"covariates": {"age": {}}, "tests": {"trails_b": trails_b}}
    >>> tables = cognorm.paper_tables(controls, study, "linear")
    >>> tables.frames["trails_b regression"]["Term"].to_list()
    ['Intercept', 'age']
    >>> tables.save("tables.docx")
    """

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


def tabulate(tests: list[Fits], at: At) -> PaperTables:
    views = [View.of(fits, at) for fits in fittable(tests)]
    study, cohort = views[0].sample.study, views[0].sample.cohort
    headings = [title(study, view.sample.name) for view in views]
    sections = zip(headings, run_all(_tables_of, views, "Tabulating", "serial"), strict=True)
    whole_sample = ("Sample", [sample_table(cohort)])
    return PaperTables(study.title or "Untitled norms", [whole_sample, *sections])


def _tables_of(view: View) -> list[Table]:
    sheets = [band_table(view.sample), cut_off_table(view), conversion_table(view)]
    if isinstance(refusal := view.fits.attempt("linear"), Message):
        notify("no_regression_tables", test=view.sample.name, reason=refusal)
        return sheets
    return [*sheets, coefficient_table(view), *equivalent_tables(view)]
