"""Patients and norms in, result columns out."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from cognorm.arrays import runs
from cognorm.clinical import scales
from cognorm.clinical.coverage import coverage_notes
from cognorm.clinical.scales import FLAG_AT
from cognorm.data.fractions import refuse_hidden_formats
from cognorm.data.read import Data, read_table
from cognorm.data.readings import Readings, read_patients, require_named, with_columns
from cognorm.data.table import Table
from cognorm.data.visits import long_form, waves_in
from cognorm.data.write import Columns, Words, joined, write_results
from cognorm.errors import CognormError, notices, suggestion
from cognorm.norms.batch import Scores, score_test
from cognorm.norms.scorer import place
from cognorm.output import PathArg
from cognorm.parallel import with_progress
from cognorm.study import Study

if TYPE_CHECKING:
    from cognorm.norms.norms import Norms

EXTRAS = ("expected", *scales.SCALES, "percentile_limits", "label", "flags", "profile")
_ROWS_AT_A_TIME = 1 << 17


@dataclass(frozen=True)
class Patients:
    """People to score. `long` has a row a visit, and `readings` follows it."""

    data: Data
    study: Study
    table: Table
    long: Table
    readings: Readings

    @classmethod
    def read(
        cls, data: Data, norms: "Norms", columns: Mapping[str, str] | None = None, ids: bool = True
    ) -> "Patients":
        """`ids` says whether the rows' people will be needed."""
        study = with_columns(norms.study, columns)
        table = read_table(data, study, ids)
        require_named(table, study, columns)
        long = long_form(table, study)
        readings = read_patients(long, study)
        _check_against_norms(norms, long, readings)
        for name in readings.scores:
            if caution := study.tests[name].caution:
                notices.warning(f"{name}: {caution}")
        return cls(data, study, table, long, readings)

    def with_results(self, columns: Columns) -> Any:
        """The input, as the kind of frame that it was, with columns that follow `readings`."""
        return joined(self.data, self.table, self._side_by_side(columns))

    def write(self, columns: Columns, path: PathArg | None) -> None:
        write_results(self.table, [self._side_by_side(columns)], path)

    def write_rowwise(self, results: Callable[[Readings], Columns], path: PathArg | None) -> None:
        """As `write`, a run of rows at a time, so that memory does not grow with the results."""
        chunks = runs(len(self.table) or 1, _ROWS_AT_A_TIME)

        def parts() -> Iterator[Columns]:
            for rows in with_progress(chunks, len(chunks), "Scoring"):
                yield results(self.readings.take(rows))

        if len(self.long) > len(self.table):
            self.write(results(self.readings), path)
        else:
            write_results(self.table, parts(), path)

    def _side_by_side(self, columns: Columns) -> Columns:
        """For visits that came side by side, results go back that way: `mmse_z_W1`."""
        waves, size = waves_in(self.table, self.study), len(self.table)
        spread: Columns = {}
        for index, wave in enumerate(waves):
            rows = slice(index * size, (index + 1) * size)
            for name, cells in columns.items():
                part = (
                    Words(cells.codes[rows], cells.words)
                    if isinstance(cells, Words)
                    else cells[rows]
                )
                spread[f"{name}_{wave}"] = part
        return spread if waves else columns


def _check_against_norms(norms: "Norms", table: Table, readings: Readings) -> None:
    """Tell the user which values the norms do not cover, or count as others."""
    for name, values in readings.scores.items():
        fitted, column = norms.tests[name], readings.columns[name]
        refuse_hidden_formats(table, column, values, norms.study.tests[name], fitted)
        codes = fitted.support.suspect_codes
        if codes and (rows := np.flatnonzero(np.isin(values, codes))).size:
            notices.warning(
                f"{table.cells(column, rows, most=3)}. That looks like a missing-value code, "
                "and lies far beyond every healthy score, so such rows get no z."
            )
    with np.errstate(all="ignore"):  # unusable cells flow through, and are left out below
        for note in coverage_notes(norms, readings.people):
            rows = np.flatnonzero(note.applies)
            for name in note.covariates:
                rows = rows[np.isfinite(readings.people[name][rows])]
            if rows.size and readings.scores.keys() & note.tests:
                column = readings.columns[note.covariates[0]]
                sentence = note.sentence.format(value=table.frame[column][int(rows[0])])
                notices.warning(f"{table.cells(column, rows, most=3)}. {sentence}")


