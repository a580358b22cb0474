"""The calculator as a workbook of live formulas, without macros."""

from pathlib import Path
from typing import Any

from xlsxwriter.utility import xl_range, xl_range_abs

from cognorm.clinical.base_rate import SIMULATED, low_patterns
from cognorm.clinical.composite import domains
from cognorm.clinical.coverage import possible_notes
from cognorm.clinical.reading import Tree
from cognorm.clinical.scales import AACN_LABELS
from cognorm.clinical.whole import LOW_CUT, battery_of
from cognorm.data.formats.excel import workbook
from cognorm.model.record import NormRecord
from cognorm.model.status import WITH_Z, WITHOUT_Z
from cognorm.publish import wording
from cognorm.publish.calculator.formulas import Workings, put_formula, quoted, sentence
from cognorm.publish.calculator.front_sheet import FrontSheet
from cognorm.publish.calculator.program import THRESHOLD, THRESHOLDS, field_names, record_reading
from cognorm.study.measures import Covariate
from cognorm.study.parsing import Notation


def write_workbook(norms: NormRecord, path: Path) -> None:
    study, fields = norms.study, field_names(norms)
    program, marks = record_reading(norms, False), wording.caution_marks(study, list(norms.tests))
    with workbook(path) as book:
        front, workings = FrontSheet(book, norms.title), Workings(book)
        inputs, threshold, detail_rows = _details(norms, front, workings)
        front.table_head(wording.has_intervals(norms))
        rows: dict[tuple[str, str | None], int] = {}
        for domain, names in (groups := domains(study, norms.tests)).items():
            if domain or len(groups) > 1:
                front.heading(wording.capital(domain or "other"))
            for name in names:
                test, rows["tests", name] = study.tests[name], front.row
                mark = f" [{marks[test.caution]}]" if test.caution else ""
                label = wording.heading(study, name) + mark
                cell = front.field(label, wording.range_hint(test), test, in_table=True)
                inputs[fields[name]] = workings.number_field(cell, Notation.of(test))
            if domain in program.outputs["domains"]:
                rows["domains", domain] = front.composite()
        reading = workings.program(program, inputs)
        for name, row in detail_rows.items():
            refusal = _refusal(study.covariates[name], reading["covariates"][name])
            front.refusal(row, refusal + _coverage(norms, reading, name, front.input_at(row)))
        labels = workings.column([wording.capital(label) for label in AACN_LABELS])
        for (kind, key), row in rows.items():
            front.results(row, _results(reading[kind][key], labels))
        front.findings(_findings(norms, reading, threshold, book))
        notes = [(f"[{mark}]", text) for text, mark in marks.items()]
        statuses = "; ".join(": ".join(wording.STATUS_WORDS[word]) for word in WITH_Z)
        notes += [("Remarks", f"{statuses}."), *wording.provenance(norms)]
        front.finish([*notes, ("Reading", wording.how_to_read(norms))], wording.DISCLAIMER)


def _details(
    norms: NormRecord, front: FrontSheet, workings: Workings
) -> tuple[dict[str, dict[str, str]], str, dict[str, int]]:
    """The fields above the table: their formulas, the threshold in force, and their rows."""
    inputs, rows, fields = {}, {}, field_names(norms)
    front.heading("Patient")
    for name, covariate in norms.study.covariates.items():
        label, rows[name] = wording.heading(norms.study, name), front.row
        if covariate.levels:
            levels = workings.column(list(covariate.levels))
            cell = front.field(label, "Choose from the list", levels)
            inputs[fields[name]] = workings.level_field(cell, levels)
        else:
            cell = front.field(label, wording.coverage_hint(norms, name), covariate)
            inputs[fields[name]] = workings.number_field(cell, Notation.of(covariate))
    row, allowed = front.row, Covariate(range=THRESHOLDS)
    cell = front.field("Flag at (SD)", "Below or above the mean", allowed, value=-LOW_CUT)
    least, most = THRESHOLDS
    valid = workings.cell(f"IF(ISNUMBER({cell}),AND({cell}>={least},{cell}<={most}),FALSE)")
    threshold = workings.cell(f"IF({valid},{cell},{-LOW_CUT})")
    message = f"Enter {wording.possible(allowed)}. Until then it is {-LOW_CUT}."
    front.refusal(row, f'IF({valid},"",{quoted(message)})')
    return inputs | {THRESHOLD: {"value": threshold}}, threshold, rows


def _refusal(covariate: Covariate, field: Tree) -> str:
    wanted = "one of the list" if covariate.levels else wording.possible(covariate)
    unknown = f'IF({field["code"]},"This code means unknown.","")'
    return f"IF({field['impossible']},{quoted(f'Enter {wanted}.')},{unknown})"


