"""A data file, with the options that few files need."""

import codecs
from dataclasses import dataclass

from cognorm.base.errors import DataError


@dataclass(frozen=True)
class Source:
    """A data file, with the options that few files need.

    It can be given wherever the path of a data file can.

    Parameters
    ----------
    path : str
        The file. Its extension tells its format.
    sheet : str, optional
        The worksheet to read from a workbook, whatever its case. By default, the one that has the
        study's columns.
    encoding : str, optional
        The encoding of a text, SPSS, Stata or SAS file, such as "cp1250". Text in UTF-8, UTF-16 or
        Windows-1252 needs none.

    Examples
    --------
    Score a file that was saved in a Central European encoding:

    >>> from pathlib import Path
    >>> import cognorm
    >>> text = "name,age,education,sex,ANIMALS\\nDvořák,72,12,male,14\\n"
    >>> _ = Path("patients.csv").write_text(text, encoding="cp1250")
    >>> patients = cognorm.Source("patients.csv", encoding="cp1250")
    >>> cognorm.load("uds3").score(patients)["name"].to_list()
    ['Dvořák']
    """

    path: str
    sheet: str | None = None
    encoding: str | None = None

    def __fspath__(self) -> str:
        return str(self.path)

    def codec(self) -> str | None:
        """The standard name of `encoding`."""
        if not self.encoding:
            return None
        try:
            "a".encode(self.encoding)  # unlike a lookup, this refuses codecs such as "hex"
        except (LookupError, UnicodeError):
            raise DataError("unknown_encoding", value=self.encoding) from None
        return codecs.lookup(self.encoding).name
