"""Archiving, which only takes a project or a study off the lists, and restoring."""

from django.db import transaction

from apps.accounts.models import Project

from .obstacles import fieldwork_obstacles, refuse_if_any
from .study_sets import StudySet


@transaction.atomic
def study_set_archived(study: StudySet, is_archived: bool) -> None:
    if is_archived:
        refuse_if_any(fieldwork_obstacles(study))
    study.update(is_archived=is_archived)


@transaction.atomic
def project_set_archived(project: Project, is_archived: bool) -> None:
    if is_archived:
        refuse_if_any(fieldwork_obstacles(StudySet(project)))
    project.is_archived = is_archived
    project.save(update_fields=["is_archived"])
