"""One patient's typed values, read and put into words."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cognorm.base.arrays import Array
from cognorm.clinical.composite import domains
from cognorm.clinical.coverage import possible_notes
from cognorm.clinical.reading import Entries, Tree, read_person
from cognorm.clinical.scales import AACN_LABELS
from cognorm.clinical.single_case import SMALL_GROUP, has_single_case_p, single_case_p
from cognorm.clinical.typed import name_for, read_entries, refuse_impossible
from cognorm.clinical.whole import LOW_CUT, compare_pair, read_as_whole
from cognorm.model.record import NormRecord
from cognorm.model.status import WITHOUT_Z
from cognorm.publish import wording
from cognorm.publish.documents.model import Block, Document, Paragraph
from cognorm.publish.documents.table import Table


@dataclass(frozen=True)
class Row:
    """A test or a composite as it is printed. `figures` is its part of the reading."""

    heading: str
    figures: Tree
    cells: dict[str, str]
    mark: str = ""
    remarks: list[str] = field(default_factory=list)
    is_composite: bool = False


@dataclass(frozen=True)
class Patient:
    norms: NormRecord
    cut: float
    details: dict[str, str]
    groups: dict[str | None, list[Row]]
    findings: list[str]
    notes: list[tuple[str, str]]

    @classmethod
    def read(
        cls,
        norms: NormRecord,
        typed: Mapping[str, str],
        cut: float = LOW_CUT,
        pairs: Collection[Sequence[str]] = (),
    ) -> "Patient":
        study = norms.study
        entries, shown = read_entries(study, typed)
        with np.errstate(all="ignore"):  # blank fields flow through, and are not shown
            reading = read_person(norms, entries, cut)
        refuse_impossible(study, reading, shown)
        names = [name for name in norms.tests if name in shown]
        marks = wording.caution_marks(study, names)
        groups: dict[str | None, list[Row]] = {}
        for domain, own in domains(study, names).items():
            rows = groups[domain] = []
            for name in own:
                figures, mark = reading["tests"][name], marks.get(study.tests[name].caution or "")
                cells = {"raw": shown[name], "p": _small_group_p(norms, name, entries, figures)}
                rows.append(_row(wording.heading(study, name), figures, cells, mark or ""))
            if (figures := reading["domains"].get(domain)) and figures["scored"]:
                rows.append(Row("Composite", figures, _cells(figures), is_composite=True))
        remarks = {remark for rows in groups.values() for row in rows for remark in row.remarks}
        notes = [(mark, text) for text, mark in marks.items()]
        notes += [(n, f"{text}.") for n, text in wording.STATUS_WORDS.values() if n in remarks]
        details = {wording.heading(study, name): shown[name] for name in study.covariates}
        findings = [
            note.sentence.format(value=shown[note.covariates[0]])
            for note, applies in zip(
                possible_notes(norms), reading["coverage"].values(), strict=True
            )
            if applies
        ]
        findings += _findings(norms, reading, names, cut, pairs)
        return cls(norms, cut, details, groups, findings, notes)

    @property
    def has_p(self) -> bool:
        return any(row.cells.get("p") for rows in self.groups.values() for row in rows)

    def __str__(self) -> str:
        columns = {"raw": "raw", "z": "z", "percentile": "%ile", "interval": "(95% CI)", "p": "p"}
        columns |= {"t": "T", "scaled": "scaled", "flag": "flag", "label": "label"}
        grid, indent = [["", *columns.values(), "status"]], "  " * any(self.groups)
        for domain, rows in self.groups.items():
            if indent:
                grid.append([wording.capital(domain or "other"), *[""] * (len(columns) + 1)])
            for row in rows:
                name = indent + row.heading + (f" [{row.mark}]" if row.mark else "")
                cells = (row.cells.get(key, "") for key in columns)
                grid.append([name, *cells, ", ".join(row.remarks)])
        used = [i for i in range(len(grid[0])) if any(row[i] for row in grid[1:])]
        facts = [f"{name}: {text}" for name, text in wording.provenance(self.norms)]
        blocks: list[Block] = [
            Paragraph(", ".join(f"{name} {value}" for name, value in self.details.items())),
            Table.of_rows("", [[row[i] for i in used] for row in grid]),
            Paragraph("\n".join(self.findings)),
            Paragraph("\n".join(f"[{mark}] {text}" for mark, text in self.notes)),
            Paragraph("\n".join([*facts[:2], wording.DISCLAIMER])),
        ]
        return Document(self.norms.title, blocks=blocks).as_text()


def _row(heading: str, figures: Tree, cells: dict[str, str], mark: str) -> Row:
    words = [word for word, applies in figures["flags"].items() if applies]
    if figures["scored"]:
        remarks = [wording.STATUS_WORDS[word][0] for word in words]
        return Row(heading, figures, cells | _cells(figures), mark, remarks)
    reasons = "; ".join(wording.STATUS_WORDS[word][1] for word in words if word in WITHOUT_Z)
    return Row(heading, figures, cells | {"label": f"no z: {reasons}"}, mark)


def _cells(figures: Tree) -> dict[str, str]:
    cells = {key: _within(figures[key], key) for key in ("percentile", "t", "scaled")}
    if "z_low" in figures:
        ends = (_within(figures[f"percentile_{end}"], "percentile") for end in ("low", "high"))
        cells["interval"] = f"({' to '.join(dict.fromkeys(ends))})"
    return cells | {
        "z": f"{float(figures['z']):z.2f}",
        "label": AACN_LABELS[int(figures["band"])],
        "flag": "low" if figures["low"] else "high" if figures["high"] else "",
    }


def _within(value: float, kind: str) -> str:
    low, high = wording.PRINTED_RANGES[kind]
    shown = f"{value:.1f}" if kind == "rate" else f"{value:.0f}"
    return f"<{low}" if value < low else f">{high}" if value > high else shown


def _p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _small_group_p(norms: NormRecord, name: str, entries: Entries, figures: Tree) -> str:
    if not (figures["scored"] and has_single_case_p(norms.tests[name])):
        return ""
    covariates = {key: entries[key].value for key in norms.study.covariates}
    p, df = single_case_p(norms.study, name, norms.tests[name], entries[name].value, covariates)
    return _p(p) if df + 1 < SMALL_GROUP else ""


def _findings(
    norms: NormRecord, reading: Tree, names: list[str], cut: float, pairs: Collection[Sequence[str]]
) -> list[str]:
    tests, sentences = reading["tests"], wording.SENTENCES
    z: dict[str, Array] = {
        name: np.array([tests[name]["z"] if tests[name]["scored"] else np.nan]) for name in names
    }
    taken, lows, rate, p, lean = (figure[0] for figure in read_as_whole(norms, z, cut))
    findings = []
    if taken > 1:
        counts = {"cut": f"{cut:g}", "lows": int(lows), "taken": taken, "highs": reading["highs"]}
        findings.append(sentences["counts"].format(**counts))
        if lows:
            sentence = sentences["no_base_rate" if math.isnan(rate) else "base_rate"]
            findings.append(sentence.format(rate=_within(rate, "rate"), **counts))
    if not math.isnan(p):
        findings.append(
            f"The profile as a whole is {'unusual' if p < 0.05 else 'not unusual'} among healthy "
            f"people (multivariate p {_stated(p)}), and {'worse' if lean < 0 else 'better'} than "
            "expected overall."
        )
    for words in pairs:
        pair = [name_for(norms.study, word) for word in words]
        (t,), (p,) = compare_pair(norms, z, pair)
        result = "cannot be tested" if math.isnan(p) else f"t = {t:z.2f}, two-sided p {_stated(p)}"
        first, second = (wording.heading(norms.study, name) for name in pair)
        findings.append(f"{first} against {second}: {result}.")
    return findings


def _stated(p: float) -> str:
    return _p(p).replace("<", "< ") if p < 0.001 else f"= {_p(p)}"
