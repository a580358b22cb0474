"""The built-in norms and study files, in words."""

import textwrap

from cognorm.library.catalogue import built_in
from cognorm.library.file import load_published
from cognorm.methods import METHODS
from cognorm.model.record import NormRecord
from cognorm.publish.overview import all_notes
from cognorm.study.settings import Study

_WIDTH = 100


def describe_built_in() -> str:
    parts = ["Built-in norms. Give a name wherever a command asks for NORMS."]
    for name, file in built_in("norms").items():
        norms = load_published(file)
        parts.append(_entry(name, norms.study, _facts(norms)))
    parts.append("Ready study files. Fit your own controls with: cognorm fit DATA --study NAME")
    for name, file in built_in("study").items():
        study = Study.load(file)
        parts.append(_entry(name, study, [("Controls", study.keep)]))
    methods = (f"  {name:<17}{method.description}" for name, method in METHODS.items())
    parts.append("\n".join(["Methods for your own controls. Each sets a score against:", *methods]))
    parts.append("To edit norms or a study: cognorm copy norms NAME, or cognorm copy study NAME")
    return "\n\n".join(parts)


def _facts(norms: NormRecord) -> list[tuple[str, str | None]]:
    assert norms.citation
    ranges = next(iter(norms.tests.values())).support.ranges
    return [
        (
            "Covers",
            ", ".join(f"{name} {low:g} to {high:g}" for name, (low, high) in ranges.items()),
        ),
        ("Population", norms.citation.population),
        ("Source", norms.citation.reference),
        ("Verified", norms.citation.verified),
        *(("Assumed", text) for text in norms.citation.assumptions),
        *(("Caution", text) for text in all_notes(norms)),
    ]


def _entry(name: str, study: Study, facts: list[tuple[str, str | None]]) -> str:
    columns = ", ".join(
        key if key == covariate.column else f"{key} ({covariate.column})"
        for key, covariate in study.covariates.items()
    )
    lines = [
        textwrap.fill(text, _WIDTH, initial_indent=f"  {heading:<12}", subsequent_indent=" " * 14)
        for heading, text in [("Tests", ", ".join(study.tests)), ("Covariates", columns), *facts]
        if text
    ]
    return "\n".join([f"{name}: {study.title}", *lines])
