"""The draft's question about a test whose scores stop abruptly."""

import numpy as np

from cognorm.data.draft.column import Column
from cognorm.data.draft.text import to_do
from cognorm.data.recognise import KnownTest
from cognorm.model.screening import apparent_cut


def screening_lines(column: Column, known: KnownTest | None, timed: bool) -> list[str]:
    """Asks only about low scores, and not where those are known to be the good ones."""
    scores, worst = column.plain, known.range[0] if known else 0
    if timed or (known and known.better == "lower") or not scores.size or np.any(scores % 1):
        return []
    if (cut := apparent_cut(column.first_of_each_person, worst, step=1)) is None:
        return []
    advice = (
        f"scores stop abruptly at {cut:g}. Were people who scored lower left out? "
        f"If so: screened = {cut:g}. If not: screened = false"
    )
    return [to_do("screened", advice)]
