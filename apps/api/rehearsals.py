"""The API route that has scripts answer a copy of a study."""

from typing import Any

from django.http import HttpRequest
from ninja import Router, Status

from apps.rehearsals.services import rehearsal_create
from apps.rehearsals.sizes import QUICK
from apps.studies.access import study_or_404
from apps.studies.seats import seats_each
from ml.errors import InputError

from . import schemas
from .schemas import Slug
from .studies import get_study

router = Router(tags=["Studies"])


@router.post("/studies/{slug}/rehearsals", response={201: schemas.StudySchema})
def rehearse_study(request: HttpRequest, slug: Slug, body: schemas.NewRehearsalSchema) -> Any:
    """Have scripts answer a copy of the study. The reply is that copy, marked as simulated."""
    study = study_or_404(request, slug)
    if (annotators := body.annotators or seats_each(study)) > QUICK.annotators(study):
        raise InputError(f"annotators: the server rehearses at most {QUICK}.{QUICK.advice(study)}")
    made = rehearsal_create(study, gains=body.gains, seed=body.seed, annotators=annotators)
    return Status(201, get_study(request, made.study.slug))
