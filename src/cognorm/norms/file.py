"""Opening a norm file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from cognorm.errors import NormFileError, StudyError
from cognorm.norms.migration import format_1_checksum, from_format_1
from cognorm.norms.norms import FORMAT_VERSION, Norms, checksum
from cognorm.norms.scorer import assess
from cognorm.output import TABLE_EXTENSIONS, PathArg
from cognorm.schema import explain, read_text

MOST_BYTES = 64 << 20
_REMEDY = "Restore it from a copy, or fit the norms again."
_FORMATS: dict[Any, tuple[Callable[..., str], Callable[..., Norms]]] = {
    1: (format_1_checksum, from_format_1),
    FORMAT_VERSION: (checksum, Norms.model_validate),
}
"""For each format version, its checksum and its reader."""


def load(source: PathArg) -> Norms:
    """Norms from a saved `.json` file, a published-norms `.toml` file or a built-in name."""
    path = Path(source)
    if path.suffix.lower() == ".toml" or not (path.suffix or path.is_file()):
        from cognorm.published import load_published

        return load_published(source)
    if path.suffix.lower() in TABLE_EXTENSIONS:
        raise NormFileError(f"{path} is a data file, not a norm file. Name the norms first.")
    try:
        content = json.loads(read_text(path, MOST_BYTES, NormFileError))
    except (ValueError, RecursionError):
        raise NormFileError(f"{path} is not a norm file, or is damaged. {_REMEDY}") from None
    if not isinstance(content, dict) or content.get("format") != "cognorm-norms":
        raise NormFileError(f"{path} is not a norm file. `cognorm fit` writes those.")
    if (version := content.get("format_version")) not in tuple(_FORMATS):
        newer = isinstance(version, int) and version > FORMAT_VERSION
        raise NormFileError(
            f"{path} is from a newer cognorm (format {version}). Upgrade cognorm to open it."
            if newer
            else f"{path} is damaged: it has no format version. {_REMEDY}"
        )
    saved, (checksum_of, read) = content.pop("checksum", None), _FORMATS[version]
    try:
        if saved != checksum_of(content):
            raise NormFileError(
                f"{path} is damaged: its figures changed after it was saved, or a setting that "
                f"decides a score did. {_REMEDY}"
            )
        norms = read(content)
    except ValidationError as error:
        raise NormFileError(f"{path} is damaged. {_REMEDY}\n{explain(error, 3)}") from None
    except (ValueError, StudyError) as error:
        raise NormFileError(f"{path} is damaged. {_REMEDY}\n{error}") from None
    except (KeyError, TypeError, AttributeError):
        raise NormFileError(f"{path} is damaged: its pieces do not fit. {_REMEDY}") from None
    for name in norms.tests:
        if not _can_score(norms, name):
            raise NormFileError(f'{path} is damaged: the pieces of "{name}" do not fit. {_REMEDY}')
    return norms


def _can_score(norms: Norms, name: str) -> bool:
    """Whether better scores get a z that is finite and no lower, on the lowest covariates."""
    fitted, test = norms.tests[name], norms.study.tests[name]
    support = fitted.support
    try:
        people = {
            key: np.full(2, support.levels[key].index(True) if c.levels else support.ranges[key][0])
            for key, c in norms.study.covariates.items()
        }
        with np.errstate(all="ignore"):
            scores = np.array(support.scores or (0.0, 1.0))
            z = assess(norms.study, name, fitted, scores, people).standing.z
    except (KeyError, ValueError, ZeroDivisionError):
        return False
    return bool(np.isfinite(z).all() and (z[1] - z[0]) * test.sign >= 0)
