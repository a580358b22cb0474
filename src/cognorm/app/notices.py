"""Catching the library's notices, to show them beside the result that they are about."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from cognorm.base.errors import notices
from cognorm.base.message import Message


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[Message] = []

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.msg, Message) and record.msg not in self.messages:
            self.messages.append(record.msg)


@contextmanager
def collected_notices() -> Iterator[list[Message]]:
    """Yields a list, which fills as the block runs."""
    collector = _Collector()
    notices.addHandler(collector)
    try:
        yield collector.messages
    finally:
        notices.removeHandler(collector)
