"""Deleting saved models that nothing uses. All projects share one copy of equal weights."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from apps.builder.models import ProjectModel
from apps.builder.resolver import UploadResolver
from apps.classifiers.models import StoredModel
from apps.classifiers.services import classifier_find
from apps.jobs.models import Job
from apps.jobs.steps import delete_in_steps
from apps.studies.models import Card, Draft, OwnModel, Study
from ml.errors import InputError
from ml.study.loading import load_text


def weight_folders(text: str, project_id: int) -> set[str] | None:
    """Return the folders of the saved models that building this study file would use.

    Return None if the file cannot be loaded, as when its data has been deleted.
    """
    with suppress(InputError):
        study = load_text(text, Path("study.toml"), UploadResolver(project_id), [])
        found = [
            classifier_find(kind=kind, labels=study.labels, train=study.train, seed=study.file.seed)
            for kind in (study.model, *study.own_models.values())
        ]
        return {stored.folder for stored in found if stored}
    return None


def weights_delete_unused(folders: Iterable[str], project_id: int) -> None:
    """Delete the saved models in these folders, except those that are still in use."""
    unused = {folder for folder in folders if not _is_referred_to(_stored_in(folder))}
    stored = StoredModel.objects.filter(folder__in=unused)
    kinds = dict(stored.values_list("folder", "settings__kind"))
    # Models and drafts have no foreign key to their weights, which they find by their settings.
    models = ProjectModel.objects.filter(kind__in=kinds.values(), project__is_deleted=False)
    for text, project, kind in list(models.values_list("text", "project", "kind")):
        used = weight_folders(text, project) if unused else set()
        if used is None and project == project_id:
            # The model needs its weights again once its data is back, and any of these may be its.
            used = {folder for folder in kinds if kinds[folder] == kind}
        unused -= used or set()
    for text in list(Draft.objects.filter(project=project_id).values_list("text", flat=True)):
        if unused:
            unused -= weight_folders(text, project_id) or set()
    for folder in unused:
        _delete(folder)


def _stored_in(folder: str) -> QuerySet[StoredModel]:
    return StoredModel.objects.filter(folder=folder)


def _is_referred_to(stored: QuerySet[StoredModel]) -> bool:
    ids = list(stored.values_list("pk", flat=True))
    return (
        Study.all_objects.filter(classifier__in=ids).exists()
        or OwnModel.objects.filter(classifier__in=ids).exists()
        or Card.objects.filter(explanation__classifier__in=ids).exists()
        or Job.objects.filter(state__in=Job.UNFINISHED, payload__classifier_id__in=ids).exists()
    )


def _delete(folder: str) -> None:
    stored = _stored_in(folder)
    if _is_referred_to(stored):
        return
    delete_in_steps(stored)
    # The rows go first, so that no build can find a model whose files are missing.
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(folder)[1]:
            default_storage.delete(f"{folder}/{name}")
        default_storage.delete(folder)
