"""The words around one person's scores, shared by the terminal, the pages and the workbook."""

import math
from string import ascii_lowercase

from cognorm.clinical.whole import NO_CORRELATIONS
from cognorm.model.record import NormRecord
from cognorm.model.status import MEANINGS
from cognorm.publish.overview import sample_line
from cognorm.study.measures import Test
from cognorm.study.possible import possible as possible
from cognorm.study.settings import Study

DISCLAIMER = "cognorm describes test scores. It does not diagnose."
HOW_TO_READ = "A negative z always means worse. Labels follow the AACN consensus of 2020."
ABOUT_INTERVALS = (
    "The 95% interval reflects the number of controls, and not the test's reliability."
)
STATUS_WORDS = {
    word: (word.replace("_", " "), meaning.replace("a covariate", "a patient detail"))
    for word, meaning in MEANINGS.items()
}
"""For each status, a short name and its meaning."""

# Sentences with gaps, which the calculators fill as Python does.
SENTENCES = {
    "counts": "Low scores (z ≤ {cut}): {lows} of {taken}. High scores: {highs}.",
    "base_rate": "{rate}% of healthy people have {lows} or more low scores on these tests.",
    "no_base_rate": f"{NO_CORRELATIONS}, so they cannot say how common that is.",
}
PRINTED_RANGES = {"percentile": (1, 99), "t": (1, 99), "scaled": (1, 19), "rate": (0.1, 99.9)}
"""A figure beyond these ends is printed as "<1" or ">99"."""


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def heading(study: Study, name: str) -> str:
    return study.measure(name).label or (capital(name) if name in study.covariates else name)


def range_hint(test: Test) -> str:
    """Such as "0–300 seconds"."""
    low, high = test.range
    dash = "–" if low >= 0 else " to "
    span = f"{low:g}{dash}{high:g}" if math.isfinite(high - low) else ""
    return f"{span} {test.unit or ''}".strip()


def coverage_hint(norms: NormRecord, name: str) -> str:
    """The span of a numeric covariate among the controls."""
    lows, highs = zip(*(test.support.ranges[name] for test in norms.tests.values()), strict=True)
    unit = norms.study.covariates[name].unit or ""
    low, high = (
        f"{end:.3g}" if abs(end) < 100 else f"{end:.0f}" for end in (min(lows), max(highs))
    )
    return f"Norms cover {low} to {high} {unit}".strip()


def caution_marks(study: Study, names: list[str]) -> dict[str, str]:
    """A footnote letter for each distinct caution among these tests."""
    texts = dict.fromkeys(filter(None, (study.tests[name].caution for name in names)))
    return {
        text: ascii_lowercase[index % 26] * (1 + index // 26) for index, text in enumerate(texts)
    }


def provenance(norms: NormRecord) -> list[tuple[str, str]]:
    """Whom the norms rest on, and where they come from."""
    parents = "; then ".join(parent.title for parent in norms.parents)
    adapted = f" Adapted to them from: {parents}." if parents else ""
    facts = [("Sample", sample_line(norms) + adapted)]
    if citation := norms.citation:
        facts += [
            ("Source", citation.reference),
            ("Verified", citation.verified or ""),
            ("Assumed", " ".join(citation.assumptions)),
        ]
    else:
        methods = dict.fromkeys(fitted.method for fitted in norms.tests.values())
        facts.append(("Method", ", ".join(methods)))
    return [(name, text) for name, text in facts if text]


def has_intervals(norms: NormRecord) -> bool:
    return any(fitted.distribution.uncertainty for fitted in norms.tests.values())


def how_to_read(norms: NormRecord) -> str:
    return f"{HOW_TO_READ} {ABOUT_INTERVALS}" if has_intervals(norms) else HOW_TO_READ
