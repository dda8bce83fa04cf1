"""Retrying work when the connection to the database is lost."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from django.db import Error, InterfaceError, InternalError, OperationalError, connection

logger = logging.getLogger(__name__)

_RECONNECT_TIMEOUT_SECONDS = 600
_MAX_RETRIES = 20

T = TypeVar("T")


def retry_on_disconnect(action: Callable[[], T]) -> T:
    """Call `action`, and retry it if the database disconnects. It must be idempotent."""
    for _ in range(_MAX_RETRIES):
        try:
            return action()
        # Postgres raises InternalError for a transaction that it ended for idling.
        except (OperationalError, InterfaceError, InternalError) as error:
            if connection.vendor == "sqlite" or connection.in_atomic_block:
                raise
            logger.warning("Waiting for the database: %s", " ".join(str(error).split()))
            _reconnect()
    return action()


def _reconnect() -> None:
    deadline = time.monotonic() + _RECONNECT_TIMEOUT_SECONDS
    while True:
        connection.close()
        time.sleep(1)
        try:
            return connection.ensure_connection()
        except Error:
            if time.monotonic() > deadline:
                raise
