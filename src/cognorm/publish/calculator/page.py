"""The calculator as one web page."""

import base64
import gzip
import hashlib
import json
from typing import Any

from cognorm.clinical.base_rate import SIMULATED, worst_first
from cognorm.clinical.composite import domains
from cognorm.clinical.coverage import possible_notes
from cognorm.clinical.reading import INTERVAL
from cognorm.clinical.scales import AACN_LABELS
from cognorm.clinical.whole import LOW_CUT, battery_of
from cognorm.model.record import NormRecord
from cognorm.model.status import WITHOUT_Z
from cognorm.model.uncertainty import ONE_SIDED_95
from cognorm.publish import wording
from cognorm.publish.calculator import program as recording
from cognorm.publish.calculator.program import THRESHOLDS, Program
from cognorm.publish.calculator.templates import asset, render
from cognorm.study.parsing import BLANK_WORDS, PATTERNS, Notation

_LONG_TABLE = 200


def calculator_page(norms: NormRecord) -> str:
    program, fields = recording.record_reading(norms, True), recording.field_names(norms)
    script = "\n".join(map(asset, ("parsing.js", "interpreter.js", "display.js", "calculator.js")))
    return render(
        "calculator.html",
        norms,
        groups=domains(norms.study, norms.tests),
        marks=wording.caution_marks(norms.study, list(norms.tests)),
        fields=fields,
        outputs=program.outputs,
        recording=recording,
        interval=INTERVAL,
        cut=LOW_CUT,
        change_cut=ONE_SIDED_95,
        data=_packed(_data(norms, program)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _data(norms: NormRecord, program: Program) -> dict[str, Any]:
    battery = battery_of(norms)
    ranked = worst_first(battery, -THRESHOLDS[0]) if battery else {}
    return {
        "steps": program.steps,
        "tables": _shortened(program),
        "outputs": program.outputs,
        "simulated": SIMULATED,
        "worstFirst": {name: people.tolist() for name, people in ranked.items()},
        "labels": AACN_LABELS,
        "statuses": wording.STATUS_WORDS,
        "withoutZ": list(WITHOUT_Z),
        "sentences": wording.SENTENCES,
        "printedRanges": wording.PRINTED_RANGES,
        "thresholds": THRESHOLDS,
        "patterns": PATTERNS,
        "blankWords": sorted(BLANK_WORDS),
        "notations": _notations(norms),
        "coverage": [
            {"field": recording.field_names(norms)[note.covariates[0]], "sentence": note.sentence}
            for note in possible_notes(norms)
        ],
    }


def _notations(norms: NormRecord) -> dict[str, Any]:
    """How to read each field. A list of levels holds plain numbers, as do fields left out."""
    notations = {"": Notation()}
    for name, field in recording.field_names(norms).items():
        if not getattr(measure := norms.study.measure(name), "levels", None):
            notations[field] = notations[recording.later(field)] = Notation.of(measure)
    return {field: notation._asdict() for field, notation in notations.items()}


def _shortened(program: Program) -> list[Any]:
    """The tables, with seven digits for results that a long search leads straight to.

    Those are most of the file for rank methods. Other tables stay exact, as ties hang on them.
    """
    exact = {
        step[2]
        for step in program.steps
        if step[0] == "search" or (step[0] == "pick" and program.steps[step[1]][0] != "search")
    }
    return [
        table if index in exact or len(table) < _LONG_TABLE else [float(f"{v:.7g}") for v in table]
        for index, table in enumerate(program.tables)
    ]


def _packed(data: dict[str, Any]) -> str:
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
