"""Erasing the rows and files of what has been deleted, in short steps that can be repeated."""

from collections.abc import Iterable

from django.core.files.storage import default_storage

from apps.accounts.models import Project
from apps.jobs.models import Job
from apps.jobs.steps import delete_in_steps
from apps.results.bundle_parts import abandoned_bundles_delete
from apps.results.importing import import_uploads_delete
from apps.results.stored_exports import files_delete_unlisted
from apps.studies.models import Draft
from apps.studies.staging import studies_purge

from .weights import weights_delete_unused


def deleted_things_erase(project_id: int, *, folders: Iterable[str], files: Iterable[str]) -> None:
    """Erase deleted studies, these uploaded files, and the contents of a deleted project.

    `folders` has the saved models that they used. Those that are still in use stay.
    """
    files_delete_unlisted()
    studies_purge()
    abandoned_bundles_delete()
    _builds_forget()
    for name in files:
        default_storage.delete(name)
    if project := Project.all_objects.filter(pk=project_id, is_deleted=True).first():
        _project_erase(project)
    weights_delete_unused(folders, project_id)


def _builds_forget() -> None:
    """Delete the build jobs of deleted drafts, each of which holds a study file's text."""
    builds = list(Job.objects.filter(kind="build").values_list("pk", "payload__draft_id"))
    drafts = set(Draft.objects.values_list("pk", flat=True))
    delete_in_steps(Job.objects.filter(pk__in=[pk for pk, draft in builds if draft not in drafts]))


def _project_erase(project: Project) -> None:
    import_uploads_delete()
    # Each file goes before its row, so that a crash cannot leave a file that nothing refers to.
    for name in list(project.uploads.exclude(stored="").values_list("stored", flat=True)):
        default_storage.delete(name)
    project.uploads.only("pk").delete()
    delete_in_steps(project.project_models.all())
    project.bundle_imports.all().delete()
