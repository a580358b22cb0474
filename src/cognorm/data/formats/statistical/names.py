"""Column names that SPSS and Stata accept."""

import re

_SPSS_RESERVED = re.compile("all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with", re.IGNORECASE)
_STATA_RESERVED = re.compile(
    r"_all|_b|byte|_coef|_cons|double|float|if|in|int|long|_n|_N|_pi|_pred|_rc|_se|_skip"
    r"|strL|using|with"
)
_MAX_SPSS_BYTES, _MAX_STATA_CHARACTERS = 64, 32


def legal_names(columns: list[str], spss: bool) -> dict[str, str]:
    """A distinct name for each column. One that is legal already is kept."""
    legal = _spss_name if spss else _stata_name
    identity = str.casefold if spss else str
    names: dict[str, str] = {}
    taken: set[str] = set()
    # Legal names go first, so that no altered name takes one of them.
    for column in sorted(columns, key=lambda column: legal(column) != column):
        name, copy = legal(column), 1
        while identity(name) in taken:
            copy += 1
            name = legal(column, f"_{copy}")
        names[column] = name
        taken.add(identity(name))
    return {column: names[column] for column in columns}


def within_bytes(text: str, limit: int) -> str:
    return text.encode()[:limit].decode(errors="ignore")


def _spss_name(column: str, ending: str = "") -> str:
    name = _only_letters_digits_and("_.@#$", column)
    name = name if name[:1].isalpha() else f"v{name}"
    name = within_bytes(name, _MAX_SPSS_BYTES - len(ending)).rstrip(".") + ending
    return f"{name}_" if _SPSS_RESERVED.fullmatch(name) else name


def _stata_name(column: str, ending: str = "") -> str:
    name = _only_letters_digits_and("_", column)
    name = name if name and not name[0].isdigit() else f"v{name}"
    if re.match(r"str\d", name):  # the library takes any such name for a type's
        name = f"v{name}"
    name = name[: _MAX_STATA_CHARACTERS - len(ending)] + ending
    return f"{name}_" if _STATA_RESERVED.fullmatch(name) else name


def _only_letters_digits_and(others: str, column: str) -> str:
    return "".join(c if c.isalpha() or c in "0123456789" + others else "_" for c in column.strip())
