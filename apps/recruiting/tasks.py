import time

from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.services import job_enqueue, task

from .prolific.admission import stop_retry
from .prolific.syncing import sync_in_background


@task("prolific_stop", Queue.CPU)
def prolific_stop(lease: Lease, *, study_id: int, until: float) -> None:
    """Try to stop a listing. After a failure the job queues itself again, behind other jobs."""
    if stop_retry(study_id) or time.time() > until:
        lease.finish(lambda: None)
    else:
        lease.finish(lambda: job_enqueue("prolific_stop", study_id=study_id, until=until))


@task("prolific_sync", Queue.CPU)
def prolific_sync(lease: Lease, *, study_id: int) -> None:
    sync_in_background(study_id)
    lease.finish(lambda: None)
