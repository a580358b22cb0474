"""Excel and OpenDocument workbooks."""

from cognorm.data.formats.excel.reading import read
from cognorm.data.formats.excel.writing import MAX_COLUMNS, MAX_ROWS, workbook, write, write_frame

__all__ = ["MAX_COLUMNS", "MAX_ROWS", "read", "workbook", "write", "write_frame"]
