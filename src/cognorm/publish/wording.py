"""The words around one person's scores, shared by the terminal, the pages and the workbook."""

import math
from functools import reduce
from string import ascii_lowercase
from typing import Any

from cognorm.base.message import Message
from cognorm.model.record import NormRecord
from cognorm.publish.overview import sample_line
from cognorm.study.ages import format_age
from cognorm.study.measures import Score
from cognorm.study.roles import AGE
from cognorm.study.settings import Study

AACN_KINDS = (
    "aacn_exceptionally_low",
    "aacn_below_average",
    "aacn_low_average",
    "aacn_average",
    "aacn_high_average",
    "aacn_above_average",
    "aacn_exceptionally_high",
    "aacn_within_normal",
)
"""The message for each band of `scales.aacn_band`."""
_STATUS_NAMES = {
    "floor": "status_floor",
    "ceiling": "status_ceiling",
    "sparse": "status_sparse",
    "clamped": "status_clamped",
    "extrapolated": "status_extrapolated",
    "beyond_controls": "status_beyond_controls",
}
_STATUS_MEANINGS = {
    "floor": "meaning_floor",
    "ceiling": "meaning_ceiling",
    "sparse": "meaning_sparse",
    "clamped": "meaning_clamped",
    "extrapolated": "meaning_extrapolated",
    "beyond_controls": "meaning_beyond_controls",
    "outside_norms": "meaning_outside_norms",
    "missing": "meaning_missing",
    "special_code": "meaning_special_code",
    "unable": "meaning_unable",
    "inconsistent": "meaning_inconsistent",
    "invalid_score": "meaning_invalid_score",
    "missing_covariate": "meaning_missing_covariate",
    "invalid_covariate": "meaning_invalid_covariate",
    "first_visit": "meaning_first_visit",
}


def say(kind: str, /, **facts: Any) -> str:
    """The catalogue's words. Every word that a clinician reads comes from `clinic.toml`."""
    return Message(kind, **facts).text()


def status_name(word: str) -> str:
    return say(_STATUS_NAMES[word])


def status_meaning(word: str) -> str:
    return say(_STATUS_MEANINGS[word])


def domain_heading(domain: str | None) -> str:
    return capital(domain) if domain else say("heading_other_domain")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def heading(study: Study, name: str) -> str:
    return study.measure(name).label or (capital(name) if name in study.covariates else name)


def range_hint(score: Score) -> str:
    """Such as "0–300 seconds; 996 if unable"."""
    hint = _range_and_unit(score)
    return say("hint_unable", hint=hint, codes=score.unable).lstrip("; ") if score.unable else hint


def _range_and_unit(test: Score) -> str:
    low, high = test.range
    unit = test.unit or ""
    if not math.isfinite(high - low):
        return unit
    kind = "hint_range" if low >= 0 else "hint_signed_range"
    return say(kind, low=low, high=high, unit=unit).strip()


def coverage_hint(norms: NormRecord, name: str) -> str:
    """The span of a numeric covariate among the controls."""
    if not (spans := norms.spans(name)):
        return ""
    lows, highs = zip(*spans, strict=True)
    covariate = norms.study.covariates[name]
    unit = covariate.unit or ""
    low, high = (
        f"{end:.3g}" if abs(end) < 100 else f"{end:.0f}" for end in (min(lows), max(highs))
    )
    if covers_children(norms, name):
        low, high = (format_age(end, covariate) for end in (min(lows), max(highs)))
    return say("hint_coverage", low=low, high=high, unit=unit).strip()


def covers_children(norms: NormRecord, name: str) -> bool:
    """Whether the covariate is age, and some of the controls were children."""
    adulthood = norms.study.covariates[name].adulthood
    return name == AGE and any(low < adulthood for low, _ in norms.spans(name))


def caution_marks(study: Study, names: list[str]) -> dict[str, str]:
    """A footnote letter for each distinct caution among these tests."""
    texts = dict.fromkeys(filter(None, (study.tests[name].caution for name in names)))
    marks = {}
    for index, text in enumerate(texts):
        repeats, letter = divmod(index, len(ascii_lowercase))
        marks[text] = ascii_lowercase[letter] * (repeats + 1)  # after z come aa, bb and so on
    return marks


def provenance(norms: NormRecord) -> list[tuple[str, str]]:
    """Whom the norms rest on, and where they come from."""
    sample = sample_line(norms)
    if titles := [parent.title for parent in norms.parents]:
        parents = reduce(lambda a, b: say("footer_adapted_again", earlier=a, later=b), titles)
        sample += " " + say("footer_adapted", parents=parents)
    facts = [("footer_sample", sample)]
    if citation := norms.citation:
        facts += [
            ("footer_source", citation.reference),
            ("footer_verified", citation.verified or ""),
            ("footer_assumed", " ".join(citation.assumptions)),
        ]
    else:
        methods = dict.fromkeys(fitted.method for fitted in norms.tests.values())
        facts.append(("footer_method", ", ".join(methods)))
    return [(say(kind), text) for kind, text in facts if text]


def has_intervals(norms: NormRecord) -> bool:
    return any(fitted.distribution.uncertainty for fitted in norms.tests.values())


def how_to_read(norms: NormRecord) -> str:
    advice = [say("footer_how_to_read")]
    if has_intervals(norms):
        advice.append(say("footer_intervals"))
    return " ".join(advice)
