"""The look of the workbook's first sheet, written from the top down."""

import math
from functools import cache
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from cognorm.publish import wording
from cognorm.publish.calculator.formulas import put_formula
from cognorm.study.measures import Covariate, Test

_BRAND, _QUIET, _LOW, _HIGH = "#12506B", "#566672", "#B3261E", "#17694A"
# Each column's heading, width and alignment.
_COLUMNS = {
    "name": ("Test", 32, "left"),
    "hint": ("", 21, "right"),
    "raw": ("Raw score", 11, "right"),
    "z": ("z", 7, "right"),
    "percentile": ("Percentile", 11, "right"),
    "interval": ("95% CI", 10, "center"),
    "t": ("T", 5, "right"),
    "scaled": ("Scaled", 8, "right"),
    "flag": ("Flag", 7, "center"),
    "label": ("Description", 38, "left"),
    "plot": ("← worse     better →", 26, "center"),
}
_AT = {key: column for column, key in enumerate(_COLUMNS)}
_LAST = len(_COLUMNS) - 1
_RULED = {"bottom": 1, "bottom_color": "#DDE4E9"}


class FrontSheet:
    """`row` is the next free row."""

    def __init__(self, book: Any, title: str) -> None:
        self.book, self.sheet = book, book.add_worksheet("Calculator")
        self.style = cache(lambda **style: book.add_format({"valign": "vcenter", **style}))
        for column, (_, width, _) in enumerate(_COLUMNS.values()):
            self.sheet.set_column(column, column, width)
        self.sheet.set_default_row(18)
        self.sheet.set_row(0, 34)
        banner: dict[str, Any] = {"bg_color": _BRAND, "font_color": "white", "indent": 1}
        self._across(0, 0, title, bold=True, font_size=16, **banner)
        self._across(1, 0, "Score calculator. Type in the yellow cells.", **banner)
        self.row, self._table = 3, 0

    def heading(self, text: str) -> None:
        self._across(self.row, 0, text, bold=True, font_color=_BRAND, bg_color="#EDF4F7")
        self.row += 1

    def field(
        self,
        label: str,
        hint: str,
        allowed: Covariate | Test | str,
        value: float | None = None,
        in_table: bool = False,
    ) -> str:
        """The address of a new input cell. `allowed` may be the address of a list of levels."""
        row, column = self.row, _AT["raw"]
        self._label(label, hint, **(_RULED if in_table else {}))
        box = {"bg_color": "#FFF9E0", "border": 1, "border_color": "#B9A85C", "align": "right"}
        self.sheet.write(row, column, value, self.style(locked=False, **box))
        rule: dict[str, Any]
        if isinstance(allowed, str):
            rule = {"validate": "list", "source": f"={allowed}", "error_message": "Choose one."}
        else:
            low, high = (min(max(end, -1e15), 1e15) for end in allowed.range)
            rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}
            rule["error_message"] = f"Enter {wording.possible(allowed)}, or leave it blank."
        self.sheet.data_validation(row, column, row, column, rule | {"error_title": "Not possible"})
        return self.input_at(row)

    def input_at(self, row: int) -> str:
        return "Calculator!" + xl_rowcol_to_cell(row, _AT["raw"], True, True)

    def refusal(self, row: int, formula: str) -> None:
        self._across(
            row, _AT["z"], formula, True, font_color=_LOW, bold=True, indent=1, shrink=True
        )

    def table_head(self, has_intervals: bool) -> None:
        for column, (text, _, align) in enumerate(_COLUMNS.values()):
            style = self.style(bold=True, bottom=2, align=align)
            self.sheet.write_string(self.row + 1, column, text, style)
        if not has_intervals:
            self.sheet.set_column(_AT["interval"], _AT["interval"], options={"hidden": True})
        self.row = self._table = self.row + 2

    def composite(self) -> int:
        self.sheet.write_blank(self.row, _AT["raw"], None, self.style(**_RULED))
        self._label("Composite", "", bold=True, **_RULED)
        return self.row - 1

    def results(self, row: int, formulas: dict[str, str]) -> None:
        looks: dict[str, dict[str, Any]] = {
            key: {"num_format": f'[<{low}]"<{low}";[>{high}]">{high}";0'}
            for key, (low, high) in wording.PRINTED_RANGES.items()
        }
        looks["z"] = {"num_format": "0.00", "bold": True}
        looks["label"] = {"shrink": True}
        looks["plot"] = {"font_name": "Courier New", "font_size": 9, "font_color": _BRAND}
        for key in list(_COLUMNS)[_AT["z"] :]:
            style = self.style(align=_COLUMNS[key][2], **_RULED, **looks.get(key, {}))
            put_formula(self.sheet, row, _AT[key], formulas.get(key, '""'), style)

    def findings(self, formulas: list[str]) -> None:
        self._colour_table()
        for index, formula in enumerate(formulas):
            self._across(self.row + 1 + index, 0, formula, True, bold=not index, font_size=12)
        self.row += len(formulas) + 2

    def finish(self, notes: list[tuple[str, str]], last_word: str) -> None:
        for name, text in notes:
            line = f"{name}{'' if name.endswith(']') else ':'} {text}"
            self.sheet.set_row(self.row, 3 + 12 * math.ceil(len(line) / 190))
            self._across(self.row, 0, line, font_size=9, font_color=_QUIET, text_wrap=True)
            self.row += 1
        self._across(self.row, 0, last_word, font_size=9, bold=True)
        self.sheet.hide_gridlines(2)
        self.sheet.set_selection(4, _AT["raw"], 4, _AT["raw"])
        self.sheet.set_landscape()
        self.sheet.set_margins(0.4, 0.4, 0.4, 0.4)
        self.sheet.fit_to_pages(1, 1 if self.row < 70 else 0)
        self.sheet.protect()  # without a password: against slips, and so that Tab finds the fields

    def _label(self, label: str, hint: str, **style: Any) -> None:
        self.sheet.write_string(self.row, 0, label, self.style(shrink=True, **style))
        quiet = self.style(font_color=_QUIET, font_size=9, align="right", indent=1, **style)
        self.sheet.write_string(self.row, _AT["hint"], hint, quiet)
        self.row += 1

    def _across(self, row: int, first: int, text: str, formula: bool = False, **style: Any) -> None:
        self.sheet.merge_range(row, first, row, _LAST, "", self.style(**style))
        if formula:
            put_formula(self.sheet, row, first, text, self.style(**style))
        else:
            self.sheet.write_string(row, first, text, self.style(**style))

    def _colour_table(self) -> None:
        flag, label = (
            xl_rowcol_to_cell(self._table, _AT[k], False, True) for k in ("flag", "label")
        )
        for condition, look in {
            f'={flag}="Low"': {"font_color": _LOW, "bg_color": "#FBECEB"},
            f'={flag}="High"': {"font_color": _HIGH, "bg_color": "#E9F5EF"},
            f'=LEFT({label},4)="No z"': {"font_color": "#8A5300", "italic": True},
        }.items():
            rule = {"type": "formula", "criteria": condition, "format": self.book.add_format(look)}
            self.sheet.conditional_format(self._table, _AT["z"], self.row - 1, _LAST, rule)
