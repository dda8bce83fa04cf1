"""Letting a few of many threads work at a time. One that waits for a job gives up its turn.

A thread has a database connection only during its turn, so the turns also limit the connections.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connections

_this_thread = threading.local()


@contextmanager
def taking_a_turn(turns: threading.Semaphore) -> Iterator[None]:
    with turns:
        _this_thread.turns = turns
        try:
            yield
        finally:
            _this_thread.turns = None
            connections.close_all()


def sleep_out_of_turn(seconds: float) -> None:
    """Sleep, and meanwhile let another thread have this one's turn, if it has one."""
    if (turns := getattr(_this_thread, "turns", None)) is None:
        time.sleep(seconds)
        return
    connections.close_all()
    turns.release()
    try:
        time.sleep(seconds)
    finally:
        turns.acquire()
