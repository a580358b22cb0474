"""Excel and OpenDocument workbooks."""

from cognorm.data.formats.excel.reading import read
from cognorm.data.formats.excel.writing import MOST_COLUMNS, MOST_ROWS, Sheet, workbook, write

__all__ = ["MOST_COLUMNS", "MOST_ROWS", "Sheet", "read", "workbook", "write"]
