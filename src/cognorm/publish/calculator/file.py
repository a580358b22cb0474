"""Writing a calculator in the format of its extension."""

from cognorm.base.output import PathArg, check_output, replacing
from cognorm.model.record import NormRecord

EXTENSIONS = (".html", ".xlsx")


def write_calculator(norms: NormRecord, path: PathArg) -> None:
    """One self-contained file that scores a patient against `norms`: `.html` or `.xlsx`."""
    path = check_output(path, EXTENSIONS)
    with replacing(path) as draft:
        if path.suffix.lower() == ".html":
            from cognorm.publish.calculator.page import calculator_page

            draft.write_text(calculator_page(norms), encoding="utf-8", newline="\n")
        else:
            from cognorm.publish.calculator.workbook import write_workbook

            write_workbook(norms, draft)
