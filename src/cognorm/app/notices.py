"""Catching the library's notices, to show them beside the result that they are about."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from cognorm.base.errors import notices
from cognorm.base.message import Message


@contextmanager
def collected_notices() -> Iterator[list[Message]]:
    """Yields a list, which fills as the block runs. The terminal does not get them."""
    messages: list[Message] = []

    def collect(record: logging.LogRecord) -> bool:
        if isinstance(record.msg, Message) and record.msg not in messages:
            messages.append(record.msg)
        return False

    notices.addFilter(collect)
    try:
        yield messages
    finally:
        notices.removeFilter(collect)
