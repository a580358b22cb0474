"""Score a table's measurements against norms, and build the result columns."""

from collections.abc import Collection

import numpy as np
from scipy import special

from cognorm.base.arrays import Numeric
from cognorm.base.errors import CognormError, suggestion
from cognorm.base.parallel import run_all, threads_for
from cognorm.clinical import scales
from cognorm.clinical.scales import true_score
from cognorm.cohort.measurements import Measurements
from cognorm.files.write import Columns, Words
from cognorm.model.cuts import LOW_SCORE
from cognorm.model.fitted import FittedTest
from cognorm.model.record import NormRecord
from cognorm.model.scorer import place
from cognorm.pipeline.batch import Scores, score_test
from cognorm.pipeline.profile import result_of

EXTRAS = (
    "expected",
    *scales.SCALES,
    "percentile_limits",
    "true_score",
    "label",
    "flags",
    "profile",
)


def score_all(norms: NormRecord, measurements: Measurements) -> dict[str, Scores]:
    """Score every test that the measurements have."""

    def scored(name: str) -> Scores:
        score, fitted = measurements.scores[name], norms.tests[name]
        scores = score_test(norms.study, name, fitted, score, measurements.covariates)
        return scores.with_flags(measurements.flags_of(name))

    names, workers = list(measurements.scores), threads_for(len(measurements))
    return dict(zip(names, run_all(scored, names, workers=workers), strict=True))


def score_columns(
    norms: NormRecord,
    measurements: Measurements,
    results: dict[str, Scores],
    extras: Collection[str],
) -> Columns:
    """Build each test's columns, with any of the `EXTRAS`."""
    columns: Columns = {}
    for name, scores in results.items():
        of_test = _own_columns(norms.tests[name], scores)
        if norms.tests[name].has_z:
            extra = _extra_columns(norms, name, measurements, scores, extras)
            # The paper's own T or scaled score stands.
            of_test |= {key: cells for key, cells in extra.items() if key not in of_test}
        columns |= {f"{name}_{suffix}": cells for suffix, cells in of_test.items()}
    return columns


def _own_columns(fitted: FittedTest, scores: Scores) -> Columns:
    numbers = {"z": scores.z, "percentile": scores.percentile, **scores.numbers}
    columns: Columns = {key: numbers[key] for key in fitted.gives}
    if fitted.has_z:
        columns |= {"z_low": scores.z_low, "z_high": scores.z_high}
    return columns | {"status": Words(*scores.status_words())}


def known_extras(extras: Collection[str]) -> list[str]:
    """Check the names of extras. A string may list several, with commas."""
    words = [extras] if isinstance(extras, str) else extras
    chosen = [part.strip().lower() for word in words for part in word.split(",")]
    for word in chosen:
        if word not in (*EXTRAS, "all"):
            raise CognormError(
                "unknown_extra", value=word, suggestion=suggestion(word, (*EXTRAS, "all"))
            )
    return chosen


def _extra_columns(
    norms: NormRecord,
    name: str,
    measurements: Measurements,
    scores: Scores,
    extras: Collection[str],
) -> Columns:
    columns: Columns = {}
    if not extras:
        return columns
    study, fitted, test = norms.study, norms.tests[name], norms.study.tests[name]
    no_z = np.isnan(scores.z)
    if "expected" in extras and fitted.has_distribution:
        with np.errstate(all="ignore"):
            oriented = fitted.distribution.expected(
                place(study, fitted, measurements.covariates).covariates
            )
        columns["expected"] = np.where(no_z, np.nan, expected_score(norms, name, oriented))
    columns |= {
        scale: scales.on_scale(scores.z, scale) for scale in scales.SCALES if scale in extras
    }
    if "percentile_limits" in extras and "percentile" in fitted.gives:
        # A rank of exactly 0 or 100 lies just outside limits that come from a finite z.
        columns["percentile_low"] = np.minimum(100 * special.ndtr(scores.z_low), scores.percentile)
        columns["percentile_high"] = np.maximum(
            100 * special.ndtr(scores.z_high), scores.percentile
        )
    if "true_score" in extras and test.reliability is not None:
        true = true_score(scores.z, test.reliability, scores.sampling_width)
        columns |= {"true_z": true.z, "true_z_low": true.low, "true_z_high": true.high}
    if "label" in extras:
        best = np.full(no_z.size, test.oriented_range[1] * test.sign)
        top = score_test(study, name, fitted, best, measurements.covariates).percentile
        band = scales.aacn_band(scores.percentile, scales.has_marked_ceiling(top))
        labelled = scales.has_label(scores.z, scores.has("insensitive"), scores.has("censored"))
        columns["label"] = Words(
            np.where(labelled & ~no_z, band + 1, 0), [None, *scales.AACN_LABELS]
        )
    if "flags" in extras:
        result = result_of(norms, name, scores, LOW_SCORE.z)
        columns["low"] = np.where(no_z, np.nan, result.low)
        columns["high"] = np.where(no_z, np.nan, result.high)
        if study.may_be_unable(name):
            columns["unable"] = scores.has("unable").astype(int)
    return columns


def expected_score(norms: NormRecord, name: str, oriented: Numeric) -> Numeric:
    """Convert an expected score from the oriented scale to the raw one.

    A regression line may leave the possible range; a median may not.
    """
    test = norms.study.tests[name]
    bounded = norms.tests[name].distribution.step > 0
    return np.clip(oriented * test.sign, *test.range) if bounded else oriented * test.sign
