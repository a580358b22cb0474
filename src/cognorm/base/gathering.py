"""Notices about the runs of one table, added up into notices about the whole of it."""

import logging
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from cognorm.base.errors import notices, notify
from cognorm.base.message import MAX_ROWS_NAMED, Cells, Message


@contextmanager
def gathered_notices(tell: bool = True) -> Iterator[None]:
    """Holds notices back until the block ends, and then tells each once, with all its rows."""
    by_topic: dict[Hashable, Message] = {}

    def hold(record: logging.LogRecord) -> bool:
        message = cast(Message, record.msg)
        topic = _topic(message)
        by_topic[topic] = _sum(by_topic[topic], message) if topic in by_topic else message
        return False

    notices.filters.insert(0, hold)  # ahead of an edge's, which turns messages into text
    try:
        yield
    finally:
        notices.removeFilter(hold)
    for message in by_topic.values() if tell else ():
        notify(message.kind, **message.facts)


def _topic(fact: Any, ignored: tuple[str, ...] = ()) -> Hashable:
    """All that is said, but for the rows of which it is said and what the first of them holds."""
    if isinstance(fact, Cells):
        return fact.column
    if not isinstance(fact, Message):
        return fact
    if fact.cells:
        ignored = ("value",)
    elif _counts_rows(fact):
        ignored = ("row", "rows", "count")
    return fact.kind, *(_topic(v, ignored) for name, v in fact.facts.items() if name not in ignored)


def _sum(first: Any, later: Any) -> Any:
    if isinstance(first, Cells):
        return first.followed_by(later)
    if not isinstance(first, Message):
        return first
    facts = {name: _sum(fact, later.facts[name]) for name, fact in first.facts.items()}
    if _counts_rows(first):
        facts["count"] += later.facts["count"]
        facts["rows"] = (facts["rows"] + later.facts["rows"])[:MAX_ROWS_NAMED]
    return Message(first.kind, **facts)


def _counts_rows(message: Message) -> bool:
    return message.facts.keys() >= {"rows", "count"}
