"""API routes for pilots in which a language model takes a study."""

from dataclasses import asdict
from typing import Any

from django.http import HttpRequest
from ninja import Router, Status

from apps.pilots.models import Pilot
from apps.pilots.selectors import report_of
from apps.pilots.services import DEFAULT_MODEL, pilot_start
from apps.studies.access import study_or_404
from ml.pilot.report import ANSWERED_BY

from . import schemas
from .schemas import Slug

router = Router(tags=["Model pilots"])


@router.get("/studies/{slug}/pilots", response=list[schemas.PilotSchema])
def list_pilots(request: HttpRequest, slug: Slug) -> Any:
    """List a study's pilots. Their answers are a language model's, and no other route has them."""
    return [_pilot_response(pilot) for pilot in study_or_404(request, slug).pilots.all()]


@router.post("/studies/{slug}/pilots", response={202: schemas.PilotSchema})
def start_pilot(request: HttpRequest, slug: Slug, body: schemas.NewPilotSchema) -> Any:
    """Start a pilot. Asking again for the same model resumes its pilot, or returns its scores."""
    study, name = study_or_404(request, slug), body.model or DEFAULT_MODEL
    return Status(202, _pilot_response(pilot_start(study, name, at_endpoint=body.at_endpoint)))


def _pilot_response(pilot: Pilot) -> dict[str, Any]:
    return {
        "id": pilot.pk,
        "answered_by": ANSWERED_BY,
        "model": pilot.model,
        "work": schemas.progress_or_none(pilot.job),
        "scores": list(map(asdict, report_of(pilot).scores())) if pilot.is_done else None,
    }
