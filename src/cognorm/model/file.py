"""The norm file: norms as JSON, in the present format or an earlier one."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from cognorm.base.errors import NormFileError, StudyError
from cognorm.base.schema import explain, read_text
from cognorm.model.checksum import checksum
from cognorm.model.coverage import typical_covariates
from cognorm.model.migration import format_1_checksum, from_format_1
from cognorm.model.record import NormRecord
from cognorm.model.scorer import assess

_FORMAT, FORMAT_VERSION = "cognorm-norms", 2
MAX_BYTES = 64 << 20
_REMEDY = "Restore it from a copy, or fit the norms again."
_FORMATS: dict[Any, tuple[Callable[..., str], Callable[..., NormRecord]]] = {
    1: (format_1_checksum, from_format_1),
    FORMAT_VERSION: (checksum, NormRecord.model_validate),
}
"""For each format version, its checksum and its reader."""


def to_bytes(norms: NormRecord) -> bytes:
    content = {"format": _FORMAT, "format_version": FORMAT_VERSION}
    content |= json.loads(norms.model_dump_json(exclude_none=True))
    content["checksum"] = checksum(content)
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def read_norm_file(path: Path) -> NormRecord:
    try:
        content = json.loads(read_text(path, MAX_BYTES, NormFileError))
    except (ValueError, RecursionError):
        raise NormFileError(f"{path} is not a norm file, or is damaged. {_REMEDY}") from None
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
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
        del content["format"], content["format_version"]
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


def _can_score(norms: NormRecord, name: str) -> bool:
    """Whether better scores get a z that is finite and no lower, for a typical person."""
    fitted, test = norms.tests[name], norms.study.tests[name]
    try:
        covariates = typical_covariates(fitted, 2)
        with np.errstate(all="ignore"):
            scores = np.array(fitted.support.scores or (0.0, 1.0))
            z = assess(norms.study, name, fitted, scores, covariates).standing.z
    except (KeyError, ValueError, ZeroDivisionError):
        return False
    return bool(np.isfinite(z).all() and (z[1] - z[0]) * test.sign >= 0)
