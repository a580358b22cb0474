"""`Norms`, the object that scores people. Its methods import their work when they are called."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from cognorm.base.errors import CognormError, DataError, suggestion
from cognorm.files.formats import TABLE_EXTENSIONS
from cognorm.files.output import PathArg, check_output, replacing
from cognorm.model.cuts import CutLike
from cognorm.model.file import checksum_of, to_bytes
from cognorm.model.record import NormRecord

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from matplotlib.figure import Figure

    from cognorm.api.results import PatientReport, ScoredFile
    from cognorm.files.read import Data
    from cognorm.model.battery import Battery
    from cognorm.model.fitted import FittedTest
    from cognorm.model.provenance import Citation, Parent, Provenance, SampleSummary
    from cognorm.pipeline.loading import Criteria
    from cognorm.study.settings import Study

    PathOrPolars = PathArg | pl.DataFrame | pl.LazyFrame

ColumnNames = Mapping[str, str] | None
Codes = Mapping[str, Mapping[Any, Any] | str] | None
Pairs = Collection[Sequence[str]]
ValuesAt = Mapping[str, Collection[object]] | None


@dataclass(frozen=True, repr=False)
class Norms:
    """Fitted, published or adapted norms, as `fit` and `load` return them.

    They cannot be changed, and are safe to send to other processes. Print them for a summary.

    Attributes
    ----------
    title : str
        The study's title.
    study : Study
        The settings, with the levels and bands that the fit filled in.
    tests : mapping
        For each test, its fit: `method`, `n`, `details`, and the `support` that it covers.
    sample : object or None
        For fitted norms, a summary of the controls, such as their number `n`.
    citation : object or None
        The paper's `reference` and `population`; for typed norms, how far they were `verified`.
    battery : object or None
        How the tests correlate, if that is known.
    parents : tuple
        For adapted norms, those that they came from, the oldest first.
    sources : tuple
        The `sample`, `citation` and `parents` of each set that combined norms draw on.
    shared_names : dict of str to str
        For each test, the name by which `combine` knows it, such as `trails_b` for `TRAILB`.

    Examples
    --------
    >>> import cognorm
    >>> norms = cognorm.load("tombaugh-tmt")
    >>> list(norms.tests)
    ['trails_a', 'trails_b']
    """

    _record: NormRecord
    _file: Path | None = field(default=None, compare=False)
    """The file or built-in name that they were loaded from."""
    _checksum: str | None = field(default=None, compare=False)
    """That file's own. Saving in a newer format would give another."""

    @property
    def title(self) -> str:
        return self._record.title

    @property
    def study(self) -> Study:
        return self._record.study

    @property
    def tests(self) -> Mapping[str, FittedTest]:
        return self._record.tests

    @property
    def sample(self) -> SampleSummary | None:
        return self._record.sample

    @property
    def citation(self) -> Citation | None:
        return self._record.citation

    @property
    def battery(self) -> Battery | None:
        return self._record.battery

    @property
    def parents(self) -> tuple[Parent, ...]:
        return self._record.parents

    @property
    def sources(self) -> tuple[Provenance, ...]:
        return self._record.sources

    @property
    def shared_names(self) -> dict[str, str]:
        from cognorm.library.catalogue import shared_name

        return {test: shared_name(test) for test in self.tests}

    @overload
    def score(
        self,
        patients: PathOrPolars,
        extras: Collection[str] = (),
        columns: ColumnNames = None,
        codes: Codes = None,
    ) -> pl.DataFrame: ...
    @overload
    def score(
        self,
        patients: pd.DataFrame,
        extras: Collection[str] = (),
        columns: ColumnNames = None,
        codes: Codes = None,
    ) -> pd.DataFrame: ...
    def score(
        self,
        patients: Data,
        extras: Collection[str] = (),
        columns: ColumnNames = None,
        codes: Codes = None,
    ) -> pl.DataFrame | pd.DataFrame:
        """Add each test's z, percentile, 95% limits and status to a table.

        Published norms give what their paper gives, which may be a band of percentiles, an
        equivalent score or a cut-off, and no z. `norms.tests[name].gives` lists those.

        Parameters
        ----------
        patients : path, Source, pandas frame or polars frame
            A row for each visit, with the covariates and raw scores. Absent tests are skipped.
        extras : collection of str
            More columns: any of "expected", "t", "scaled", "standard", "percentile_limits",
            "true_score", "label", "flags" and "profile"; or "all".
        columns : mapping, optional
            Other column names for covariates and tests, as in ``{"age": "Alter"}``. An empty one
            leaves a test unread, and "date_format" says how dates are written.
        codes : mapping, optional
            What a covariate's codes mean, as in ``{"sex": {0: "female", 1: "male"}}``. A code may
            also mean "missing", or a number of years of education. ``{"education": "years"}``
            confirms that low numbers are years.

        Returns
        -------
        pandas or polars frame
            Every row, with columns such as `trails_b_z`. A negative z always means worse. A pandas
            frame comes back as pandas, and anything else as polars.

        Examples
        --------
        >>> import cognorm, polars as pl
        >>> men = pl.DataFrame({"age": 40, "education": 13, "sex": "male", "ANIMALS": [18, 96]})
        >>> scored = cognorm.load("uds3").score(men)
        >>> scored["ANIMALS_z"].round(2).to_list(), scored["ANIMALS_status"][0]
        ([-1.15, None], 'ok')
        """
        return self._with_results("score", patients, columns, codes, extras=extras)

    @overload
    def profile(
        self,
        patients: PathOrPolars,
        cut: CutLike = -1.5,
        pairs: Pairs = (),
        columns: ColumnNames = None,
        criteria: Criteria = (),
        codes: Codes = None,
    ) -> pl.DataFrame: ...
    @overload
    def profile(
        self,
        patients: pd.DataFrame,
        cut: CutLike = -1.5,
        pairs: Pairs = (),
        columns: ColumnNames = None,
        criteria: Criteria = (),
        codes: Codes = None,
    ) -> pd.DataFrame: ...
    def profile(
        self,
        patients: Data,
        cut: CutLike = -1.5,
        pairs: Pairs = (),
        columns: ColumnNames = None,
        criteria: Criteria = (),
        codes: Codes = None,
    ) -> pl.DataFrame | pd.DataFrame:
        """Score a table, and read each person's battery as a whole.

        Parameters
        ----------
        patients : path, Source, pandas frame or polars frame
            As for `score`.
        cut : float or str
            Where a score counts as low: a z such as -1.5, or a percentile such as "p5".
        pairs : collection of pairs of str
            Pairs of tests whose difference is to be tested.
        criteria : collection of str or path
            Classification rules: built-in names such as "jak-bondi", or .toml files.
        columns, codes : mapping, optional
            As for `score`.

        Returns
        -------
        pandas or polars frame
            The columns of `score`, then composites, the number of low scores with its base rate,
            a test of the whole profile, and each rule's outcome. What is unknown is blank.

        Examples
        --------
        >>> import cognorm, polars as pl
        >>> patient = pl.DataFrame({"age": 72, "education": 12, "trails_a": 40, "trails_b": 250})
        >>> cognorm.load("tombaugh-tmt").profile(patient, cut="p5")["low_scores"][0]
        1
        """
        return self._with_results(
            "profile", patients, columns, codes, cut=cut, pairs=pairs, criteria=criteria
        )

    @overload
    def change(
        self,
        visits: PathOrPolars,
        index: str | None = None,
        columns: ColumnNames = None,
        codes: Codes = None,
    ) -> pl.DataFrame: ...
    @overload
    def change(
        self,
        visits: pd.DataFrame,
        index: str | None = None,
        columns: ColumnNames = None,
        codes: Codes = None,
    ) -> pd.DataFrame: ...
    def change(
        self,
        visits: Data,
        index: str | None = None,
        columns: ColumnNames = None,
        codes: Codes = None,
    ) -> pl.DataFrame | pd.DataFrame:
        """Compare each later visit with that person's first.

        Parameters
        ----------
        visits : path, Source, pandas frame or polars frame
            A row for each visit, with the study's id.
        index : {"regression", "chelune", "jacobson-truax"}, optional
            A classic reliable change index, in place of the fitted model of change.
        columns : mapping, optional
            As for `score`. It may also name the "id", "visit" and "date" columns.
        codes : mapping, optional
            As for `score`.

        Returns
        -------
        pandas or polars frame
            Every row, with each test's change z, percentile and status. Negative is decline.
            Fitted norms add each test's retest z, and the change of each domain and of the whole
            battery, with the number of declines and its base rate.

        Examples
        --------
        >>> import cognorm
        >>> from cognorm.example import cohort
        >>> visits = cohort.synthetic_visits(200)
        >>> study = {"id": "ID", "tests": {"ANIMALS": {"better": "higher", "range": [0, 77]}}}
        >>> changed = cognorm.fit(visits, study).change(visits)
        >>> changed["ANIMALS_change_status"][0], changed["ANIMALS_change_z"].count()
        ('first_visit', 200)
        """
        return self._with_results("change", visits, columns, codes, index=index)

    def _with_results(
        self, verb: str, data: Data, columns: ColumnNames, codes: Codes, **options: Any
    ) -> pl.DataFrame | pd.DataFrame:
        from cognorm.pipeline.request import Request

        request = Request(verb, self._record, columns, codes, **options)
        patients = request.read(data)
        return patients.with_results(request.results(patients))

    def score_file(
        self,
        source: Data,
        output: PathArg | None,
        verb: str = "score",
        *,
        extras: Collection[str] = (),
        cut: CutLike | None = None,
        pairs: Pairs = (),
        criteria: Criteria = (),
        index: str | None = None,
        columns: ColumnNames = None,
        codes: Codes = None,
    ) -> ScoredFile:
        """Write a file again with its results, as the commands `score`, `profile` and `change` do.

        A long file is scored a chunk at a time where its format allows. The output is stamped
        with the norms' name and checksum, and a workbook gets a summary sheet.

        Parameters
        ----------
        source : path or Source
            The people to score.
        output : path or None
            A .csv, .tsv, .xlsx, .sav, .dta or .parquet file. With None, CSV is printed.
        verb : {"score", "profile", "change"}
            The method whose columns to add.
        extras, columns, codes
            As for `score`.
        cut, pairs, criteria
            As for `profile`.
        index : str, optional
            As for `change`.

        Returns
        -------
        ScoredFile
            The stamp, how many rows got a result on each test, and why the others got none.

        Examples
        --------
        >>> import cognorm, polars as pl
        >>> people = pl.DataFrame({"age": 72, "education": 12, "trails_b": [140, None]})
        >>> people.write_csv("patients.csv")
        >>> scored = cognorm.load("tombaugh-tmt").score_file("patients.csv", "scored.xlsx")
        >>> scored.rows, scored.outcomes[0].scored
        (2, 1)
        """
        from cognorm.api.results import ScoredFile
        from cognorm.files.table import Stamp
        from cognorm.pipeline.file_to_file import score_file
        from cognorm.pipeline.request import Request

        request = Request(verb, self._record, columns, codes, extras, cut, pairs, criteria, index)
        path = output if output is None else self._output(output, TABLE_EXTENSIONS, source)
        name = f"{self._file.name} ({self.title})" if self._file else self.title
        stamp = Stamp(name, self._checksum or checksum_of(self._record))
        return ScoredFile._of(path, stamp, score_file(request, source, path, stamp))

    def patient(
        self,
        /,
        *visits: Mapping[str, object],
        cut: CutLike = -1.5,
        pairs: Pairs = (),
        criteria: Criteria = (),
        in_language: PathArg = "en",
        **values: object,
    ) -> PatientReport:
        """Read one patient's scores, from one visit or several, as `cognorm patient` does.

        Parameters
        ----------
        *visits : mapping
            For several visits, the values of each in turn. A later one gives its scores, and the
            `years` since the first.
        cut, pairs, criteria
            As for `profile`.
        in_language : str or path
            "en", one of the model-translated "de", "es", "it" and "nl", or a language file.
        **values : number, str or date
            The covariates and raw scores, by name. With `visits`, they belong to the first.

        Returns
        -------
        PatientReport
            Each test's result and the findings. Print it, or save it as a report.

        Examples
        --------
        >>> import cognorm
        >>> patient = cognorm.load("uds3").patient(age=40, education=13, sex="male", animals=18)
        >>> round(patient.results["ANIMALS"].z, 2)
        -1.15
        """
        from cognorm.api.results import PatientReport

        first, *later = visits or [{}]
        typed = [{**first, **values}, *later]
        try:
            return PatientReport(self._record, self._file, typed, cut, pairs, criteria, in_language)
        except DataError as error:
            word = error.messages[0].facts.get("word", "")
            if error.kind != "typed_unknown_name" or word not in values:
                raise
            # A misspelt option arrives among the values.
            known = [*self.study.measures, "cut", "pairs", "criteria", "in_language"]
            raise DataError(error.kind, word=word, suggestion=suggestion(word, known)) from None

    def find_columns(self, data: Data) -> dict[str, str | None]:
        """Say which column of a table each name would be read from, without scoring it.

        Parameters
        ----------
        data : path, Source, pandas frame or polars frame
            As for `score`.

        Returns
        -------
        dict
            The column, or None, for "id", "visit", "date" and each covariate, test and part.

        Examples
        --------
        >>> import cognorm, polars as pl
        >>> found = cognorm.load("tombaugh-tmt").find_columns(pl.DataFrame({"AGE": [72]}))
        >>> found["age"], found["trails_b"]
        ('AGE', None)
        """
        from cognorm.pipeline.patients import columns_found

        return columns_found(data, self._record)

    def find_codes(self, data: Data, columns: ColumnNames = None) -> dict[str, list[str]]:
        """List the codes in a table's covariates, whose meaning `codes` can state.

        Parameters
        ----------
        data, columns
            As for `score`.

        Returns
        -------
        dict of str to list of str
            For each covariate that is or may be in numeric codes, those that the table has.

        Examples
        --------
        >>> import cognorm, polars as pl
        >>> cognorm.load("uds3").find_codes(pl.DataFrame({"sex": [0, 1]}))
        {'sex': ['0', '1']}
        """
        from cognorm.pipeline.patients import codes_found

        return codes_found(data, self._record, columns)

    def trajectory(
        self,
        visits: Data,
        person: str | None = None,
        columns: ColumnNames = None,
        codes: Codes = None,
        *,
        index: str | None = None,
        output: PathArg | None = None,
    ) -> Figure:
        """Draw one person's z over their visits, with significant changes marked.

        Parameters
        ----------
        visits : path, Source, pandas frame or polars frame
            As for `change`.
        person : str, optional
            The person's id. It is needed if the table holds several people.
        columns, codes, index
            As for `change`.
        output : path, optional
            A .png, .svg or .pdf file to save the figure in.

        Returns
        -------
        matplotlib.figure.Figure
            A panel for each test, and for the overall change. The figure does not show the id.

        Examples
        --------
        >>> import cognorm
        >>> from cognorm.example import cohort
        >>> visits = cohort.synthetic_visits(200)
        >>> study = {"id": "ID", "tests": {"ANIMALS": {"better": "higher", "range": [0, 77]}}}
        >>> figure = cognorm.fit(visits, study).trajectory(visits, person="synthetic-C0007")
        >>> figure.savefig("person.png", dpi=72)
        """
        from cognorm.assessment.trajectory import trajectory
        from cognorm.pipeline.patients import Patients

        path = output and self._output(output, [".png", ".svg", ".pdf"], visits)
        people = Patients.read(visits, self._record, columns, codes, True, person=person)
        figure = trajectory(self._record, people, index)
        if path:
            with replacing(path) as draft:
                figure.savefig(draft)
        return figure

    def adapt(
        self,
        local_controls: Data,
        title: str | None = None,
        keep: str | None = None,
        weight: str | None = None,
        columns: ColumnNames = None,
        codes: Codes = None,
    ) -> Norms:
        """Move the norms to another site or population, using a few dozen of its healthy people.

        Parameters
        ----------
        local_controls : path, Source, pandas frame or polars frame
            The local healthy people. Tests that they lack are dropped.
        title : str, optional
            A name for the new norms.
        keep : str, optional
            A condition that picks the controls. The original study's is not applied.
        weight : str, optional
            A column of sampling weights. The original study's is not applied.
        columns, codes : mapping, optional
            As for `score`.

        Returns
        -------
        Norms
            New norms, whose summary says how well the original ones fitted.

        Examples
        --------
        >>> import cognorm
        >>> from cognorm.example import cohort
        >>> local = cohort.synthetic_controls(60).select("NACCAGE", "EDUC", "SEX", "ANIMALS")
        >>> adapted = cognorm.load("uds3").adapt(local, title="Our clinic")
        >>> adapted.title, list(adapted.tests)
        ('Our clinic', ['ANIMALS'])
        """
        from cognorm.pipeline.adapting import adapt

        return Norms(adapt(self._record, local_controls, title, keep, weight, columns, codes))

    @overload
    def table(
        self, kind: str = "lookup", at: ValuesAt = None, *, as_pandas: Literal[False] = False
    ) -> pl.DataFrame: ...
    @overload
    def table(
        self, kind: str = "lookup", at: ValuesAt = None, *, as_pandas: Literal[True]
    ) -> pd.DataFrame: ...
    def table(
        self, kind: str = "lookup", at: ValuesAt = None, *, as_pandas: bool = False
    ) -> pl.DataFrame | pd.DataFrame:
        """Make a printed norm table, in long form.

        Parameters
        ----------
        kind : {"lookup", "scores", "manual"}
            "lookup" has the expected score, the SD and the raw score at each usual cut-off.
            "scores" has the z and percentile of every raw score. "manual" has its standard,
            scaled and T score in each age band, with intervals and children's age equivalents.
        at : mapping, optional
            The values of covariates to list, as in ``{"age": [60, 70]}``.
        as_pandas : bool, default False
            Give a pandas frame.

        Returns
        -------
        polars or pandas frame
            A row for each test and kind of person; except in "lookup", also for each raw score.
            A covariate that a test does not adjust for is blank.

        Examples
        --------
        >>> import cognorm
        >>> table = cognorm.load("tombaugh-tmt").table(at={"age": [20], "education": [12]})
        >>> table.select("test", "expected", "sd").row(0)
        ('trails_a', 22.93, 6.87)
        """
        from cognorm.authoring.tables.norm_tables import long_form
        from cognorm.files.write import to_pandas

        frame = long_form(self._record, kind, at or {})
        return to_pandas(frame) if as_pandas else frame

    def write_tables(
        self,
        path: PathArg | None,
        kind: str | None = None,
        at: ValuesAt = None,
        scale: str | None = None,
    ) -> None:
        """Write the printed norm tables, as `cognorm table` does.

        Parameters
        ----------
        path : path or None
            A workbook is laid out for reading, and so is a manual in .docx or .html. Other formats
            hold the long form of `table`. With None, CSV is printed.
        kind : {"lookup", "scores", "manual"}, optional
            As for `table`. By default a workbook has the first two, and other formats the first.
        at : mapping, optional
            As for `table`.
        scale : {"scaled", "standard", "t"}, optional
            The scale of a printed manual.

        Examples
        --------
        >>> import cognorm
        >>> cognorm.load("tombaugh-tmt").write_tables("tables.xlsx", at={"age": [60, 70]})
        """
        from cognorm.authoring.tables.norm_tables import extensions, write_tables

        path = path and self._output(path, extensions(kind))
        write_tables(self._record, path, kind, at or {}, scale)

    def describe_sources(self) -> str:
        """List the tests under the norms that each comes from, as `cognorm combine` does.

        Returns
        -------
        str
            Text to print.

        Examples
        --------
        >>> import cognorm
        >>> "trails_b" in cognorm.combine(["larouche-moca", "tombaugh-tmt"]).describe_sources()
        True
        """
        from cognorm.render.overview import tests_by_source
        from cognorm.render.terminal import as_text

        return as_text(tests_by_source(self._record))

    def cite(self, reference: str | None = None, population: str | None = None) -> Norms:
        """Give fitted or adapted norms their paper, as `cognorm cite` does. No result changes.

        Parameters
        ----------
        reference, population : str, optional
            As under `[citation]` in a study file. One that is left out stays as it was.

        Returns
        -------
        Norms
            A copy with that citation, to save.

        Examples
        --------
        >>> import cognorm
        >>> from cognorm.example import cohort
        >>> norms = cognorm.fit(cohort.synthetic_controls(150), cohort.TRAILS_STUDY, "linear")
        >>> norms.cite("Authors, year, journal, DOI").citation.reference
        'Authors, year, journal, DOI'
        """
        given = {"reference": reference, "population": population}
        if not (texts := {key: str(text) for key, text in given.items() if text is not None}):
            raise CognormError("nothing_to_cite")
        if not self.sample:
            raise CognormError("cite_combined" if len(self.sources) > 1 else "cite_typed")
        return Norms(self._record.replace(sources=(self.sources[0].cited(**texts),)))

    def save(self, path: PathArg) -> None:
        """Write the norm file. It holds no control's data, so it can be published.

        Parameters
        ----------
        path : path
            A name that ends in .json.

        Examples
        --------
        >>> import cognorm
        >>> norms = cognorm.load("uds3")
        >>> norms.save("norms.json")
        >>> cognorm.load("norms.json") == norms
        True
        """
        with replacing(check_output(path, [".json"])) as draft:
            draft.write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        """Return the norm file's content without writing it.

        Returns
        -------
        bytes
            JSON, in UTF-8.

        Examples
        --------
        >>> import cognorm, json
        >>> json.loads(cognorm.load("uds3").to_bytes())["format"]
        'cognorm-norms'
        """
        return to_bytes(self._record)

    def _output(self, path: PathArg, extensions: Collection[str], *inputs: object) -> Path:
        """Refuse an output that is faulty, or that would replace these norms or another input."""
        return check_output(path, extensions, [self._file, *inputs])

    def __repr__(self) -> str:
        from cognorm.render.overview import overview_document
        from cognorm.render.terminal import as_text

        return as_text(overview_document(self._record))

    def _repr_html_(self) -> str:
        from cognorm.render.notebook import as_fragment
        from cognorm.render.overview import overview_document

        return as_fragment(overview_document(self._record))


def record_or_path(norms: Norms | PathArg) -> NormRecord | PathArg:
    """Unwrap norms for the layers beneath, which load a path or a built-in name themselves."""
    return norms._record if isinstance(norms, Norms) else norms
