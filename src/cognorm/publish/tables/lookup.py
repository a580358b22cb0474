"""The printed norm tables as a file: a formatted workbook, or one long table."""

import polars as pl

from cognorm.base.output import TABLE_EXTENSIONS, PathArg, check_output
from cognorm.data.write import write_frames
from cognorm.evidence import lookup
from cognorm.model.cuts import PRINTED_CUTS
from cognorm.model.needs import with_distribution
from cognorm.model.record import NormRecord
from cognorm.publish.documents.model import Document
from cognorm.publish.documents.table import Table, columns_of
from cognorm.publish.overview import all_notes, sample_line


def write_tables(norms: NormRecord, path: PathArg | None, kind: str | None, at: lookup.At) -> None:
    """A workbook gets both kinds unless one is named; other formats hold one, in long form."""
    norms = with_distribution(norms)
    if path is None or check_output(path, TABLE_EXTENSIONS).suffix.lower() != ".xlsx":
        frame = lookup.long_table(norms, kind or "lookup", at)
        write_frames([frame.with_columns(pl.col(pl.Float64).round(6))], path)
        return
    kinds = [lookup.known_kind(kind)] if kind else lookup.KINDS
    sheets = [_about(norms)]
    for name in norms.tests:
        if "lookup" in kinds:
            sheets.append(_lookup_table(norms, name, at))
        if "scores" in kinds:
            sheets += _score_tables(norms, name, at)
    Document(norms.title, blocks=sheets).save(path)


def _about(norms: NormRecord) -> Table:
    tests = norms.study.tests
    frame = pl.DataFrame(
        {
            "Test": [norms.study.label(name) for name in tests],
            "Method": [fitted.method for fitted in norms.tests.values()],
            "Controls": [fitted.n for fitted in norms.tests.values()],
            "Better": [test.better for test in tests.values()],
            "Possible scores": [f"{t.range[0]:g} to {t.range[1]:g}" for t in tests.values()],
        }
    )
    reference = norms.citation.reference if norms.citation else ""
    note = " ".join([reference, sample_line(norms), *all_notes(norms)]).strip()
    return Table(norms.title, columns_of(frame), note, name="About")


def _lookup_table(norms: NormRecord, name: str, at: lookup.At) -> Table:
    test, fitted = norms.study.tests[name], norms.tests[name]
    headings = {
        f"cut_{cut.key}": f"Percentile ≤ {cut.percentile:g}" if cut.percentile else f"z ≤ {cut.z:g}"
        for cut in PRINTED_CUTS
    }
    frame = lookup.lookup_table(norms, name, lookup.covariate_grid(norms, at))
    formula = "(score - expected) / SD" if test.sign > 0 else "(expected - score) / SD"
    places = lookup.score_decimals(norms, name)
    classic = fitted.distribution.is_normal
    note = (
        (f"z = {formula}. " if classic else "Read z from the z sheet: scores are not normal. ")
        + f"A score at or {'below' if test.sign > 0 else 'above'} a cut-off reaches it. "
        + f"Blank: no score reaches it, or no norms. {test.caution or ''}"
    )
    decimals = dict.fromkeys(headings.values(), places)
    decimals |= dict.fromkeys(("Expected", "SD"), max(2, places))
    return Table(
        f"{norms.study.label(name)}: expected score, SD and cut-offs",
        columns_of(frame.rename(headings | {"expected": "Expected", "sd": "SD"}), decimals),
        note,
        name=f"{name} lookup",
        frozen_columns=len(norms.study.covariates),
    )


def _score_tables(norms: NormRecord, name: str, at: lookup.At) -> list[Table]:
    """A row for each raw score, and a column for each kind of person."""
    covariates = lookup.covariate_grid(norms, at, by_band=True)
    raw, long = lookup.listed_scores(norms, name), lookup.score_table(norms, name, covariates)
    who = pl.DataFrame(lookup.covariate_columns(norms, covariates)).rows(named=True)
    headings = ["\n".join(f"{key} {value}" for key, value in row.items()) for row in who] or ["all"]
    note = (
        "Each column is exact for the values at its head, the middle of a band by default. "
        f"For people in between, use the calculator. {norms.study.tests[name].caution or ''}"
    )
    sheets = []
    for figure, decimals in (("z", 2), ("percentile", 1)):
        columns = long[figure].to_numpy().reshape(len(headings), raw.size)
        frame = pl.DataFrame(
            {"Raw score": raw if (raw % 1).any() else raw.astype(int)}
            | dict(zip(headings, columns, strict=True))
        )
        title = f"{norms.study.label(name)}: raw score to {figure}"
        by_column = dict.fromkeys(headings, decimals) | {
            "Raw score": lookup.score_decimals(norms, name)
        }
        sheets.append(
            Table(title, columns_of(frame, by_column), note, f"{name} {figure}", frozen_columns=1)
        )
    return sheets
