"""What anyone who scores a test must be told about its norms."""

from cognorm.base.message import Message
from cognorm.model.record import NormRecord
from cognorm.model.screening import notes_on_screening


def cautions_about(norms: NormRecord, test: str) -> list[str | Message]:
    """The study's caution, and the fit's warning that its controls were screened."""
    written = norms.study.tests[test].caution
    screening = notes_on_screening(norms.tests[test].notes)
    return [written, *screening] if written else [*screening]
