"""The Celery app. It carries job ids and nothing else: the job table is the truth."""

import contextlib
import os

from celery import Celery
from django.conf import settings

# Celery prefers these variables to its settings, and they would belong to another project.
for _name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{_name}", None)

# Celery puts the working folder on sys.path, where a researcher's `config.py` would shadow ours.
with contextlib.chdir(settings.ROOT):
    app = Celery("secondguess", broker=settings.REDIS_URL)

app.conf.update(
    task_ignore_result=True,
    # A lost message is sent again by the sweep, so Celery need not keep it safe.
    task_acks_late=False,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    # This affects only tasks that are acknowledged late. If unset, Celery warns at each
    # reconnection.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 5, "socket_timeout": 30},
)
