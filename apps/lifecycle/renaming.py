"""Renaming studies, uploads and models, together with everything that refers to them by name."""

import re
from functools import partial
from pathlib import PurePath

from django.db import IntegrityError, transaction

from apps.builder.models import ProjectModel
from apps.corpora.models import Upload
from apps.corpora.uploads import clean_file_name
from apps.jobs.models import Job
from apps.jobs.services import orders_withdraw
from apps.rehearsals.models import Rehearsal
from apps.results.stored_exports import exports_erase
from apps.studies.models import Draft
from apps.studies.services import slug_is_taken
from ml.errors import InputError

from . import references
from .obstacles import refuse_if_any, work_obstacles
from .study_sets import StudySet
from .wording import listed


def study_rename(study: StudySet, name: str) -> None:
    """Set the name that researchers see. If it is empty, they see the study's title."""
    study.update(name=name)


def why_slug_is_fixed(study: StudySet) -> str:
    """Return the reason for which a study's slug cannot change, or an empty string if it can."""
    if built := study.built.first():
        if hasattr(built, "rehearsal"):
            return "A rehearsal keeps its short name, which is written into its exports."
        if built.opened_at:
            return (
                "The short name cannot change once a study has opened. It is part of the record "
                "that a preregistration states, and of the ids in personal links and exports."
            )
        if built.draft is None:
            return (
                "This study was built from the command line, so its short name is the key “slug” "
                "in your study file. Change it there and build again, then delete this study."
            )
    exclusions = study.project.studies.values_list("slug", "document__recruiting__exclusive_of")
    if naming := sorted(slug for slug, named in exclusions if study.slug in (named or ())):
        return f"The short name cannot change while {listed(naming)} uses it to exclude annotators."
    return ""


def study_change_slug(study: StudySet, slug: str) -> None:
    """Change the slug of an unopened or imported study. Its build and its links stay valid."""
    if slug == study.slug:
        return
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", slug):
        raise InputError(
            "Use up to 80 letters, digits, hyphens and underscores, without spaces or accents. "
            "Start with a letter or a digit."
        )
    taken = InputError(f"Another study on this server has the short name “{slug}”.")
    try:
        with transaction.atomic():
            study.lock()
            if reason := why_slug_is_fixed(study):
                raise InputError(reason)
            refuse_if_any(work_obstacles(study))
            if slug_is_taken(slug):
                raise taken
            _move(study, str(study.slug), slug)
    except IntegrityError:
        raise taken from None


@transaction.atomic
def upload_rename(upload: Upload, name: str) -> references.UploadUsers:
    """Rename an upload, and return the drafts and models that now use its new name."""
    StudySet(upload.project).lock()
    upload.refresh_from_db()
    name = _checked_file_name(upload, name)
    users = references.upload_users(upload)
    refuse_if_any(users.obstacles(upload))
    if upload.job and upload.job.state in Job.UNFINISHED:
        raise InputError("The file is still being read. Wait for that to finish.")
    rewrite = partial(references.with_upload_renamed, upload=upload, name=name)
    for draft in users.drafts:
        references.draft_rewrite(draft, rewrite)
    for model in users.models:
        ProjectModel.objects.filter(pk=model.pk).update(text=rewrite(model.text))
    readers: list[Draft | ProjectModel] = [*users.drafts, *users.models]
    for user in readers:
        # A file that later replaces this one is recognised by its name.
        readings = [r | {"name": name} if r["id"] == upload.pk else r for r in user.readings]
        type(user).objects.filter(pk=user.pk).update(readings=readings)
    upload.name = name
    upload.save(update_fields=["name"])
    return users


def model_rename(model: ProjectModel, name: str) -> None:
    """Rename a model. Studies find it by its settings, so nothing else changes."""
    model.name = name
    model.save(update_fields=["name"])


def _move(study: StudySet, old: str, new: str) -> None:
    if not study.slugs:
        raise InputError("The study has just been renamed or deleted.")
    follow = partial(references.with_exclusion_renamed, old=old, new=new)
    for other in study.project.drafts.filter(text__contains=old).exclude(slug=old):
        if follow(other.text) != other.text:
            refuse_if_any(work_obstacles(StudySet(study.project, other.slug)))
            references.draft_rewrite(other, follow)
    if draft := study.drafts.first():
        references.draft_rewrite(draft, partial(references.with_slug, slug=new))
    if built := study.built.first():
        study.built.update(
            document=built.document | {"slug": new},
            fingerprint_slug=built.fingerprint_slug or old,
        )
    rehearsals = Rehearsal.objects.filter(study__project=study.project, original_slug=old)
    rehearsals.update(original_slug=new)
    study.update(slug=new)
    orders_withdraw(old)
    exports_erase(old)


def _checked_file_name(upload: Upload, given: str) -> str:
    """Return the name with the upload's own extension, which decides how the file is read."""
    if "/" in given or "\\" in given or not given.strip(" ."):
        raise InputError("Give a file name, without slashes.")
    suffixes = PurePath(upload.name).suffixes
    extension = "".join(suffixes[-2:] if upload.name.lower().endswith(".gz") else suffixes[-1:])
    name = clean_file_name(given)
    if not PurePath(name).suffix:
        name += extension
    if not name.lower().endswith(extension.lower()) or (not extension and PurePath(name).suffix):
        ending = f"Keep the ending “{extension}”" if extension else "Do not add an ending"
        raise InputError(f"{ending}, because that decides how the file is read.")
    if len(name) > 200:
        raise InputError("Use at most 200 characters.")
    if upload.project.uploads.filter(name=name).exclude(pk=upload.pk).exists():
        raise InputError(f"The project already has a file called “{name}”.")
    return name
