from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from apps.accounts.access import require_role
from apps.accounts.models import Role

from .models import Draft, ImportedStudy, Study


def study_or_404(request: HttpRequest, slug: str, needed: Role | None = None) -> Study:
    study = get_object_or_404(Study, slug=slug)
    require_role(request, study.project_id, needed)
    return study


def any_study_or_404(
    request: HttpRequest, slug: str, needed: Role | None = None
) -> Study | ImportedStudy | Draft:
    found = (
        Study.objects.filter(slug=slug).first()
        or Draft.objects.filter(slug=slug).first()
        or ImportedStudy.objects.defer("bundle").filter(slug=slug).first()
    )
    if found is None:
        raise Http404
    require_role(request, found.project_id, needed)
    return found


def draft_or_404(request: HttpRequest, slug: str, needed: Role | None = None) -> Draft:
    draft = get_object_or_404(Draft, slug=slug)
    require_role(request, draft.project_id, needed)
    return draft
