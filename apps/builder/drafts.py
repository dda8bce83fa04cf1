"""Drafts, which are study files stored on the server, and their builds."""

from typing import Any

from django.db import IntegrityError, transaction

from apps.accounts.models import Project
from apps.accounts.projects import unique_slug
from apps.jobs.services import job_cancel, job_enqueue, orders_withdraw
from apps.results.records import Source, setup_of
from apps.studies.models import Draft, Study
from apps.studies.services import slug_is_taken
from ml.errors import InputError
from ml.study.documents import parse_document
from ml.study.schema import StudyFile

from .documents import document_text, validate_study_text
from .freshness import corrections_apply


def draft_create(*, project: Project, text: str) -> Draft:
    """Create a draft. A slug that is taken gets a number, since all projects share slugs."""
    file = validate_study_text(text, project.pk)
    if (slug := unique_slug(file.slug, slug_is_taken)) != file.slug:
        text = document_text(parse_document(text) | {"slug": slug})
    try:
        with transaction.atomic():
            return Draft.objects.create(project=project, slug=slug, title=file.title, text=text)
    except IntegrityError:
        return draft_create(project=project, text=text)


def text_for(study: Draft | Source) -> str:
    """Return the text of a study's file.

    An opened study is described as it was built, even if its draft has changed since.
    """
    built = study.study if isinstance(study, Draft) else study
    draft = study if isinstance(study, Draft) else getattr(study, "draft", None)
    if draft and (draft.is_built or not (isinstance(built, Study) and built.opened_at)):
        return draft.text
    assert built
    return document_text(setup_of(built).repeatable_document)


def draft_copy(study: Draft | Source) -> Draft:
    document: dict[str, Any] = parse_document(text_for(study)) | {"slug": f"{study.slug[:70]}-copy"}
    # With the same code, someone who finished one study could claim the pay for the other.
    for key in ("completion_code", "return_code"):
        document.get("recruiting", {}).pop(key, None)
    made = draft_create(project=study.project, text=document_text(document))
    if original := study if isinstance(study, Draft) else getattr(study, "draft", None):
        made.readings = original.readings
    corrections_apply(made)
    return made


def validated_file(draft: Draft, text: str) -> StudyFile:
    """Return the settings of a text that could be saved as this draft, or raise InputError."""
    if (file := validate_study_text(text, draft.project_id)).slug != draft.slug:
        raise InputError(
            f"slug: should stay {draft.slug!r}. For another, upload it as a new study."
        )
    return file


def draft_save(draft: Draft, text: str) -> None:
    draft_write(draft, text, validated_file(draft, text).title)


def draft_write(draft: Draft, text: str, title: str) -> None:
    """Store a text that `validated_file` has accepted."""
    with transaction.atomic():
        _check_changeable(draft)
        draft.text, draft.title = text, title
        draft.save(update_fields=["text", "title"])


def draft_strike(draft: Draft, ids: list[str]) -> None:
    """Set which of a language model's follow-ups are struck out."""
    document = parse_document(draft.text)
    if document.get("edits", {}).get("kind") != "llm":
        raise InputError("The design no longer has follow-ups. Build your changes first.")
    document["edits"] = {key: v for key, v in document["edits"].items() if key != "strike"}
    document["edits"] |= {"strike": ids} if ids else {}
    draft_save(draft, document_text(document))


@transaction.atomic
def draft_build(draft: Draft) -> None:
    """Start building a draft. Calling this again while it builds does nothing."""
    if _locked(draft).is_building:
        return
    _check_changeable(draft)
    if draft.has_unfinished_changes:
        raise InputError(
            "The draft has unfinished changes, which this build would leave out. Correct them on "
            "its Edit tab."
        )
    # Otherwise the failures of an earlier build, with other settings, would count against this one.
    orders_withdraw(draft.slug)
    corrections_apply(draft)
    draft.job = job_enqueue("build", title="Preparing", draft_id=draft.pk, text=draft.text)
    draft.save(update_fields=["job"])


def draft_cancel(draft: Draft) -> None:
    if draft.job and draft.is_building:
        job_cancel(draft.job)
        draft.refresh_from_db()


def _locked(draft: Draft) -> Draft:
    draft.refresh_from_db(from_queryset=Draft.objects.select_for_update())
    return draft


def _check_changeable(draft: Draft) -> None:
    if _locked(draft).is_building:
        raise InputError("It is being built. Wait for that, or cancel it.")
    studies = Study.objects.select_for_update().filter(project=draft.project_id, slug=draft.slug)
    if (study := studies.first()) and study.opened_at:
        raise InputError("The study has been opened, so it never changes. Make a copy.")