def score_all(norms: "Norms", readings: Readings) -> dict[str, Scores]:
    return {
        name: score_test(norms.study, name, norms.tests[name], score, readings.people)
        for name, score in readings.scores.items()
    }


def score_columns(norms: "Norms", readings: Readings, extras: Collection[str] = ()) -> Columns:
    extras = _known_extras(extras)
    columns: Columns = {}
    results = score_all(norms, readings)
    for name, scores in results.items():
        own: Columns = {
            "z": scores.z,
            "percentile": scores.percentile,
            "z_low": scores.z_low,
            "z_high": scores.z_high,
            "status": Words(*scores.status_words()),
        }
        own |= _extra_columns(norms, name, readings, scores, extras)
        columns |= {f"{name}_{suffix}": cells for suffix, cells in own.items()}
    if "profile" in extras:
        from cognorm.clinical.profile import profile_columns

        columns |= profile_columns(
            norms, readings, {name: scores.z for name, scores in results.items()}
        )
    return columns


def _known_extras(extras: Collection[str]) -> list[str]:
    words = [extras] if isinstance(extras, str) else extras
    chosen = [part.strip().lower() for word in words for part in word.split(",")]
    for word in chosen:
        if word not in (*EXTRAS, "all"):
            raise CognormError(f'There is no extra "{word}". {suggestion(word, (*EXTRAS, "all"))}')
    return list(EXTRAS) if "all" in chosen else chosen


def _extra_columns(
    norms: "Norms", name: str, readings: Readings, scores: Scores, extras: Collection[str]
) -> Columns:
    columns: Columns = {}
    if not extras:
        return columns
    study, fitted, test = norms.study, norms.tests[name], norms.study.tests[name]
    no_z = np.isnan(scores.z)
    if "expected" in extras:
        with np.errstate(all="ignore"):
            turned = fitted.distribution.expected(place(study, fitted, readings.people).people)
        columns["expected"] = np.where(no_z, np.nan, expected_score(norms, name, turned))
    columns |= {
        scale: scales.on_scale(scores.z, scale) for scale in scales.SCALES if scale in extras
    }
    if "percentile_limits" in extras:
        # A rank of exactly 0 or 100 lies just outside limits that come from a finite z.
        columns["percentile_low"] = np.minimum(100 * special.ndtr(scores.z_low), scores.percentile)
        columns["percentile_high"] = np.maximum(
            100 * special.ndtr(scores.z_high), scores.percentile
        )
    if "label" in extras:
        best = np.full(no_z.size, test.turned_range[1] * test.sign)
        top = score_test(study, name, fitted, best, readings.people).percentile
        band = scales.aacn_band(scores.percentile, scales.has_marked_ceiling(top))
        columns["label"] = Words(np.where(no_z, 0, band + 1), [None, *scales.AACN_LABELS])
    if "flags" in extras:
        columns["low"] = np.where(no_z, np.nan, scores.z <= -FLAG_AT)
        columns["high"] = np.where(no_z, np.nan, scores.z >= FLAG_AT)
    return columns


def expected_score(norms: "Norms", name: str, turned: Any) -> Any:
    """On the raw scale. A regression line may leave the possible range; a median may not."""
    test = norms.study.tests[name]
    bounded = norms.tests[name].distribution.step > 0
    return np.clip(turned * test.sign, *test.range) if bounded else turned * test.sign
