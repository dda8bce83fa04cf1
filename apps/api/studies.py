"""Studies, from their file to their results."""

import json
from dataclasses import asdict
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Query, Router, Status

from apps.accounts.access import origin, project_or_404
from apps.accounts.models import Role
from apps.builder import drafts
from apps.builder.documents import validate_study_text
from apps.builder.estimates import endpoint_calls
from apps.builder.forecasts import forecast_of, sized_file
from apps.builder.resolver import UploadResolver
from apps.builder.selectors import studies_in
from apps.fieldwork.services import admission_change
from apps.recruiting.links import entry_link
from apps.results import makers
from apps.results.access import source_or_404
from apps.results.downloads import export_content, export_download
from apps.results.indexes import setup_for
from apps.studies.access import any_study_or_404, draft_or_404
from apps.studies.models import Study
from apps.studies.services import study_open
from ml.errors import InputError
from ml.pages.format1 import card_of_blocks
from ml.results.forecast import Aim
from ml.study.documents import parse_document
from ml.study.endpoint_calls import CallEstimate

from . import schemas
from .schemas import Slug

router = Router(tags=["Studies"])


@router.get("/projects/{project}/studies", response=list[schemas.ListedStudySchema])
def list_studies(request: HttpRequest, project: Slug) -> Any:
    return studies_in(project_or_404(request, project))


@router.post("/projects/{project}/studies", response={201: schemas.StudySchema})
def create_study(request: HttpRequest, project: Slug, body: schemas.StudyFileSchema) -> Any:
    """A slug that is taken gets a number, so go on with the one that comes back."""
    draft = drafts.draft_create(project=project_or_404(request, project), text=body.text())
    return Status(201, get_study(request, draft.slug))


@router.get("/studies/{slug}", response=schemas.StudySchema)
def get_study(request: HttpRequest, slug: Slug) -> Any:
    """Ask again while its state is `building`."""
    found = any_study_or_404(request, slug)
    built = found if isinstance(found, Study) else None
    draft = found.project.drafts.filter(slug=slug).first()
    listed = next(each for each in studies_in(found.project) if each.slug == slug)
    return asdict(listed) | {
        "project": found.project.slug,
        "work": schemas.progress_or_none(draft.job if draft else None),
        "link": entry_link(built, origin(request)) if built and vars(request)["may_edit"] else None,
        "model_accuracy": built.model_accuracy if built else None,
        "cautions": built.cautions if built else [],
    }


@router.get("/studies/{slug}/file", response=schemas.StudyFileSchema)
def get_study_file(request: HttpRequest, slug: Slug) -> Any:
    return {"study": drafts.text_for(any_study_or_404(request, slug, Role.EDITOR))}


@router.put("/studies/{slug}/file", response=schemas.StudySchema)
def replace_study_file(request: HttpRequest, slug: Slug, body: schemas.StudyFileSchema) -> Any:
    """Until it opens. Then build it again."""
    drafts.draft_save(draft_or_404(request, slug), body.text())
    return get_study(request, slug)


@router.get("/studies/{slug}/forecast", response=schemas.ForecastSchema)
def forecast_cost_and_power(
    request: HttpRequest,
    slug: Slug,
    gain: Annotated[float, Query(gt=0, lt=1)] = Aim.gain,
    rate: Annotated[float, Query(ge=0, le=1e9)] = Aim.rate,
    fee: Annotated[float, Query(ge=0, le=1)] = Aim.fee,
) -> Any:
    """`rate` is the pay for an hour. `gain` and the platform's `fee` are shares, such as 0.1."""
    draft, aim = draft_or_404(request, slug), Aim(gain=gain, rate=rate, fee=fee)
    validate_study_text(draft.text, draft.project_id)
    resolver = UploadResolver(draft.project_id)
    found = forecast_of(sized_file(parse_document(draft.text), resolver), resolver, aim)
    design, prospect = found.design, asdict(found.corrected)
    figures = {"seats": design.seats, "minutes": design.minutes, "cost": found.cost}
    calls = endpoint_calls(draft) or CallEstimate()
    figures |= {"endpoint_calls": calls.calls, "endpoint_prompt_tokens": calls.prompt_tokens}
    return figures | (prospect if design.comparisons else dict.fromkeys(prospect))


@router.post("/studies/{slug}/build", response={202: schemas.StudySchema})
def build_study(request: HttpRequest, slug: Slug) -> Any:
    drafts.draft_build(draft_or_404(request, slug))
    return Status(202, get_study(request, slug))


@router.post("/studies/{slug}/cancel", response=schemas.StudySchema)
def cancel_build(request: HttpRequest, slug: Slug) -> Any:
    drafts.draft_cancel(draft_or_404(request, slug))
    return get_study(request, slug)


@router.post("/studies/{slug}/copy", response={201: schemas.StudySchema})
def copy_study(request: HttpRequest, slug: Slug) -> Any:
    return Status(201, get_study(request, drafts.draft_copy(any_study_or_404(request, slug)).slug))


@router.get("/studies/{slug}/preview", response=list[schemas.PreviewItemSchema])
def preview_every_condition(request: HttpRequest, slug: Slug) -> Any:
    return [
        {
            "row": item.row,
            "cards": {name: card_of_blocks(card.blocks) for name, card in item.cards.items()},
            "is_learning": item.is_learning,
        }
        for item in setup_for(request, source_or_404(request, slug)).items
        if not item.is_practice
    ]


@router.get("/studies/{slug}/results", response=schemas.ResultsSchema)
def get_results(request: HttpRequest, slug: Slug) -> Any:
    """The reply waits for a job if the answers have changed, so allow it a few minutes."""
    source = source_or_404(request, slug)
    return json.loads(export_content(request, makers.results_json(source), [source]))


@router.get("/studies/{slug}/exports/{name}")
def download_export(request: HttpRequest, slug: Slug, name: str) -> Any:
    """Such as responses.csv, results.tex or bundle.zip. everything.zip has them all."""
    source = source_or_404(request, slug)
    return export_download(request, makers.study_file(source, name), [source])


@router.post("/studies/{slug}/{action}", response=schemas.StudySchema)
def open_pause_resume_or_close(
    request: HttpRequest, slug: Slug, action: Literal["open", "pause", "resume", "close"]
) -> Any:
    """Opening fixes the study for good."""
    if not isinstance(study := any_study_or_404(request, slug), Study):
        raise InputError(f"The study {slug!r} has not been built here.")
    if action == "open":
        study_open(study)
    else:
        admission_change(study, action)
    return get_study(request, slug)
