"""The words around one person's scores, shared by the terminal, the pages and the workbook."""

import math
from collections.abc import Collection, Iterable
from functools import reduce
from string import ascii_lowercase
from typing import Any, NamedTuple

from cognorm.base.language import local_name, local_number
from cognorm.base.message import Message
from cognorm.clinical.true_score import has_true_score
from cognorm.evidence.values import in_years_and_months, value_in_words
from cognorm.model.provenance import Provenance, SampleSummary
from cognorm.model.record import NormRecord
from cognorm.model.screening import notes_on_screening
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
    "cliff": "status_cliff",
}
_STATUS_MEANINGS = {
    "floor": "meaning_floor",
    "ceiling": "meaning_ceiling",
    "sparse": "meaning_sparse",
    "clamped": "meaning_clamped",
    "extrapolated": "meaning_extrapolated",
    "beyond_controls": "meaning_beyond_controls",
    "cliff": "meaning_cliff",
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


_MAX_LISTED_LEVELS = 6
_MAX_LEVELS_TEXT = 120


class Source(NamedTuple):
    """The `facts` about some tests' norms. They have a `mark` if other tests have other sources."""

    mark: str
    facts: list[tuple[str, str]]


def say(kind: str, /, **facts: Any) -> str:
    """The catalogue's words. Every word that a clinician reads comes from `clinic.toml`."""
    return Message(kind, **facts).text()


def disclaimer() -> str:
    """It ends with how far a translation can be trusted."""
    return " ".join([say("footer_disclaimer"), say("footer_translation")]).strip()


def status_name(word: str) -> str:
    return say(_STATUS_NAMES[word])


def status_meaning(word: str) -> str:
    return say(_STATUS_MEANINGS[word])


def domain_heading(domain: str | None) -> str:
    return capital(local_name(domain)) if domain else say("heading_other_domain")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def heading(study: Study, name: str) -> str:
    label = study.label(name)
    return capital(label) if name in study.covariates and not study.measure(name).label else label


def range_hint(score: Score) -> str:
    """Such as "0–300 seconds; 996 if unable"."""
    hint = _range_and_unit(score)
    return say("hint_unable", hint=hint, codes=score.unable).lstrip("; ") if score.unable else hint


def _range_and_unit(test: Score) -> str:
    low, high = test.range
    unit = local_name(test.unit or "")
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
    unit = local_name(covariate.unit or "")
    low, high = (
        f"{end:.3g}" if abs(end) < 100 else f"{end:.0f}" for end in (min(lows), max(highs))
    )
    if covers_children(norms, name) and covariate.units_a_year == 1:  # months are typed as such
        low, high = (format_age(end, covariate) for end in (min(lows), max(highs)))
    return say("hint_coverage", low=local_number(low), high=local_number(high), unit=unit).strip()


def covers_children(norms: NormRecord, name: str) -> bool:
    """Whether the covariate is age, and some of the controls were children."""
    adulthood = norms.study.covariates[name].adulthood
    return name == AGE and any(low < adulthood for low, _ in norms.spans(name))


def caution(norms: NormRecord, name: str) -> str:
    """The study's caution about a test, and the fit's warning that its controls were screened."""
    screening = map(str, notes_on_screening(norms.tests[name].notes))
    return " ".join(filter(None, [norms.study.tests[name].caution, *screening]))


def caution_marks(norms: NormRecord, names: Iterable[str]) -> dict[str, str]:
    """A footnote letter for each distinct caution among these tests."""
    texts = dict.fromkeys(filter(None, (caution(norms, name) for name in names)))
    marks = {}
    for index, text in enumerate(texts):
        repeats, letter = divmod(index, len(ascii_lowercase))
        marks[text] = ascii_lowercase[letter] * (repeats + 1)  # after z come aa, bb and so on
    return marks


def source_marks(norms: NormRecord, names: Iterable[str]) -> dict[int, str]:
    """A footnote number for each of these tests' sources, in turn. An only source needs none."""
    used = dict.fromkeys(norms.tests[name].source for name in names)
    has_several = len(norms.sources) > 1
    return {source: str(number) if has_several else "" for number, source in enumerate(used, 1)}


def marks_of(
    norms: NormRecord, name: str, cautions: dict[str, str], cited: Iterable[str] = ()
) -> str:
    """A test's footnotes, such as "2, a". `cautions` is what `caution_marks` returns.

    `cited` are the tests whose sources are listed; by default, all.
    """
    source = source_marks(norms, cited or norms.tests)[norms.tests[name].source]
    return ", ".join(filter(None, [source, cautions.get(caution(norms, name))]))


def sources(norms: NormRecord, names: Collection[str] | None = None) -> list[Source]:
    """Whom the norms of these tests rest on, and where they come from. By default, of all tests."""
    names, found = names or norms.tests, []
    for index, mark in source_marks(norms, names).items():
        source = norms.sources[index]
        tests = [name for name in names if norms.tests[name].source == index]
        facts = _facts(norms, source, tests)
        if mark:
            labels = ", ".join(heading(norms.study, name) for name in tests)
            used = say("footer_used_for", title=source.title or norms.title, tests=labels)
            facts.insert(0, (say("footer_norms", mark=mark), used))
        found.append(Source(mark, facts))
    return found


def provenance(norms: NormRecord, names: Collection[str] | None = None) -> list[tuple[str, str]]:
    """The facts of `sources`, one source after another."""
    return [fact for source in sources(norms, names) for fact in source.facts]


def _facts(norms: NormRecord, source: Provenance, tests: list[str]) -> list[tuple[str, str]]:
    citation = source.citation
    sample = [citation.population if citation else None]
    if source.sample:
        sample.append(describe_sample(norms, source.sample, tests))
    if titles := [parent.title for parent in source.parents]:
        parents = reduce(lambda a, b: say("footer_adapted_again", earlier=a, later=b), titles)
        sample.append(say("footer_adapted", parents=parents))
    facts = [("footer_sample", " ".join(filter(None, sample)))]
    if citation:
        facts += [
            ("footer_source", citation.reference),
            ("footer_verified", citation.verified or ""),
            ("footer_assumed", " ".join(citation.assumptions)),
        ]
    else:
        methods = dict.fromkeys(norms.tests[name].method for name in tests)
        facts.append(("footer_method", ", ".join(methods)))
    return [(say(kind), text) for kind, text in facts if text]


def describe_sample(norms: NormRecord, sample: SampleSummary, tests: Collection[str]) -> str:
    """The controls of these tests, in a sentence."""
    is_weighted = abs(sample.effective_n - sample.n) > 0.5
    kind = "sample_weighted" if is_weighted else "sample_size"
    study, size = norms.study, say(kind, n=sample.n, effective=sample.effective_n)
    used = sorted(n for test in tests if (n := norms.tests[test].n))
    if used and used[0] < sample.n:
        low, high = local_number(f"{used[0]:,}"), local_number(f"{used[-1]:,}")
        count = low if low == high else say("result_interval", low=low, high=high)
        kind = "sample_used_by_each" if len(tests) > 1 else "sample_used"
        size = say(kind, size=size, count=count)
    parts, ranges = [size], [norms.tests[test].support.ranges for test in tests]
    # Adapted norms keep the original's ranges, which are not the local controls'.
    is_adapted = any(norms.source_of(test).parents for test in tests)
    numbers = "sample_numbers_adapted" if is_adapted else "sample_numbers"
    for name, summary in sample.covariates.items():
        label = study.label(name) if name in study.covariates else name
        counts = [
            say("sample_level", level=local_name(k), count=n) for k, n in summary.counts.items()
        ]
        if len(counts) > _MAX_LISTED_LEVELS or len(", ".join(counts)) > _MAX_LEVELS_TEXT:
            parts.append(say("sample_many_levels", name=label, count=len(counts)))
        elif counts:
            parts.append(say("sample_levels", name=label, counts=counts))
        elif ends := [end for of_test in ranges for end in of_test.get(name, ())]:
            as_child = in_years_and_months(study, name, max(ends))
            low, high = (
                local_number(value_in_words(study, name, end) if as_child else f"{end:.4g}")
                for end in (min(ends), max(ends))
            )
            spread = {"low": low, "high": high, "mean": summary.mean, "sd": summary.sd}
            parts.append(say(numbers, name=label, **spread))
    return "; ".join(parts) + "."


def has_intervals(norms: NormRecord) -> bool:
    return any(t.distribution.uncertainty and "percentile" in t.gives for t in norms.tests.values())


def how_to_read(norms: NormRecord) -> str:
    return " ".join(reading_advice(norms))


def reading_advice(norms: NormRecord) -> list[str]:
    """What a reader must know about each kind of figure that the norms give."""
    gives = {figure for fitted in norms.tests.values() for figure in fitted.gives}
    explained = {
        "z": "footer_how_to_read",
        "percentile_min": "footer_bands",
        "unadjusted_scaled": "footer_unadjusted_scaled",
        "es": "footer_equivalent_scores",
        "abnormal": "footer_cut_offs",
    }
    advice = [say(kind) for figure, kind in explained.items() if figure in gives]
    if has_intervals(norms):
        advice.append(say("footer_intervals"))
    if any(has_true_score(norms, name) for name in norms.tests):
        advice.append(say("footer_true_z"))
    return advice


def about_change(norms: NormRecord, names: Collection[str]) -> str:
    """What these tests' norms can and cannot say of a difference between visits."""
    has_retest = [norms.tests[name].retest is not None for name in names]
    said = [say("visits_about_change")] if any(has_retest) else []
    return " ".join(said if all(has_retest) else [*said, say("visits_without_change")])
