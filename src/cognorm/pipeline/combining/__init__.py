"""One battery from several norms. Each test keeps its own covariates, coverage and source."""

from cognorm.pipeline.combining.battery import combine

__all__ = ["combine"]