def _coverage(norms: NormRecord, reading: Tree, covariate: str, cell: str) -> str:
    """The notes on a covariate's value, as the end of a formula."""
    notes = zip(possible_notes(norms), reading["coverage"].values(), strict=True)
    return "".join(
        f'&IF({applies},{sentence(note.sentence + " ", value=cell)},"")'
        for note, applies in notes
        if note.covariates[0] == covariate
    )


def _results(figures: Tree, labels: str) -> dict[str, str]:
    """A formula for each column of a row."""
    flags = figures.get("flags", {})

    def joined(words: dict[str, str], form: int) -> str:
        texts = {w: quoted("; " + wording.STATUS_WORDS[w][form]) for w in words if w in flags}
        return "&".join(f'IF({flags[word]},{text},"")' for word, text in texts.items()) or '""'

    # These print as "<1" below 1, to which a spreadsheet may add a negative number's sign.
    shown = {key: f"MAX({figures[key]},0)" for key in ("percentile", "t", "scaled")} | {
        "z": figures["z"],
        "flag": f'IF({figures["low"]},"Low",IF({figures["high"]},"High",""))',
        "plot": _strip(figures["z"]),
    }
    if "z_low" in figures:
        low, high = (_within(figures[f"percentile_{end}"], "percentile") for end in ("low", "high"))
        shown["interval"] = f'IF({low}={high},{low},{low}&" to "&{high})'
    cells = {key: f'IF({figures["scored"]},{formula},"")' for key, formula in shown.items()}
    label = f"INDEX({labels},{figures['band']}+1)&{joined(WITH_Z, 0)}"
    reasons = f'"No z: "&MID({joined(WITHOUT_Z, 1)},3,999)'
    reasons = f'IF({flags["missing"]},"",{reasons})' if flags else '""'
    return cells | {"label": f"IF({figures['scored']},{label},{reasons})"}


def _strip(z: str) -> str:
    """A plot in text, which every spreadsheet draws alike: a dot for each third of an SD."""
    return f'REPLACE("{"·" * 12}|{"·" * 12}",13+ROUND(3*MAX(MIN({z},4),-4),0),1,"█")'


def _within(value: str, kind: str, decimals: int = 0) -> str:
    low, high = wording.PRINTED_RANGES[kind]
    return f'IF({value}<{low},"<{low}",IF({value}>{high},">{high}",FIXED({value},{decimals})))'


def _findings(norms: NormRecord, reading: Tree, threshold: str, book: Any) -> list[str]:
    words, gaps = wording.SENTENCES, {key: reading[key] for key in ("lows", "highs", "taken")}
    counts = sentence(words["counts"], cut=f"-{threshold}", **gaps)
    common = quoted(words["no_base_rate"])
    if "has_base_rate" in reading:
        rate = _within(_base_rate(norms, reading, book.add_worksheet("Base rates")), "rate", 1)
        elsewhere = quoted(f"The workbook knows how common that is at {-LOW_CUT} SD only.")
        stated = sentence(words["base_rate"], rate=rate, **gaps)
        known = f"IF({threshold}={-LOW_CUT},{stated},{elsewhere})"
        common = f"IF({reading['has_base_rate']},{known},{common})"
    counts = f'IF({gaps["taken"]}>1,{counts},"")'
    return [
        counts,
        f'IF(AND({gaps["taken"]}>1,{gaps["lows"]}>0),{common},"")',
    ]


def _base_rate(norms: NormRecord, reading: Tree, sheet: Any) -> str:
    """A row for each set of low tests that simulated healthy people have; the top row is ours."""
    battery = battery_of(norms)
    assert battery
    patterns, people = low_patterns(battery, LOW_CUT)
    last, end = len(battery.members) + 1, len(people) + 1
    for column, text in enumerate(["Simulated people", "Low scores", *battery.members]):
        sheet.write_string(0, column, text)
    for column, name in enumerate(battery.members, 2):
        put_formula(sheet, 1, column, reading["tests"].get(name, {}).get("scored", "0"))
    for row, (pattern, count) in enumerate(zip(patterns, people.tolist(), strict=True), 2):
        sheet.write_number(row, 0, count)
        own, taken = xl_range(row, 2, row, last), xl_range_abs(1, 2, 1, last)
        put_formula(sheet, row, 1, f"SUMPRODUCT({own},{taken})")
        for column in pattern.nonzero()[0].tolist():
            sheet.write_number(row, column + 2, 1)
    counts, lows = (xl_range_abs(2, column, end, column) for column in (0, 1))
    put_formula(sheet, 1, 0, f'100*SUMIF({lows},">="&{reading["lows"]},{counts})/{SIMULATED}')
    sheet.protect()
    return "'Base rates'!$A$2"
