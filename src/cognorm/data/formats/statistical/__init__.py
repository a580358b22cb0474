"""SPSS, Stata and SAS files, with their labels and missing codes."""

from cognorm.data.formats.statistical.reading import READERS, read
from cognorm.data.formats.statistical.writing import write

__all__ = ["READERS", "read", "write"]
