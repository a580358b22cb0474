import zipfile

import openpyxl
import pytest
from calculators import COLUMNS, recalculated, rows_by_name, typed_into

from cognorm.publish.calculator import write_calculator


@pytest.mark.parametrize(
    ("kind", "count"),
    [
        ("mixed", 12),
        ("adapted", 5),
        ("adapted twice", 5),
        ("tails", 4),
        ("with a total", 6),
        ("paper", 10),
    ],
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
    assert [grid[rows["ANIMALS"]][COLUMNS["flag"]] for grid in (usual, strict)] == ["", "Low"]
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
    assert all(part in words.formula1 for part in (">=0.0,", "<=40.0)", '="unable"'))
    assert rules[f"C{rows['site'] + 1}"].type == "list"
    assert "Enable Editing" in sheet["A2"].value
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


def test_cliffs_and_impossible_predictions(
    edges_of_published_norms, norms_of, libreoffice, tmp_path
):
    files, lines = [], []
    for i, (kind, name, typed, *_) in enumerate(edges_of_published_norms):
        if not (blank := tmp_path / f"{kind}.xlsx").exists():
            write_calculator(norms_of(kind), blank)
        rows = rows_by_name(norms_of(kind), blank)
        files.append(typed_into(blank, tmp_path / f"{i}.xlsx", {rows[k]: typed[k] for k in typed}))
        lines.append(rows[name])
    grids = recalculated(libreoffice, files)
    for grid, line, (*_, z, words) in zip(grids, lines, edges_of_published_norms, strict=True):
        assert grid[line][COLUMNS["z"]].replace("−", "-") == z
        assert grid[line][COLUMNS["label"]].lower().endswith(words)
