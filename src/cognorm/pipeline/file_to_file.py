"""A file of patients in, and out again with results, in memory that does not grow with its rows."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

from cognorm.base.gathering import gathered_notices
from cognorm.base.output import PathArg
from cognorm.base.parallel import with_progress
from cognorm.data import nacc, redcap
from cognorm.data.long_file import as_long_file
from cognorm.data.readings import Readings, with_columns
from cognorm.data.table import DataTable, Source
from cognorm.data.write import Columns, write_results
from cognorm.model.record import NormRecord
from cognorm.pipeline.patients import Patients

_WRITTEN_WHOLE = (".xlsx", ".sav", ".dta")


def write_with_results(
    source: Source,
    norms: NormRecord,
    columns: Mapping[str, str] | None,
    results: Callable[[Readings], Columns],
    path: PathArg | None,
) -> None:
    """`results` is asked about a run of rows at a time."""
    long_file = None
    if not (path and Path(path).suffix.lower() in _WRITTEN_WHOLE):
        study = with_columns(norms.study, columns)
        long_file = as_long_file(source, study, partial(_rows_stand_alone, norms))
    if long_file:
        tables = with_progress(long_file.runs(), long_file.run_count, "Scoring")
        parts = chain.from_iterable(Patients.read(t, norms, columns).parts(results) for t in tables)
        with gathered_notices():
            write_results(parts, path)
        return
    patients = Patients.read(source, norms, columns)
    with gathered_notices():
        write_results(with_progress(patients.parts(results), len(patients.runs), "Scoring"), path)


def _rows_stand_alone(norms: NormRecord, table: DataTable) -> bool:
    """In REDCap's and UDS-4's exports, a person's rows fill each other's blanks."""
    is_uds = any(test.uds_version for test in norms.tests.values())
    return not (redcap.is_redcap(table) or (is_uds and nacc.has_uds4_rows(table)))
