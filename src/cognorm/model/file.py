"""The norm file: norms as JSON, in the present format or an earlier one."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError
from pydantic_core import to_json

from cognorm.base.errors import NormFileError, SettingError, StudyError
from cognorm.base.message import Message
from cognorm.base.schema import explain, read_text
from cognorm.model.checksum import checksum
from cognorm.model.coverage import typical_covariates
from cognorm.model.migration import format_1_checksum, from_format_1, from_format_2
from cognorm.model.record import NormRecord
from cognorm.model.scorer import assess

FORMAT = "cognorm-norms"
FORMAT_VERSION = 3
MAX_BYTES = 64 << 20


class _Version(NamedTuple):
    checksum: Callable[[dict[str, Any]], str]
    read: Callable[[dict[str, Any]], NormRecord]


_VERSIONS = {
    1: _Version(format_1_checksum, from_format_1),
    2: _Version(checksum, from_format_2),
    FORMAT_VERSION: _Version(checksum, NormRecord.model_validate),
}


def to_bytes(norms: NormRecord) -> bytes:
    content = _content(norms)
    content["checksum"] = checksum(content)
    return to_json(content) + b"\n"


def checksum_of(norms: NormRecord) -> str:
    """Compute the checksum that these norms would be saved with."""
    return checksum(_content(norms))


def _content(norms: NormRecord) -> dict[str, Any]:
    settings: dict[str, Any] = json.loads(norms.model_dump_json(exclude_none=True))
    return {"format": FORMAT, "format_version": FORMAT_VERSION} | settings


def read_norm_file(path: Path) -> tuple[NormRecord, str]:
    """Read a norm file of any format, and the checksum that it was saved with."""

    def damaged(cause: Message, *details: Message) -> NormFileError:
        return NormFileError(Message("damaged_norm_file", path=path, cause=cause), *details)

    try:
        content = json.loads(read_text(path, MAX_BYTES, NormFileError))
    except (ValueError, RecursionError):
        raise damaged(Message("not_json")) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise NormFileError("not_a_norm_file", path=path)
    if not isinstance(number := content.get("format_version"), int) or number < 1:
        raise damaged(Message("no_format_version"))
    if number > FORMAT_VERSION:
        raise NormFileError("newer_norm_file", path=path, version=number)

    version, misfit = _VERSIONS[number], Message("pieces_do_not_fit")
    try:
        if (saved := content.pop("checksum", None)) != version.checksum(content):
            raise damaged(Message("edited_after_saving"))
        del content["format"], content["format_version"]
        norms = version.read(content)
        if not all(_can_score(norms, name) for name in norms.tests):
            raise damaged(misfit)
    except ValidationError as error:
        raise damaged(misfit, *explain(error, 3)) from None
    except StudyError as error:
        raise damaged(misfit, *error.messages[1:]) from None
    except SettingError as error:
        raise damaged(misfit, Message("bad_settings", cause=error.messages[0])) from None
    except ValueError as error:
        raise damaged(misfit, Message("bad_settings", cause=error)) from None
    except (KeyError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise damaged(misfit) from None
    return norms, saved


def _can_score(norms: NormRecord, name: str) -> bool:
    """Whether better scores get a z that is finite and no lower, for a typical person."""
    fitted, test = norms.tests[name], norms.study.tests[name]
    scores = np.array(fitted.support.scores or (0.0, 1.0))
    with np.errstate(all="ignore"):
        standing, flags, _ = assess(
            norms.study, name, fitted, scores, typical_covariates(fitted, 2)
        )
    uncovered = flags["outside_norms"] | flags.get("no_entry", False)
    if fitted.conversion and (not fitted.has_z or np.any(uncovered)):
        return True
    z = standing.z
    return bool(np.isfinite(z).all() and (z[1] - z[0]) * test.sign >= 0)
