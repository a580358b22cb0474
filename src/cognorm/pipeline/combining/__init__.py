"""One battery from several norms. Each test keeps its own covariates, coverage and source."""

from cognorm.pipeline.combining.battery import combine
from cognorm.pipeline.combining.saved import read_saved

__all__ = ["combine", "read_saved"]
