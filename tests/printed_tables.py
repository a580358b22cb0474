"""Reads printed tables as a person would, from their text alone."""

import re

import numpy as np


def printed(tables, name):
    return next(sheet for sheet in tables.sheets if sheet.name == name).printed


def holds(text, value, step=1):
    """Whether a band or range, such as "25–29", "80+" or "≤12", takes in the value."""
    if text == "–":
        return False
    ends = [float(number) for number in re.findall(r"-?[\d.]+", text)]
    low = -np.inf if text.startswith("≤") else ends[0]
    high = np.inf if text.startswith("≥") or text.endswith("+") else ends[-1]
    return low <= value < high + step


def fifth_percentile_cell(tables, test, age, education, sex):
    (cell,) = [
        cell
        for table in printed(tables, f"{test} cut-offs")
        if "5th percentile" in table.caption
        for row in table.rows[1:]
        if (row[0] == sex or table.caption.endswith(f"sex {sex}"))
        and holds(row[table.rows[0].index("Age")], age)
        for heading, cell in zip(table.rows[0], row, strict=True)
        if heading.startswith("Education") and holds(heading.split("\n")[1], education)
    ]
    return cell


def formula_z(tables, test, raw, age, education, sex):
    (equations,), (lookup,) = (printed(tables, f"{test} {k}") for k in ("formula", "normalised"))
    cells = [cell for row in lookup.rows[1:] for cell in row if cell != "–"]
    rows = list(zip(cells[::2], cells[1::2], strict=True))
    normalised = {r: next(float(n) for text, n in rows if holds(text, r)) for r in set(raw)}
    names = {"age": age, "education": education, "sex": sex}
    names["Normalised"] = np.array([normalised[r] for r in raw])
    for step, text in equations.rows[2:]:
        text = re.sub(r"\[sex is (\w+)\]", r"(sex == '\1')", text)
        names[step] = eval(text.replace("×", "*").replace("²", "**2").replace("³", "**3"), names)
    return names["z"]
