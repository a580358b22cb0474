"""A covariate's values in print."""

import numpy as np

from cognorm.base.arrays import Array
from cognorm.study.ages import format_age
from cognorm.study.roles import AGE
from cognorm.study.settings import Study


def in_years_and_months(study: Study, name: str, values: Array | float) -> bool:
    """Whether these are children's ages, which print as 7;6."""
    if name != AGE or not (age := study.numeric_age):
        return False
    return study.unit(AGE).lower().startswith("year") and bool(np.max(values) < age.adulthood)


def value_in_words(study: Study, name: str, value: float) -> str:
    """A level's name, a child's age, or a number."""
    if levels := study.covariates[name].levels:
        return list(levels)[int(value)]
    if in_years_and_months(study, name, value):
        return format_age(value, study.covariates[name])
    return f"{value:g}"
