"""A patient's age from their dates of birth and of testing. Element-wise, like the scorer."""

from typing import Any

import numpy as np

from cognorm.model.derived import without_float_error
from cognorm.model.scorer import Cell
from cognorm.study.ages import date_in_years
from cognorm.study.measures import Covariate

BORN, TESTED = "@born", "@tested"
"""The entries for the two dates. Each holds a number such as 20150820."""


def age_from_dates(age: Covariate, typed: Cell, born: Cell, tested: Cell) -> tuple[Cell, Any, Any]:
    """The age, whether it came from the dates, and whether they are at fault.

    They are if they are in the wrong order, or a typed age is not theirs, give or take rounding.
    """
    years = years_between(born.value, tested.value)
    dated = born.has_number & tested.has_number
    gap = years - typed.value / age.units_a_year
    is_whole_years = np.floor(typed.value) == typed.value if age.units_a_year == 1 else np.False_
    agrees = (gap > np.where(is_whole_years, -0.5, -0.1)) & (gap < np.where(is_whole_years, 1, 0.1))
    clash = dated & ((years < 0) | (typed.has_number & np.logical_not(agrees)))
    wrong = clash | born.unreadable | tested.unreadable
    left_to_typed = np.logical_not(dated | wrong)
    cell = Cell(
        value=np.where(dated, without_float_error(years * age.units_a_year), typed.value),
        blank=typed.blank & left_to_typed,
        coded=typed.coded & left_to_typed,
        unreadable=typed.unreadable | wrong,
    )
    return cell, dated & np.logical_not(wrong), wrong


def years_between(earlier: Any, later: Any) -> Any:
    return _in_years(later) - _in_years(earlier)


def _in_years(date: Any) -> Any:
    year, months = np.floor(date / 10_000), np.floor(date / 100)
    return date_in_years(year, months - 100 * year, date - 100 * months)
