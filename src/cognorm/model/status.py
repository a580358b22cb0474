"""The words that qualify a score, or say why it has no z."""

from typing import Any

WITH_Z = {
    "floor": "the worst possible score",
    "ceiling": "the best possible score",
    "sparse": "few controls resemble this person, so the interval is wide",
    "clamped": "a covariate was counted as the nearest value that the study allows",
    "extrapolated": "a covariate is slightly outside the controls' range, and scored at its edge",
    "beyond_controls": "the score is more extreme than any control's",
}
WITHOUT_Z = {
    "outside_norms": "the norms do not cover people like this",
    "missing": "the score is blank",
    "special_code": "the score is a missing-value code",
    "invalid_score": "the score is not a possible one",
    "missing_covariate": "a covariate is blank or coded as missing",
    "invalid_covariate": "a covariate is not a possible value",
    "first_visit": "there is no earlier score to compare with",
}
MEANINGS = WITH_Z | WITHOUT_Z
WORDS = tuple(MEANINGS)

Flags = dict[str, Any]
"""For each status word that can apply, where it does."""


def status_text(code: int) -> str:
    """The status for a code whose bit i stands for `WORDS[i]`."""
    return ";".join(word for bit, word in enumerate(WORDS) if code >> bit & 1) or "ok"
