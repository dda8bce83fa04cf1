"""Deleting. One short transaction hides the thing and queues the job that erases it."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import CharField, Q, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from apps.accounts.access import role_in
from apps.accounts.models import Project, Researcher, Role
from apps.accounts.projects import DEFAULT_SLUG
from apps.builder.models import ProjectModel
from apps.builder.training import owner_of
from apps.classifiers.models import StoredModel
from apps.corpora.models import Upload
from apps.corpora.uploads import upload_delete
from apps.jobs.models import Job, Order
from apps.jobs.services import job_cancel, job_enqueue, orders_withdraw
from apps.pilots.models import Pilot
from apps.recruiting.models import LinkBatch
from apps.rehearsals.models import Rehearsal
from apps.results.models import StoredBundle, StoredExport
from apps.studies.models import OwnModel, Study
from ml.errors import InputError

from . import obstacles
from .references import upload_users
from .study_sets import StudySet

_ABANDONED = timedelta(days=2)
"""An age at which a bundle without a study can no longer be an import that is under way."""


class NotConfirmed(InputError):
    """A deletion lacks one of its confirmations. `field` is the argument that is at fault."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


def role_to_delete(study: StudySet) -> Role:
    return Role.OWNER if study.has_peoples_answers else Role.EDITOR


@transaction.atomic
def study_delete(
    study: StudySet, *, by: Researcher, typed: str = "", all_are_paid: bool = False
) -> None:
    """Delete a study. With people's answers, that takes an owner who has typed its slug."""
    study.lock()
    _check_role(by, study.project, needed := role_to_delete(study))
    obstacles.refuse_if_any(obstacles.study_obstacles(study))
    if needed == Role.OWNER:
        _check_confirmed(study, str(study.slug), typed, all_are_paid)
    _discard(study)


@transaction.atomic
def project_delete(
    project: Project, *, by: Researcher, typed: str, all_are_paid: bool = False
) -> None:
    """Delete a project with everything in it. That takes an owner who has typed its name."""
    (studies := StudySet(project)).lock()
    _check_role(by, project, Role.OWNER)
    obstacles.refuse_if_any(obstacles.project_obstacles(project))
    _check_confirmed(studies, project.name, typed, all_are_paid)
    models = list(project.project_models.only("project", "text"))
    _withdraw(map(owner_of, models))
    for job in Job.objects.filter(pk__in=project.uploads.values("job"), state__in=Job.UNFINISHED):
        job_cancel(job)
    _discard(studies, model_texts=[model.text for model in models])
    # These are what killed builds have left.
    Study.all_objects.filter(project=project).update(purge_after=timezone.now())
    project.memberships.all().delete()
    project.invitations.all().delete()
    # The slug stays taken, or anyone could create a project that inherits its right to spend on
    # Prolific. Only the command line can create the default project again.
    slug = f"~{project.pk}" if project.slug == DEFAULT_SLUG else project.slug
    Project.objects.filter(pk=project.pk).update(is_deleted=True, name="", slug=slug)


@transaction.atomic
def upload_delete_if_idle(upload: Upload) -> None:
    """Delete an upload and its files of explanations, unless running work reads them."""
    StudySet(upload.project).lock()
    uploads = [upload, *upload.companions.all()]
    obstacles.refuse_if_any(upload_users(*uploads).obstacles(upload))
    _erase_later(upload.project, files=[each.stored for each in uploads if each.stored])
    upload_delete(upload)


@transaction.atomic
def model_delete_with_weights(model: ProjectModel) -> None:
    """Delete an idle model, and later its weights if nothing else uses them."""
    obstacles.refuse_if_any(obstacles.model_obstacles(model.project, [model.pk]))
    _withdraw([owner_of(model)])
    _erase_later(model.project, texts=[model.text])
    model.delete()


def _check_role(researcher: Researcher, project: Project, needed: Role) -> None:
    if (role_in(researcher, project.pk) or 0) < needed:
        raise PermissionDenied(f"Only the project’s {needed.label.lower()}s can delete this.")


def _check_confirmed(studies: StudySet, name: str, typed: str, all_are_paid: bool) -> None:
    # A page shows a run of spaces as one, so that is what people type.
    if typed.split() != name.split():
        raise NotConfirmed("typed", f"Type “{name}” exactly. Nothing has been deleted.")
    if not all_are_paid and obstacles.unrecorded_payments(studies):
        message = "Confirm that no one is waiting to be paid. Nothing has been deleted."
        raise NotConfirmed("all_are_paid", message)


def _discard(studies: StudySet, model_texts: Iterable[str] = ()) -> None:
    """Hide studies and free their slugs. This writes few rows, however many answers there are."""
    built, slugs = studies.built, studies.slugs
    own_models = OwnModel.objects.filter(study__in=built).values("classifier")
    used = StoredModel.objects.filter(Q(pk__in=built.values("classifier")) | Q(pk__in=own_models))
    _erase_later(
        studies.project,
        texts=[*model_texts, *studies.drafts.values_list("text", flat=True)],
        folders=used.values_list("folder", flat=True),
    )
    _end_jobs(studies)
    exports = StoredExport.objects.values_list("pk", "slugs")
    StoredExport.objects.filter(pk__in=[pk for pk, of in exports if slugs & {*of.split()}]).delete()
    LinkBatch.objects.filter(join_code__in=built.values("join_code")).delete()
    Rehearsal.objects.filter(study__in=built).delete()
    bundles = StoredBundle.objects.filter(study__in=studies.imported)
    bundles.update(study=None, created_at=timezone.now() - _ABANDONED)
    studies.imported.delete()
    studies.drafts.delete()
    # No study file can give a slug with a tilde.
    hidden_slug = Concat(Value("~"), Cast("pk", CharField()))
    built.update(is_deleted=True, purge_after=timezone.now(), slug=hidden_slug)


def _end_jobs(studies: StudySet) -> None:
    """Cancel the studies' scoring, and whatever has failed for them."""
    built = list(studies.built.only("slug"))
    pilots = Pilot.objects.filter(study__in=built)
    _withdraw([*studies.slugs, *(s.seats_owner for s in built), *(p.owner for p in pilots)])
    open_jobs = Job.objects.filter(state__in=[*Job.UNFINISHED, Job.State.FAILED])
    own = open_jobs.filter(payload__study_id__in=[study.pk for study in built])
    own.update(state=Job.State.CANCELLED)


def _withdraw(owners: Iterable[str]) -> None:
    for owner in set(Order.objects.filter(owner__in=list(owners)).values_list("owner", flat=True)):
        orders_withdraw(owner)


def _erase_later(
    project: Project,
    *,
    texts: Iterable[str] = (),
    folders: Iterable[str] = (),
    files: Iterable[str] = (),
) -> None:
    job_enqueue(
        "find_weights",
        title="Deleting",
        # Without this, a deletion could share an equal job that is just about to end.
        ticket=secrets.token_hex(8),
        project_id=project.pk,
        texts=list(texts),
        folders=sorted(set(folders)),
        files=list(files),
    )
