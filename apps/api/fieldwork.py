"""API routes for running a study: its seats, annotators, exclusions and personal links."""

from collections.abc import Iterable
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Router, Status

from apps.accounts.access import origin, researcher_of
from apps.accounts.models import Role
from apps.annotate.arrivals import personal_path
from apps.annotate.models import Annotator
from apps.annotate.quality import annotator_exclude, annotator_include
from apps.annotate.selectors import annotator_get, annotators_of, progress_of
from apps.fieldwork.seats import seats_change, seats_job
from apps.fieldwork.services import reason_change
from apps.recruiting import personal_links
from apps.studies.access import study_or_404
from apps.studies.models import Study
from apps.studies.seats import seats_each
from ml.errors import InputError

from . import schemas
from .schemas import Slug

router = Router(tags=["Running a study"])

AnnotatorName = Annotated[str, Field(pattern=r"^[^\x00]{1,100}$")]
_EXCLUSION = "/studies/{slug}/annotators/{annotator}/exclusion"


@router.get("/studies/{slug}/seats", response=schemas.SeatsSchema)
def get_seats(request: HttpRequest, slug: Slug) -> Any:
    return _seats(study_or_404(request, slug))


@router.put("/studies/{slug}/seats", response=schemas.SeatsSchema)
def set_seats(request: HttpRequest, slug: Slug, body: schemas.SeatCountSchema) -> Any:
    """Add seats, or take unused ones back. A job adds very many, and `work` then follows it."""
    message = seats_change(study_or_404(request, slug), body.each, may_queue=True)
    return get_seats(request, slug) | {"message": message}


@router.get("/studies/{slug}/annotators", response=list[schemas.AnnotatorSchema])
def list_annotators(request: HttpRequest, slug: Slug) -> Any:
    people = annotators_of(study_or_404(request, slug))
    return [
        {
            "annotator": person.pseudonym,
            "platform_id": person.platform_id if vars(request)["may_edit"] else None,
            "question": person.question,
            "condition": person.condition,
            "status": person.status,
            "answered": person.answered,
            "flags": person.flags,
            "exclusion": person.exclusion,
        }
        for person in people
    ]


@router.put(_EXCLUSION, response=schemas.ExclusionSchema)
def exclude_annotator(
    request: HttpRequest, slug: Slug, annotator: AnnotatorName, body: schemas.ReasonSchema
) -> Any:
    """Leave an annotator out of the scores, and free their seat. Their answers are kept.

    `annotator` is a pseudonym or a platform id. An earlier exclusion keeps its reason.
    """
    person = annotator_get(study_or_404(request, slug), annotator)
    by = researcher_of(request).username
    return _exclusion(person, annotator_exclude(person, reason=body.reason, by=by))


@router.patch(_EXCLUSION, response=schemas.ExclusionSchema)
def change_exclusion_reason(
    request: HttpRequest, slug: Slug, annotator: AnnotatorName, body: schemas.ReasonSchema
) -> Any:
    reason_change(person := annotator_get(study_or_404(request, slug), annotator), body.reason)
    return _exclusion(person, changed=True)


@router.delete(_EXCLUSION, response=schemas.ExclusionSchema)
def undo_exclusion(request: HttpRequest, slug: Slug, annotator: AnnotatorName) -> Any:
    person = annotator_get(study_or_404(request, slug), annotator)
    return _exclusion(person, annotator_include(person, by=researcher_of(request).username))


@router.get("/studies/{slug}/links", response=list[schemas.PersonalLinkSchema])
def list_personal_links(request: HttpRequest, slug: Slug) -> Any:
    """List every link that has been issued. Viewers cannot do this."""
    study = study_or_404(request, slug, Role.EDITOR)
    return _links(request, study, personal_links.ids_in(personal_links.batches_of(study)))


@router.post("/studies/{slug}/links", response={201: schemas.LinkBatchSchema})
def issue_personal_links(request: HttpRequest, slug: Slug, body: schemas.NewLinksSchema) -> Any:
    """Issue `count` new links, or one for each of your own `ids`."""
    study, by = study_or_404(request, slug), researcher_of(request).username
    if (body.count is None) == (body.ids is None):
        raise InputError("Give either count or ids.")
    if body.count is not None:
        batch = personal_links.links_issue(study, body.count, by=by, ticket=body.request_id)
    else:
        ids = personal_links.parse_ids("\n".join(body.ids or ()))
        batch = personal_links.links_issue_for(study, ids, by=by, ticket=body.request_id)
    issued = {
        "batch": personal_links.batch_number(study, batch),
        "links": _links(request, study, batch.ids),
        "warnings": personal_links.repeat_warnings(study, batch),
    }
    return Status(201, issued)


def _seats(study: Study) -> dict[str, Any]:
    work = schemas.progress_or_none(seats_job(study))
    return {"each": seats_each(study), "cells": progress_of(study), "work": work}


def _exclusion(person: Annotator, changed: bool) -> dict[str, Any]:
    person.refresh_from_db()
    return {"annotator": person.pseudonym, "exclusion": person.exclusion, "changed": changed}


def _links(request: HttpRequest, study: Study, ids: Iterable[str]) -> list[dict[str, str]]:
    start = origin(request)
    return [{"id": each, "link": start + personal_path(study, each)} for each in ids]
