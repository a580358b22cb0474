"""List the tables of a normative paper, and put them together.

A table that users must ask for goes in `styles.STYLES`. Give each table a `name` of its own.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from cognorm.authoring.paper import battery_tables, cut_offs
from cognorm.authoring.paper.demographics import raw_score_tables, sample_tables, titled
from cognorm.authoring.paper.equations import formula_tables, regression_tables
from cognorm.authoring.paper.equivalent_tables import capitani_tables
from cognorm.authoring.paper.styles import STYLES
from cognorm.authoring.parts import Made, Part, parts_of_test, sections
from cognorm.authoring.references import reference_blocks
from cognorm.authoring.tables import change_tables
from cognorm.authoring.tables.effects_table import effects_tables
from cognorm.authoring.tables.reliability_tables import correlation_tables, reliability_tables
from cognorm.base.errors import CognormError, FitError, notify, suggestion
from cognorm.base.parallel import Workers, run_all
from cognorm.cohort.controls.reading import Controls
from cognorm.evidence.fits import Fits, fittable
from cognorm.evidence.tables.covariate_grid import At, check_covariates
from cognorm.evidence.view import StudyView, View
from cognorm.files.output import PathArg, check_output
from cognorm.render.document import Block, Document, Heading, numbered
from cognorm.render.saving import DOCUMENT_EXTENSIONS, save_document
from cognorm.render.table import Table

PARTS = (
    Part("battery", "main", sample_tables, "Sample"),
    Part("test", "main", effects_tables),
    Part("test", "main", capitani_tables),
    Part("test", "main", regression_tables),
    Part("test", "main", cut_offs.cut_off_tables),
    Part("battery", "main", reliability_tables, "Reliability"),
    Part("battery", "main", battery_tables.base_rate_tables, "The battery"),
    Part("battery", "main", change_tables.battery_tables, "Change between visits"),
    Part("test", "supplement", raw_score_tables),
    Part("test", "supplement", change_tables.reliable_change_tables),
    Part("test", "supplement", cut_offs.other_cut_off_tables),
    Part("test", "supplement", cut_offs.scaled_score_tables),
    Part("test", "supplement", formula_tables),
)
"""In the order of printing. Each part is a list of tables. Any styles come next."""
LAST_PARTS = (
    Part("battery", "supplement", correlation_tables, "The battery"),
    Part("battery", "supplement", battery_tables.composite_tables, "The battery"),
    Part("battery", "supplement", battery_tables.difference_tables, "The battery"),
)


@dataclass(frozen=True, repr=False)
class PaperTables:
    """The tables of a normative paper, as `paper_tables` returns them.

    Parameters
    ----------
    title : str
        The study's title.
    sections : list of (str, list of Table)
        A heading and its tables: the sample first, then each test, then the battery, and last
        the supplement.
    main_sections : int
        How many of the sections come before the supplement.
    opening : Document
        What is printed first: the title, the sample, and any population and reference.

    Attributes
    ----------
    frames : dict of str to polars.DataFrame
        Each table's numbers, by name. A table by band has a row for each band's middle.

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
    main_sections: int
    opening: Document
    extensions = (".xlsx", *DOCUMENT_EXTENSIONS)
    """The formats that `save` writes."""

    @property
    def sheets(self) -> list[Table]:
        return [sheet for _, sheets in self.sections for sheet in sheets]

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        """Each table's numbers, by a name such as "trails_b cut-offs"."""
        return {sheet.name: sheet.frame for sheet in self.sheets}

    def save(self, path: PathArg) -> None:
        """Write the tables to a .xlsx, .docx or .html file."""
        main: list[Block] = []
        supplement: list[Block] = []
        for index, (heading, sheets) in enumerate(self.sections):
            turns = index == self.main_sections  # the supplement's tables are wide
            part = main if index < self.main_sections else supplement
            part += [Heading(heading, turns_page=turns), *sheets]
        blocks = [*self.opening.blocks, *numbered(main), *numbered(supplement, "S")]
        document = replace(self.opening, blocks=blocks + reference_blocks(blocks))
        save_document(document, check_output(path, self.extensions))

    def __repr__(self) -> str:
        return f"{self.title}: {', '.join(self.frames)}"


def tabulate(
    controls: Controls, tests: list[Fits], at: At, styles: Collection[str], workers: Workers
) -> PaperTables:
    """Make the paper's sections. The tables of any `styles` end each test's supplement."""
    styles = [style.lower() for style in ([styles] if isinstance(styles, str) else styles)]
    if unknown := [style for style in styles if style not in STYLES]:
        raise CognormError("no_such_style", name=unknown[0], hint=suggestion(unknown[0], STYLES))
    check_covariates(at, controls.study.covariates)
    styled = [Part("test", "supplement", _Style(name)) for name in dict.fromkeys(styles)]
    parts = [*PARTS, *styled, *LAST_PARTS]
    done = run_all(partial(_tabulate_test, at=at, parts=parts), tests, "Tabulating", workers)
    fitted = fittable([view.fits for view, _ in done])
    done = [(view, own) for view, own in done if view.fits in fitted]
    study, made = StudyView(controls, [view for view, _ in done]), [own for _, own in done]
    main, supplement = (sections(parts, study, made, is_later) for is_later in (False, True))
    found = [
        (prefix + section.heading, [block for block in section.blocks if isinstance(block, Table)])
        for prefix, each in (("", main), ("Supplement: ", supplement))
        for section in each
    ]
    return PaperTables(study.norms.title, found, len(main), titled(study))


def _tabulate_test(fits: Fits, at: At, parts: list[Part]) -> tuple[View, Made]:
    """Do all the work on one test. The view keeps its fits, for the battery's tables."""
    if not fits.with_change:
        return View(fits), {}
    view = View.of(fits, at)
    return view, parts_of_test(parts, view)


@dataclass(frozen=True)
class _Style:
    """Makes a test's tables in one style. Unlike a closure, it can go to a worker and back."""

    name: str

    def __call__(self, view: View) -> Sequence[Table]:
        try:
            return STYLES[self.name](view)
        except FitError as error:
            test, reason = view.sample.name, error.messages[0]
            notify("no_style_tables", style=self.name, test=test, reason=reason)
            return []
