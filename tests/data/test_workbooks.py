"""A workbook's cells are read as they are shown, and written back as they looked."""

import datetime as dt

import openpyxl
import polars as pl
import pytest
from cohorts import study

import cognorm
from cognorm.data.read import read_table
from cognorm.data.write import write_frames, write_results

STUDY = cognorm.Study.load(study())
SECOND = 1 / 86_400


def saved(folder, cells, number_format="General"):
    """The cells as a score and as another column, under a title and away from the margin."""
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["age", "score", "other"], *([70, cell, cell] for cell in cells)):
        book.active.append([None, *row])
    for row in book.active.iter_rows(min_row=4, min_col=3):
        for cell in row:
            cell.number_format = number_format
    book.save(folder / "in.xlsx")
    return folder / "in.xlsx"


def written_back(table, folder):
    write_results([(table, {"z": table.row_numbers()})], folder / "out.xlsx")
    return list(openpyxl.load_workbook(folder / "out.xlsx").active.iter_rows(min_row=2))


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.853, "0%", "85.3%"),
        (0.07, "0.00%", "7%"),
        (1, "[Blue]0.0\\ %", "100%"),
        (5400 * SECOND, "h:mm", "1:30"),
        (90 * SECOND, "mm:ss", "1:30"),
        (90 * SECOND, "h:mm:ss", "0:01:30"),
        (90.5 * SECOND, "mm:ss.0", "1:30.5"),
        (4530 * SECOND, "[mm]:ss", "75:30"),
        (25.5 / 24, "[h]:mm", "25:30"),
        (90 * SECOND, "h:mm", "0:01:30"),
        (3660 * SECOND, "mm:ss", "1:01:00"),
        (13.5 / 24, "h:mm AM/PM", "1:30 PM"),
    ],
)
def test_percentages_and_times(value, number_format, text, tmp_path):
    file = saved(tmp_path, [value, None, "ND"], number_format)
    table = read_table(file, STUDY)
    assert table.frame["score"].to_list() == [text, None, "ND"]
    assert read_table(file).frame["other"][0] == text
    original = openpyxl.load_workbook(file).active["C4"]
    for cell in written_back(table, tmp_path)[0][1:3]:
        assert (cell.value, cell.number_format) == (original.value, number_format)


@pytest.mark.parametrize("number_format", ['0"%"', "0\\%", '0" s"', "0.00", "#,##0", "[Red]0"])
def test_other_formats_leave_a_number(number_format, tmp_path):
    assert read_table(saved(tmp_path, [85], number_format), STUDY).frame["score"][0] == 85


def test_each_cell_has_its_own_format_and_other_columns_stay_numbers(tmp_path):
    book = openpyxl.load_workbook(file := saved(tmp_path, [0.85, 62], "0%"))
    book.active["C5"].number_format = "General"
    book.save(file)
    assert read_table(file, STUDY).frame.rows() == [(70, "85%", 0.85), (70, "62", 62)]


def test_times_beside_plain_numbers(tmp_path):
    book = openpyxl.load_workbook(file := saved(tmp_path, [90 * SECOND, 62], "[mm]:ss"))
    book.active["C5"].number_format = book.active["D5"].number_format = "General"
    book.save(file)
    table = read_table(file, STUDY)
    assert table.frame.select("age", "score").rows() == [(70, "1:30"), (70, "62")]
    assert [cell.value for cell in written_back(table, tmp_path)[1][:3]] == [70, 62, 62]


@pytest.mark.parametrize(
    ("number_format", "texts"),
    [("0000", ["0007", "12345"]), ('"P"000', ["P007", "P12345"]), ("00\\-00", ["00-07", "123-45"])],
)
def test_leading_zeros(number_format, texts, tmp_path):
    table = read_table(saved(tmp_path, [7, 12345], number_format), STUDY)
    assert [row[2].value for row in written_back(table, tmp_path)] == texts


@pytest.mark.parametrize("first", ["CN", 1.5, True, dt.datetime(2020, 7, 1), None])
def test_words_that_a_study_may_name_reach_the_table(first, tmp_path):
    for words in (["NA", "None", "null", "N/A", "NaN"], ["ND", "-", "NA"]):
        cells = read_table(saved(tmp_path, [first, *words]), STUDY).frame["score"]
        assert cells.to_list()[1:] == words


def test_dates_among_words_go_back_as_dates(tmp_path):
    cells = [dt.datetime(2020, 7, 1), "NA"]
    table = read_table(saved(tmp_path, cells, "dd/mm/yyyy"), STUDY)
    assert [row[2].value for row in written_back(table, tmp_path)] == cells


def test_a_time_of_day_is_shown_where_there_is_one(tmp_path):
    row = {"day": dt.datetime(2020, 7, 1), "at": dt.datetime(2020, 7, 1, 9, 30)}
    write_frames([pl.DataFrame([row | {"old": dt.date(1899, 5, 1)}])], tmp_path / "out.xlsx")
    day, at, old = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert (day.number_format, at.number_format) == ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
    assert (at.value, old.value) == (row["at"], "1899-05-01")


def test_dates_come_back_without_a_time_of_day(tmp_path):
    day, noon = dt.datetime(2020, 3, 1), dt.datetime(2020, 3, 1, 12)
    book = openpyxl.Workbook()
    for row in (["day", "among words", "moment"], [day, day, day], [day, "unknown", noon]):
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    table = read_table(tmp_path / "in.xlsx")
    assert table.frame.rows() == [(day.date(), "2020-03-01", day), (day.date(), "unknown", noon)]
    write_frames([table.frame], tmp_path / "out.xlsx", table.notes)
    _, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert rows == [(day, day, day), (day, "unknown", noon)]
