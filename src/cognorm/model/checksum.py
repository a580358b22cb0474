"""The checksum that guards a norm file against edits."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

_EDITABLE = {"title", "id", "visit", "date", "weight", "label", "column", "born"}
"""The study's titles, labels and column names, which decide no score."""


def checksum(content: Mapping[str, Any]) -> str:
    """Compute the checksum of everything in a norm file but what may be edited."""
    study = _without_editable(content["study"])
    for kind in ("covariates", "tests"):
        study[kind] = {name: _without_editable(settings) for name, settings in study[kind].items()}
    return digest({**content, "study": study})


def _without_editable(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in _EDITABLE}


def digest(content: Any) -> str:
    """Hash JSON content, whatever its spacing, key order and spelling of numbers."""
    return hashlib.sha256(json.dumps(_as_floats(content), sort_keys=True).encode()).hexdigest()


def _as_floats(content: Any) -> Any:
    if type(content) in (float, int):
        return content + 0.0  # which also turns -0.0 into 0.0
    if isinstance(content, dict):
        return {key: _as_floats(value) for key, value in content.items()}
    return list(map(_as_floats, content)) if isinstance(content, list) else content
