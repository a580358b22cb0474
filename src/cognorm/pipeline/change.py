"""Each later visit against the person's first."""

from dataclasses import replace
from typing import cast

import numpy as np

from cognorm.base.errors import CognormError, DataError, notices, suggestion
from cognorm.base.message import listing
from cognorm.data.timeline import Timeline, names_people
from cognorm.data.write import Columns, Words
from cognorm.methods.retest import MIN_PEOPLE
from cognorm.model.record import NormRecord
from cognorm.model.retest import INDICES, Index, Visit
from cognorm.pipeline.batch import Scores, status_code
from cognorm.pipeline.patients import Patients
from cognorm.pipeline.scoring import score_all


def change_columns(norms: NormRecord, visits: Patients, index: str | None = None) -> Columns:
    columns: Columns = {}
    for name, change in change_scores(norms, visits, index).items():
        columns[f"{name}_change_z"] = change.z
        columns[f"{name}_change_percentile"] = change.percentile
        columns[f"{name}_change_status"] = Words(*change.status_words())
    return columns


def change_scores(
    norms: NormRecord, visits: Patients, index: str | None = None
) -> dict[str, Scores]:
    """For each test, the baseline is the person's earliest visit that has a z."""
    names = _tests_with_retest(norms, visits, index)
    timeline = timeline_of(visits)
    readings = replace(
        visits.readings, scores={name: visits.readings.scores[name] for name in names}
    )
    changes = {}
    for name, scores in score_all(norms, readings).items():
        retest, raw, scored = norms.tests[name].retest, readings.scores[name], np.isfinite(scores.z)
        assert retest
        first = timeline.first_among(scored)
        years = timeline.years_since(first)
        with np.errstate(all="ignore"):  # rows without a z flow through, and are blanked below
            change = retest.change(
                Visit(raw[first], scores.z[first]),
                Visit(raw, scores.z),
                years,
                timeline.count_before(scored),
                norms.study.tests[name].sign,
                cast(Index | None, index),
            )
        in_doubt = scored & timeline.in_doubt(scored)
        is_first = (first == np.arange(first.size)) & ~in_doubt
        flags = {
            word: applies & scored & ~is_first & ~in_doubt for word, applies in change.flags.items()
        }
        flags["first_visit"] = is_first
        flags["invalid_covariate"] = (
            scored & ~in_doubt & (years < 0)
        )  # a later visit at an earlier age or date
        flags["missing_covariate"] = in_doubt
        if retest.needs_interval(cast(Index | None, index)):
            flags["missing_covariate"] |= scored & ~is_first & np.isnan(years)
        changes[name] = Scores.of(change[:2], scores.status | status_code(flags, first.size))
    return changes


def timeline_of(visits: Patients) -> Timeline:
    if not names_people(visits.long, visits.study):
        raise DataError(
            "Change needs to know whose visit each row is. Set id in the study, "
            'or name its column with --column "id=..." (columns= in Python).'
        )
    return Timeline.of(visits.long, visits.study)


def _tests_with_retest(norms: NormRecord, visits: Patients, index: str | None) -> list[str]:
    if index not in (None, *INDICES):
        raise CognormError(f'There is no index "{index}". {suggestion(str(index), INDICES)}')
    present = list(visits.readings.scores)
    retests = {name: norms.tests[name].retest for name in present}
    names = [name for name, r in retests.items() if r and (r.figures or (r.model and not index))]
    if not names:
        raise CognormError(
            f"These norms know nothing of change in {listing(present)}. Fit them to controls of "
            f"whom {MIN_PEOPLE} or more came back, with id set in the study; or, for published "
            "norms, add the paper's retest figures."
        )
    if skipped := [name for name in present if name not in names]:
        notices.warning(f"Skipped, as the norms have no retest data for them: {listing(skipped)}.")
    return names
