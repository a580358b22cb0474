"""Publish a normative study: its report, figures, tables and calculator.

The verbs import what they need when called, so that worker processes can start before that.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Literal

from cognorm.authoring.figures.kinds import KINDS
from cognorm.base.parallel import processes
from cognorm.files.output import PathArg, check_output

if TYPE_CHECKING:
    from cognorm.api.comparison import SeveralNorms
    from cognorm.api.norms import Norms
    from cognorm.authoring.paper.contents import PaperTables
    from cognorm.cohort.codes.decoding import StatedCodes
    from cognorm.evidence.tables.covariate_grid import At
    from cognorm.files.read import Data
    from cognorm.render.chart import Chart
    from cognorm.study.settings import StudyLike

FIGURE_KINDS = tuple(KINDS)
"""The kinds of figure that `figures` and `write_figures` can draw."""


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
    prevalence: float | None = None,
    at: At | None = None,
    columns: Mapping[str, str] | None = None,
    parallel: bool = False,
    codes: StatedCodes | None = None,
    full: bool = False,
    norms: SeveralNorms = (),
) -> None:
    """Write the report of a study's norms, for reviewers.

    Parameters
    ----------
    controls, study, method
        As for `fit`.
    path : path
        The .html or .docx file to write.
    patients, patients_where, tests, folds, columns, parallel, codes, norms
        As for `compare`. Patients add ROC curves and diagnostic cut-offs.
    prevalence : float, optional
        The share of people tested who have the condition, for predictive values. By default 0.1.
    at : dict of str to list, optional
        The covariates' values in the figures and the cut-offs.
    full : bool
        Whether to check every method, and add the other figures and Kornak's table of R².
        By default, the chosen method is set beside `linear` alone.

    Examples
    --------
    >>> import cognorm
    >>> from cognorm.example import cohort
    >>> controls, study = cohort.synthetic_controls(150), cohort.TRAILS_STUDY
    >>> cognorm.report(controls, study, "report.html", folds=2)
    """
    with processes(parallel, "cognorm.authoring.report.outline") as workers:
        from cognorm.api.comparison import records_or_paths
        from cognorm.authoring.report.chapter import Request
        from cognorm.authoring.report.outline import report_document
        from cognorm.evidence.diagnosis import known_prevalence
        from cognorm.evidence.fits import fits_of, read_fits
        from cognorm.evidence.inputs import read_inputs
        from cognorm.render.saving import DOCUMENT_EXTENSIONS, save_document

        sets = records_or_paths(norms)
        check_output(path, DOCUMENT_EXTENSIONS, [controls, study, patients])
        prevalence = known_prevalence(prevalence, patients is not None or bool(patients_where))
        written, healthy, sample, published = read_inputs(
            controls, study, patients, patients_where, sets, columns, codes
        )
        fits = fits_of(healthy, method, tests)
        conventional = None
        if written.robust:
            conventional = read_fits(controls, written.replace(robust=None), method, tests)
        request = Request(sample, prevalence, folds, at or {}, full, published)
        save_document(report_document(healthy, fits, conventional, request, workers), path)


def figures(
    controls: Data,
    study: StudyLike,
    method: str | None = None,
    *,
    tests: Collection[str] | None = None,
    kinds: Collection[str] | None = None,
    at: At | None = None,
) -> dict[str, Chart]:
    """Draw figures for a journal.

    Parameters
    ----------
    controls, study, method
        As for `fit`.
    tests : collection of str, optional
        Only these tests. By default, all.
    kinds : collection of str, optional
        Only these kinds, such as "centiles". Those that need a covariate which the study lacks
        are left out.
    at : dict of str to list, optional
        Values of covariates. One value holds a covariate there, and several choose its curves.

    Returns
    -------
    dict of str to matplotlib.figure.Figure
        The figures by name. Each has a `caption`.

    Examples
    --------
    >>> import cognorm
    >>> from cognorm.example import cohort
    >>> controls, study = cohort.synthetic_controls(150), cohort.TRAILS_STUDY
    >>> charts = cognorm.figures(controls, study, kinds=["centiles"])
    >>> charts["trails_b-centiles"].savefig("centiles.pdf")
    """
    from cognorm.authoring.figures.export import each_figure
    from cognorm.evidence.fits import read_fits

    return dict(each_figure(read_fits(controls, study, method, tests), kinds, at))


def write_figures(
    controls: Data,
    study: StudyLike,
    folder: PathArg,
    method: str | None = None,
    *,
    tests: Collection[str] | None = None,
    kinds: Collection[str] | None = None,
    at: At | None = None,
    formats: Collection[str] = ("png",),
) -> None:
    """Save figures and their captions in a folder, as `cognorm figures` does.

    Parameters
    ----------
    controls, study, method, tests, kinds, at
        As for `figures`.
    folder : path
        It is made if it is absent. If any figure fails, none is saved.
    formats : collection of str
        Any of "png", "tiff", "svg" and "pdf".

    Examples
    --------
    >>> import cognorm
    >>> from cognorm.example.cohort import synthetic_controls
    >>> study = {"tests": {"ANIMALS": {"better": "higher", "range": [0, 77], "missing": [96]}}}
    >>> controls = synthetic_controls(150)
    >>> cognorm.write_figures(controls, study, "figures", kinds=["percentile-normal"])
    """
    from cognorm.authoring.figures.export import each_figure, save_figures
    from cognorm.evidence.fits import read_fits

    charts = each_figure(read_fits(controls, study, method, tests), kinds, at)
    formats = [formats] if isinstance(formats, str) else formats
    save_figures(charts, folder, formats, [controls, study])


def paper_tables(
    controls: Data,
    study: StudyLike,
    method: str | None = None,
    *,
    tests: Collection[str] | None = None,
    at: At | None = None,
    styles: Collection[str] = (),
    parallel: bool = False,
) -> PaperTables:
    """Tabulate the sample, effects, cut-offs and reliability, with longer tables as a supplement.

    Parameters
    ----------
    controls, study, method, parallel
        As for `fit`.
    tests : collection of str, optional
        Only these tests. By default, all.
    at : dict of str to list, optional
        Exact values of covariates to print. By default, narrow bands that cover the sample.
    styles : collection of str, optional
        Other methods' tables, each with its check on held-out controls: "capitani", "linear",
        "neuronorma" or "mayo".

    Returns
    -------
    PaperTables
        The tables, to save or to read as frames.

    Examples
    --------
    >>> import cognorm
    >>> from cognorm.example import cohort
    >>> controls, study = cohort.synthetic_controls(150), cohort.TRAILS_STUDY
    >>> tables = cognorm.paper_tables(controls, study, at={"age": [60, 70]})
    >>> tables.frames["trails_b cut-offs"]["Age"].to_list()
    [60, 70]
    """
    with processes(parallel, "cognorm.authoring.paper.contents") as workers:
        from cognorm.authoring.paper.contents import tabulate
        from cognorm.cohort.controls.reading import read_controls
        from cognorm.evidence.fits import fits_of
        from cognorm.study.settings import Study

        healthy = read_controls(controls, Study.load(study))
        return tabulate(healthy, fits_of(healthy, method, tests), at or {}, styles, workers)


def write_calculator(
    norms: Norms | Literal["library"],
    path: PathArg,
    *,
    add: Collection[Norms | PathArg] = (),
    language: PathArg = "en",
) -> None:
    """Write one self-contained file that scores a patient against `norms`.

    The file works offline, and holds no participant's data.

    Parameters
    ----------
    norms : Norms or "library"
        Fitted, adapted or published norms, as `cognorm.fit` and `cognorm.load` return them.
        "library" gives one web page with all the built-in norms, to choose from for each test.
    path : str or path-like
        The file to write: `.html` for a web page, or `.xlsx` for a workbook of live formulas.
        An existing file is replaced.
    add : collection of Norms, paths or names, optional
        More norms for a web page to offer beside these. "library" stands for all the built-in ones.
    language : str or path-like, optional
        "en", one of the model-translated "de", "es", "it" and "nl", or a language file of your own.

    Raises
    ------
    OutputError
        If `path` has another extension, the norms are too large for a workbook, or the language
        is unknown or its file is faulty.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cognorm
    >>> from cognorm import write_calculator
    >>> write_calculator(cognorm.load("tombaugh-tmt"), "calculator.html")
    >>> Path("calculator.html").exists()
    True
    """
    from cognorm.api.norms import Norms
    from cognorm.api.verbs import load
    from cognorm.assessment import calculator

    def record(given: Norms | PathArg) -> calculator.NormsOrLibrary:
        if given == calculator.LIBRARY:
            return calculator.LIBRARY
        return (given if isinstance(given, Norms) else load(given))._record

    added = [add] if isinstance(add, str | PathLike | Norms) else add
    if isinstance(norms, Norms):
        norms._output(path, calculator.EXTENSIONS)
    calculator.write_calculator(record(norms), path, [*map(record, added)], language)
