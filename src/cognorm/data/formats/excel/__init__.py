"""Excel and OpenDocument workbooks."""

from cognorm.data.formats.excel.reading import read
from cognorm.data.formats.excel.sheet import MAX_COLUMNS, MAX_ROWS
from cognorm.data.formats.excel.writing import write

__all__ = ["MAX_COLUMNS", "MAX_ROWS", "read", "write"]
