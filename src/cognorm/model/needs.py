"""Narrowing norms to the tests that can serve a purpose."""

from collections.abc import Collection

from cognorm.base.errors import CognormError, notify
from cognorm.base.message import Message
from cognorm.model.record import NormRecord


def with_z(norms: NormRecord, wanted: Collection[str] | None = None) -> NormRecord:
    """Without the tests that give no z. `wanted` are the tests that the user asked about."""
    lacking = [name for name, fitted in norms.tests.items() if not fitted.has_z]
    return _without(norms, lacking, wanted, Message("gives_no_z"))


def with_distribution(norms: NormRecord, wanted: Collection[str] | None = None) -> NormRecord:
    """Without the tests whose raw scores have no known distribution."""
    lacking = [name for name, fitted in norms.tests.items() if not fitted.has_distribution]
    return _without(norms, lacking, wanted, Message("gives_no_distribution"))


def _without(
    norms: NormRecord, lacking: list[str], wanted: Collection[str] | None, cause: Message
) -> NormRecord:
    if not lacking:
        return norms
    asked = [name for name in norms.tests if name in (wanted or ())] or list(norms.tests)
    skipped = [name for name in asked if name in lacking]
    if skipped == asked:
        raise CognormError("tests_cannot_serve", tests=skipped, cause=cause)
    if skipped:
        notify("tests_left_out", tests=skipped, cause=cause)
    return norms.of_tests([name for name in norms.tests if name not in lacking])
