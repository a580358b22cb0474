"""One patient's reading as a web page, in the calculator's layout but without scripts."""

from cognorm.base.output import PathArg, check_output, replacing
from cognorm.publish.calculator.templates import render
from cognorm.publish.patient import Patient

EXTENSIONS = (".html",)


def write_patient_page(patient: Patient, path: PathArg) -> None:
    page = render("patient.html", patient.norms, patient.tests, patient=patient, cut=patient.cut)
    with replacing(check_output(path, EXTENSIONS)) as draft:
        draft.write_text(page, encoding="utf-8")
