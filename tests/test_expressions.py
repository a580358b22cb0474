import math

import numpy as np
import pytest

from cognorm.study.expressions import parse

VALUES = {"a": np.array([4.0]), "b": np.array([10.0]), "TMT A": np.array([3.0]), "in": np.ones(1)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b - a * 2", 2),
        ("-a^2 + 2^3^2", 496),
        ("(a − b)² / `TMT A`", 12),
        ("ln(a) + log10(b) + sqrt(a)", math.log(4) + 3),
        ("min(a, b, 3) + max(a, b)", 13),
        ("(a <= 4) + (b < 10) + (a = 4) + (a != 4) + (3 < a < 4)", 2),
        ("in * 1e-1 + 007", 7.1),
    ],
)
def test_values(text, expected):
    assert parse(text)(VALUES) == pytest.approx([expected])


@pytest.mark.parametrize(
    "text",
    ["b / (a - 4)", "min(b / (a - 4), 1)", "ln(a - 4)", "sqrt(-a)", "(-a)^0.5", "b^b^b^b", "1/0<a"],
)
def test_what_is_undefined_has_no_value(text):
    assert np.isnan(parse(text)(VALUES)).all()


def test_a_comparison_with_a_missing_value_is_missing():
    assert np.isnan(parse("a <= 12")({"a": np.array([np.nan])})).all()


def test_names_come_in_order_and_once():
    assert parse("ln(b) - a / b").names == ("b", "a")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a +",
        "a b",
        "open(a)",
        "a[0]",
        "'a'",
        "a, b",
        "a // b",
        "min(a)",
        "1e999",
        "-" * 900 + "a",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="formula"):
        parse(text)
