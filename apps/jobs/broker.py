"""Sending job ids to Celery workers over Redis."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models.functions import Now
from kombu.exceptions import ChannelError, OperationalError
from redis import RedisError

from config.celery import app
from ml.errors import InputError

from .models import WORKER_QUEUES, Job

logger = logging.getLogger(__name__)

TASK_NAME = "secondguess.job"
_UNREACHABLE = (OperationalError, RedisError, OSError)


def check_reachable() -> None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except _UNREACHABLE as error:
        raise InputError(
            f"REDIS_URL: cannot reach Redis ({error}). Start it, or unset REDIS_URL to do the "
            "work in this process."
        ) from None


def send_queued_jobs() -> None:
    """Send the jobs that were never sent, and those whose message was lost."""
    queued = Job.objects.filter(state=Job.State.QUEUED, queue__in=WORKER_QUEUES)
    if not queued.exists():
        return
    overdue = queued.filter(sent_at__lt=Now() - timedelta(seconds=settings.JOB_LEASE_SECONDS))
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            for queue in WORKER_QUEUES:
                # While Redis holds messages, an old job may only be waiting its turn.
                if _is_empty(connection, queue):
                    overdue.filter(queue=queue).update(sent_at=None)
            for job in queued.filter(sent_at=None):
                # The job is marked before it is sent, so that two sweeps do not both send it.
                if queued.filter(pk=job.pk, sent_at=None).update(sent_at=Now()):
                    app.send_task(TASK_NAME, [str(job.pk)], queue=job.queue, connection=connection)
    except _UNREACHABLE as error:
        logger.warning("Redis cannot be reached, so jobs wait in the database: %s", error)


def _is_empty(connection: Any, queue: str) -> bool:
    try:
        return not connection.default_channel.queue_declare(queue, passive=True).message_count
    except ChannelError:
        # Redis deletes a list once it is empty, so an empty queue does not exist.
        return True
