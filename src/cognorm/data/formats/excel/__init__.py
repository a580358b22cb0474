"""Excel and OpenDocument workbooks."""

from cognorm.data.formats.excel.reading import read
from cognorm.data.formats.excel.writing import MAX_COLUMNS, MAX_ROWS, Sheet, workbook, write

__all__ = ["MAX_COLUMNS", "MAX_ROWS", "Sheet", "read", "workbook", "write"]
