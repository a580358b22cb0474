import csv
import re
import zipfile
from datetime import date
from xml.sax.saxutils import escape

import openpyxl
import pytest

from cognorm.publish import wording
from cognorm.publish.calculator import write_calculator

COLUMNS = {"z": 3, "percentile": 4, "interval": 5, "t": 6, "scaled": 7, "flag": 8, "label": 9}
FRONT = "xl/worksheets/sheet1.xml"


def rows_by_name(norms, path):
    """The row of each covariate and test, counted from 0."""
    sheet = openpyxl.load_workbook(path, read_only=True)["Calculator"]
    labels = [re.sub(r"^ +| \[\w\]$", "", str(row[0])) for row in sheet.iter_rows(values_only=True)]
    names = norms.study.measures
    rows = {name: labels.index(wording.heading(norms.study, name)) for name in names}
    others = {"@threshold": "Flag at (SD)", "born": "Date of birth", "tested": "Date of testing"}
    return rows | {name: labels.index(label) for name, label in others.items()}


def typed_into(source, target, cells):
    """A copy of the workbook with input cells filled, and every other byte as it was."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        front = old.read(FRONT).decode()
        for row, text in ((row, text) for row, text in cells.items() if text):
            if re.fullmatch(r"\d+-\d+-\d+", text):
                text = str((date.fromisoformat(text) - date(1899, 12, 30)).days)
            number = re.fullmatch(r"-?[\d.]+", text)
            body = f"><v>{text}</v>" if number else f' t="inlineStr"><is><t>{escape(text)}</t></is>'
            pattern = rf'(<c r="C{row + 1}" s="\d+")(/>|>.*?</c>)'
            front, found = re.subn(pattern, rf"\g<1>{body}</c>", front)
            assert found == 1
        for name in old.namelist():
            new.writestr(name, front if name == FRONT else old.read(name))
    return target


def recalculated(libreoffice, files):
    # Without the options, LibreOffice writes CSV in the system's own encoding.
    converted = libreoffice(files, "csv:Text - txt - csv (StarCalc):44,34,76")
    paths = (
        path.with_name(f"{file.stem}.csv") for path, file in zip(converted, files, strict=True)
    )
    return [list(csv.reader(path.read_text("utf-8").splitlines())) for path in paths]


@pytest.mark.parametrize(
    ("kind", "count"),
    [("mixed", 12), ("adapted", 5), ("adapted twice", 5), ("tails", 4), ("paper", 10)],
)
def test_recalculated_workbook_agrees_with_python(
    kind, count, norms_of, typed_patients, check_rows, libreoffice, tmp_path
):
    norms, blank = norms_of(kind), tmp_path / "blank.xlsx"
    write_calculator(norms, blank)
    patients, rows = typed_patients(norms, count), rows_by_name(norms, blank)
    files = [
        typed_into(blank, tmp_path / f"{i}.xlsx", {rows[name]: text for name, text in row.items()})
        for i, row in enumerate(patients.iter_rows(named=True))
    ]
    expected = norms.score(patients, extras="all").to_dicts()
    for grid, typed, row in zip(
        recalculated(libreoffice, files), patients.to_dicts(), expected, strict=True
    ):
        assert not [cell for line in grid for cell in line if cell.startswith(("#", "Err:"))]
        shown = {
            name: {key: grid[rows[name]][column] for key, column in COLUMNS.items()}
            for name in norms.tests
        }
        shown["@composites"], domain = {}, None
        for line in grid:
            domain = line[0].lower() if f"{line[0].lower()}_composite_z" in row else domain
            if line[0] == "Composite":
                shown["@composites"][domain] = line[COLUMNS["z"]]
        check_rows(norms, shown, " ".join(line[0] for line in grid), row | typed)


def test_threshold_and_refusals(norms_of, libreoffice, tmp_path):
    norms, blank = norms_of("uds3"), tmp_path / "blank.xlsx"
    write_calculator(norms, blank)
    rows = rows_by_name(norms, blank)
    case = {"age": "40", "education": "13", "sex": "Male", "ANIMALS": "18"}  # z is -1.15
    cases = [case, case | {"@threshold": "1"}, case | {"age": "400", "@threshold": "0"}]
    files = [
        typed_into(blank, tmp_path / f"{i}.xlsx", {rows[k]: text for k, text in typed.items()})
        for i, typed in enumerate(cases)
    ]
    usual, strict, wrong = recalculated(libreoffice, files)
    assert [grid[rows["ANIMALS"]][3] for grid in (usual, strict, wrong)] == ["-1.15", "-1.15", ""]
    assert [grid[rows["ANIMALS"]][8] for grid in (usual, strict)] == ["", "Low"]
    assert wrong[rows["age"]][3] == "Enter a number from 18 to 120."
    assert wrong[rows["@threshold"]][3].startswith("Enter a number from 1 to 3.")


def test_inputs_are_validated_and_text_stays_text(norms_of, tmp_path):
    norms, path = norms_of("paper"), tmp_path / "calculator.xlsx"
    write_calculator(norms, path)
    sheet, rows = openpyxl.load_workbook(path)["Calculator"], rows_by_name(norms, path)
    rules = {str(rule.sqref): rule for rule in sheet.data_validations.dataValidation}
    unlocked = {c.coordinate for row in sheet.iter_rows() for c in row if not c.protection.locked}
    assert unlocked == set(rules) == {f"C{row + 1}" for row in rows.values()}
    words = rules[f"C{rows['words'] + 1}"]
    assert (words.type, words.formula1, words.formula2) == ("decimal", "0.0", "40.0")
    assert rules[f"C{rows['site'] + 1}"].type == "list"
    label = sheet.cell(rows["age"] + 1, 1)
    assert (label.value, label.data_type) == ("=2+2", "s")
    assert any("=SUM(1) <i>careful</i>" in str(cell.value) for cell in sheet["A"])
    assert not [name for name in zipfile.ZipFile(path).namelist() if "vba" in name.lower()]


def test_derived_scores_and_childrens_ages(norms_of, derived_cases, libreoffice, tmp_path):
    norms, blank = norms_of("derived"), tmp_path / "blank.xlsx"
    write_calculator(norms, blank)
    rows = rows_by_name(norms, blank)
    files = [
        typed_into(blank, tmp_path / f"{i}.xlsx", {rows[k]: text for k, text in typed.items()})
        for i, (typed, *_) in enumerate(derived_cases)
    ]
    grids = recalculated(libreoffice, files)
    for grid, (typed, *expected) in zip(grids, derived_cases, strict=True):
        assert not [cell for line in grid for cell in line if cell.startswith(("#", "Err:"))]
        for name, words in zip(("total", "points"), expected, strict=True):
            line = grid[rows[name]]
            assert words in (line[COLUMNS["z"]] or line[COLUMNS["label"]]), typed
    assert grids[1][rows["tested"]][3] == "Age at testing: 7;6"
    assert grids[0][rows["total"]][1] == "= 9"
