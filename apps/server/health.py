"""Whether an annotator's answer could be stored now, for the health check."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from apps.annotate.models import Annotator, Trial
from apps.installation.disk import MEGABYTE, free_bytes, sqlite_folder
from apps.installation.models import InstallationState

logger = logging.getLogger(__name__)

PROBE_TIMEOUT_SECONDS = 3.0
PROBE_INTERVAL_SECONDS = 1.0
FAILURE_MEMORY_SECONDS = 60

_DISK_FULL = "The database's disk is full."
_READ_ONLY = "The database is read-only."
_LOCKED = "The database is locked, or does not answer."
# The keys are SQLite's result codes and Postgres's SQLSTATEs.
_CAUSES = {
    "SQLITE_FULL": _DISK_FULL,
    "53100": _DISK_FULL,
    "SQLITE_READONLY": _READ_ONLY,
    "25006": _READ_ONLY,
    "SQLITE_BUSY": _LOCKED,
    "55P03": _LOCKED,
}


class WriteProbe(threading.Thread):
    """One trial write. It has a thread of its own, so that no request waits long for it."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.started_at = time.monotonic()
        self.problem = _LOCKED

    def run(self) -> None:
        try:
            self.problem = _try_write()
        finally:
            connection.close()

    @property
    def is_current(self) -> bool:
        return self.is_alive() or time.monotonic() - self.started_at < PROBE_INTERVAL_SECONDS

    def result(self) -> str:
        self.join(self.started_at + PROBE_TIMEOUT_SECONDS - time.monotonic())
        return self.problem


_latest_probe: WriteProbe | None = None
_probe_lock = threading.Lock()


def health_problem() -> str:
    """Return the reason why answers cannot be stored, or an empty string if they can."""
    return database_problem() or _recent_failure()


def database_problem() -> str:
    """Return the result of a trial write. Callers share one, however many of them there are."""
    global _latest_probe
    with _probe_lock:
        if _latest_probe is None or not _latest_probe.is_current:
            _latest_probe = WriteProbe()
            _latest_probe.start()
        probe = _latest_probe
    return probe.result()


def failure_record() -> None:
    """Tell every web process that an answer was not stored.

    The record is the time of an empty file, which needs neither the database nor a disk block.
    """
    with suppress(OSError):
        _failure_file().touch()


def _failure_file() -> Path:
    return settings.HOME / "answer_failed"


def _recent_failure() -> str:
    with suppress(FileNotFoundError):
        if abs(time.time() - _failure_file().stat().st_mtime) < FAILURE_MEMORY_SECONDS:
            return "An answer could not be stored within the last minute."
    return ""


def _try_write() -> str:
    # On a full disk, SQLite goes on rewriting the pages that it has, until an answer needs more.
    if (folder := sqlite_folder()) and free_bytes(folder) < MEGABYTE:
        return _DISK_FULL
    fallback = "The database cannot be reached."
    try:
        connection.ensure_connection()
        fallback = "The database refuses writes."
        # These match no row, but they wait for any lock on the tables that an answer changes.
        Trial.objects.filter(pk=0).update(position=0)
        Annotator.objects.filter(pk=0).update(comment="")
        InstallationState.store(probed_at=timezone.now())
    except Error as error:
        logger.error("The health check could not write to the database: %s", error)
        cause = error.__cause__
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "pgcode", None) or ""
        return next((text for key, text in _CAUSES.items() if code.startswith(key)), fallback)
    return ""
