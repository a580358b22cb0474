import polars as pl
import pytest
from evidence.simulated import MIRRORED, STUDY, fits_of, people

from cognorm.evidence.findings import examine
from cognorm.evidence.view import View
from cognorm.publish.report.cautions import cautions

MEMORY = people(300)
VOCABULARY = MEMORY.with_columns(pl.col("memory") + pl.col("age"))


@pytest.mark.parametrize(
    ("controls", "study", "doubted"),
    [
        (MEMORY, STUDY, False),
        (MEMORY, MIRRORED, True),
        (VOCABULARY, STUDY, False),
        (VOCABULARY, MIRRORED, True),
    ],
)
def test_a_direction_that_is_the_wrong_way_round_is_doubted(controls, study, doubted):
    fits = fits_of(controls, study, "linear")
    found = cautions(View(fits), examine(fits, ["linear"], folds=2))
    assert ("direction" in [caution.topic for caution in found]) == doubted
