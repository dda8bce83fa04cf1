from django.core.files.uploadedfile import SimpleUploadedFile

from apps.jobs.models import Job, Queue
from apps.jobs.running import jobs_run_queued


def do_jobs():
    """As a single worker would."""
    for _ in range(20):
        for queue in Queue:
            jobs_run_queued(queue)
        if not Job.objects.filter(state__in=Job.UNFINISHED).exists():
            return
    raise AssertionError("The jobs do not end.")


def sent(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
