"""Finding studies, and opening, pausing or closing them."""

from typing import Any

from django.utils import timezone

from apps.accounts.models import Project
from apps.accounts.projects import project_get
from apps.jobs.models import Job
from ml.errors import InputError, suggestion
from ml.study.schema import StudyFile

from .freezing import frozen_hash
from .models import Draft, ImportedStudy, Study
from .seats import seats_each


def study_get(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    study_check_not_imported(slug)
    slugs = list(Study.objects.values_list("slug", flat=True))
    hint = suggestion(slug, slugs) if slugs else "None has been built in this database."
    raise InputError(f"There is no study {slug!r}. {hint}")


def study_check_not_imported(slug: str) -> None:
    if ImportedStudy.objects.filter(slug=slug).exists():
        raise InputError(
            f"slug: the study {slug!r} was imported from a bundle, so it can only be read."
        )


def slug_is_taken(slug: str) -> bool:
    return any(kind.objects.filter(slug=slug).exists() for kind in (Study, ImportedStudy, Draft))


def project_for(slug: str, asked: Project | None) -> Project:
    """Return the project that this slug's study is in, or will be in. A study never moves."""
    holder = Study.objects.filter(slug=slug).first() or Draft.objects.filter(slug=slug).first()
    if holder and asked and holder.project != asked:
        raise InputError(f"slug: {slug!r} is taken in another project. Choose another.")
    return holder.project if holder else asked or project_get()


def study_open(study: Study) -> None:
    """Open the study to annotators. After this it cannot be replaced."""
    draft = None if study.opened_at else study.draft
    if draft and draft.job and not draft.is_built:
        raise InputError(
            f"The study {study.slug!r} has changes that are not built. Build it first."
        )
    if draft and draft.has_unfinished_changes:
        raise InputError(
            f"The study {study.slug!r} has unfinished changes, which opening it would leave out. "
            "Correct them on its Edit tab, and build it again."
        )
    if draft and (changes := draft.file_changes()):
        said = " ".join(change.description for change in changes)
        raise InputError(f"The study {study.slug!r} is out of date. {said} Rebuild it first.")
    same = Study.objects.filter(pk=study.pk)
    if same.filter(opened_at=None).exists():
        if Job.objects.filter(orders__owner=study.seats_owner, state__in=Job.UNFINISHED).exists():
            raise InputError(
                f"Seats are being added to {study.slug!r}. Opening fixes its planned size, so wait "
                "until they are there."
            )
        same.filter(opened_at=None).update(**opening_fields(study))
    if not same.exists():
        raise InputError(f"The study {study.slug!r} has just been rebuilt or deleted. Try again.")
    study.refresh_from_db()


def opening_fields(study: Study) -> dict[str, Any]:
    """Return what a study records on being opened now."""
    frozen = {"planned_each": seats_each(study), "frozen_hash": frozen_hash(study)}
    return frozen | {"opened_at": timezone.now()}


def study_check_replaceable(study: Study) -> None:
    if study.opened_at:
        raise InputError(
            f"slug: the study {study.slug!r} is already open, with other settings or data. An open "
            "study never changes, so give this one another slug."
        )


def study_set_admission(study: Study, admission: str) -> None:
    """Pause, resume or close a study. Participants who have begun can always finish."""
    if not study.opened_at:
        raise InputError(f"The study {study.slug!r} has not been opened yet.")
    study.admission = admission
    study.save(update_fields=["admission"])


def study_check_exclusive_of(file: StudyFile, project: Project) -> None:
    """Check that `recruiting.exclusive_of` names real studies: a typo would keep no one out."""
    slugs = list(project.studies.exclude(slug=file.slug).values_list("slug", flat=True))
    for slug in file.recruiting.exclusive_of:
        if slug not in slugs:
            hint = suggestion(slug, slugs) if slugs else "Only the later of two names the other."
            raise InputError(f"recruiting.exclusive_of: there is no other study {slug!r}. {hint}")


def studies_exclusive_of(study: Study) -> list[int]:
    """Return the ids of the studies that this one names as exclusive, or that name it."""
    in_project = Study.objects.filter(project=study.project_id)
    others = in_project.values_list("pk", "slug", "document__recruiting__exclusive_of")
    return [
        pk
        for pk, slug, named in others.exclude(pk=study.pk)
        if slug in study.recruiting.exclusive_of or study.slug in (named or ())
    ]
