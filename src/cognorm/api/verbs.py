"""Fit norms, open them, and combine them.

The verbs import what they need when called, so that worker processes can start before that.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cognorm.base.parallel import processes
from cognorm.files.output import PathArg
from cognorm.study.settings import Study, StudyLike, chosen_method

if TYPE_CHECKING:
    from cognorm.api.norms import Norms
    from cognorm.files.read import Data

_FITS_WORTH_A_WORKER = 6
"""Fewer would be done before it had started."""


def fit(
    controls: Data, study: StudyLike, method: str | None = None, *, parallel: bool = False
) -> Norms:
    """Fit norms for each of a study's tests to its healthy controls.

    Parameters
    ----------
    controls : path, Source, pandas frame or polars frame
        A row for each person, or for each visit if the study has an id.
    study : path, dict or Study
        Which column is what, and each test's direction and range. It may also be the name of a
        ready study, such as "ecas".
    method : str, optional
        One of `METHODS`, in place of the study's choice for every test. The default is "joint".
    parallel : bool, default False
        Share a battery's tests among worker processes. A script must then make the call under
        `if __name__ == "__main__":`.

    Returns
    -------
    Norms
        The fitted norms, which hold no participant's data.

    Raises
    ------
    StudyError
        If the settings are incomplete or contradict each other.
    DataError
        If a column is absent, or a cell would corrupt the norms.
    FitError
        If the controls cannot support norms for some test.

    Examples
    --------
    >>> import cognorm
    >>> from cognorm.example import cohort
    >>> norms = cognorm.fit(cohort.synthetic_controls(500), cohort.TRAILS_STUDY)
    >>> norms.sample.n, norms.tests["trails_b"].details["age_effect"]
    (500, 'worsens')
    """
    study = Study.load(study)
    slow_fits = sum(chosen_method(study, test, method) == "joint" for test in study.tests)
    wanted = parallel and slow_fits >= _FITS_WORTH_A_WORKER
    with processes(wanted, "cognorm.pipeline.fitting", otherwise="threads") as workers:
        from cognorm.api.norms import Norms
        from cognorm.cohort.controls.reading import read_controls
        from cognorm.pipeline.fitting import fit_controls

        return Norms(fit_controls(read_controls(controls, study), method, workers))


def load(source: PathArg) -> Norms:
    """Open saved, typed or built-in norms.

    Parameters
    ----------
    source : path or str
        A norm file (.json), a file of a paper's figures (.toml), or a name from `cognorm list`.

    Returns
    -------
    Norms
        The norms, which score as they did in the release that saved them.

    Raises
    ------
    NormFileError
        If the file is absent, damaged, edited or from a newer release.

    Examples
    --------
    >>> import cognorm
    >>> cognorm.load("uds3").title
    'NACC UDS-3 regression norms'
    """
    from cognorm.api.norms import Norms
    from cognorm.pipeline.loading import load_with_checksum

    record, checksum = load_with_checksum(source)
    return Norms(record, Path(source).absolute(), checksum)


def combine(
    sources: Sequence[Norms | PathArg] = (),
    take: Mapping[str, Norms | PathArg] | None = None,
    title: str = "Combined norms",
    battery: PathArg | None = None,
) -> Norms:
    """Make one battery from several norms.

    Parameters
    ----------
    sources : sequence of Norms, paths or names
        The first that has a test supplies it.
    take : mapping, optional
        Tests to take from other norms, as in ``{"trails_b": "tombaugh-tmt"}``.
    title : str, optional
        A name for the battery.
    battery : path, optional
        A file that the calculator saved. Its tests are taken too, and `take` outranks it.

    Returns
    -------
    Norms
        The battery, in which each test keeps its own covariates, coverage and citation. Tests have
        their shared names, such as `trails_b` for NACC's `TRAILB`.

    Examples
    --------
    >>> import cognorm
    >>> clinic = cognorm.combine(["larouche-moca"], take={"trails_b": "tombaugh-tmt"})
    >>> list(clinic.tests)
    ['moca', 'trails_b']
    """
    from cognorm.api.norms import Norms, record_or_path
    from cognorm.pipeline import combining

    listed = [sources] if isinstance(sources, str | PathLike) else sources
    saved = combining.read_saved(battery) if battery else {}
    taken = {test: record_or_path(norms) for test, norms in {**saved, **(take or {})}.items()}
    return Norms(combining.combine([*map(record_or_path, listed)], taken, title))
