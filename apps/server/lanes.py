"""The thread pools of a web process. Each kind of request has its own, so none starves another."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from django.conf import settings

from apps.jobs.turns import taking_a_turn

from .annotator_middleware import ANSWERS_PREFIX, ARRIVALS_PREFIX

T = TypeVar("T")


class LaneFull(Exception):
    """So many requests are waiting that a further one is better refused at once."""


class Lane:
    """A pool of threads, with a limit on the requests that run in it or wait for it.

    Only the event loop calls its methods, so it needs no lock.
    """

    def __init__(self, name: str, *, threads: int, capacity: int) -> None:
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self._room = capacity

    async def run(self, function: Callable[[], T]) -> T:
        with self._place():
            return await asyncio.get_running_loop().run_in_executor(self._pool, function)

    @contextmanager
    def _place(self) -> Iterator[None]:
        if not self._room:
            raise LaneFull
        self._room -= 1
        try:
            yield
        finally:
            self._room += 1


class TurnTakingLane(Lane):
    """A lane whose requests may wait for a job, and meanwhile leave their turn to another."""

    def __init__(self, name: str, *, turns: int, capacity: int) -> None:
        super().__init__(name, threads=capacity, capacity=capacity)
        self._turns = threading.Semaphore(turns)

    async def run(self, function: Callable[[], T]) -> T:
        return await super().run(taking_a_turn(self._turns)(function))


class Lanes:
    """One process's lanes. Each running request has a database connection, so they are few."""

    def __init__(self) -> None:
        self.answers = Lane("answers", threads=4, capacity=10_000)
        # Anyone with the study's link can send these, so they never compete with answers.
        self.arrivals = Lane("arrivals", threads=2, capacity=1_000)
        self.health = Lane("health", threads=1, capacity=100)
        self.pages = TurnTakingLane("pages", turns=2, capacity=32)
        # Many of these may be waiting for jobs, which must not use up the pages' capacity.
        self.downloads = TurnTakingLane("downloads", turns=2, capacity=64)

    def for_path(self, path: str) -> Lane:
        if path.startswith((ANSWERS_PREFIX, settings.STATIC_URL)):
            return self.answers
        if path.startswith(ARRIVALS_PREFIX):
            return self.arrivals
        if path == "/health":
            return self.health
        name = path.rpartition("/")[2]
        return self.downloads if "." in name or name == "results" else self.pages
