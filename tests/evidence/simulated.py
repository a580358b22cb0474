"""Small synthetic studies whose truth is known."""

import numpy as np
import polars as pl

from cognorm.evidence.fits import read_fits

COVARIATES = {"age": {"bands": [50, 60, 75]}, "education": {"bands": [6, 13]}, "sex": {}}
OPEN = {"better": "higher", "range": [-1000, 1000]}
STUDY = {"covariates": COVARIATES, "tests": {"memory": OPEN}}
MIRRORED = {"covariates": COVARIATES, "tests": {"memory": OPEN | {"better": "lower"}}}


def people(size, seed=0, sd=lambda age: 8.0, shift=0.0):
    """memory = 100 - 0.5 age + education + 2 if male, with normal errors, in whole numbers."""
    rng = np.random.default_rng(seed)
    age, education = rng.integers(50, 91, size), rng.integers(6, 21, size)
    male = rng.random(size) < 0.5
    memory = 100 - 0.5 * age + education + 2 * male + shift + sd(age) * rng.normal(size=size)
    return pl.DataFrame(
        {
            "id": [f"person-{seed}-{number}" for number in range(size)],
            "age": age,
            "education": education,
            "sex": np.where(male, "male", "female"),
            "memory": memory.round(),
        }
    )


def fanning(age):
    """An SD that grows fivefold with age, which linear regression ignores."""
    return 3 + 0.3 * (age - 50)


def mirror(frame):
    return frame.with_columns(-pl.col("memory"))


def fits_of(frame, study=STUDY, method=None):
    return read_fits(frame, study, method)[0]
