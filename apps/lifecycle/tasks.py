"""The two jobs that follow a deletion. Either can run again after a crash."""

from typing import Any

from apps.jobs.leases import Lease
from apps.jobs.models import Job, Queue
from apps.jobs.services import job_enqueue, jobs_forget, task
from apps.studies.staging import studies_purge

from .erasing import deleted_things_erase
from .weights import weight_folders


@task("find_weights", Queue.CPU)
def find_weights(
    lease: Lease, *, project_id: int, texts: list[str], folders: list[str], **rest: Any
) -> None:
    """Record which weights the deleted study files used, while their uploads still exist."""
    # The answers go first, so that no failure to read a study file can leave them behind.
    studies_purge()
    found = {folder for text in texts for folder in weight_folders(text, project_id) or ()}

    def go_on() -> None:
        payload = {"project_id": project_id, "folders": sorted({*folders, *found}), **rest}
        job_enqueue("erase", title="Deleting", **payload)

    lease.finish(go_on)


@task("erase", Queue.CPU)
def erase(
    lease: Lease, *, ticket: str, project_id: int, folders: list[str], files: list[str]
) -> None:
    jobs_forget("erase")
    deleted_things_erase(project_id, folders=folders, files=files)
    # The first job holds the text of the deleted study files.
    lease.finish(Job.objects.filter(kind="find_weights", payload__ticket=ticket).delete)
