"""The data of the builder's live preview panel."""

from django.http import HttpRequest, JsonResponse

from apps.accounts.models import Role
from apps.accounts.pages import read_only
from apps.studies.access import draft_or_404
from ml.errors import InputError

from ..preview_panel import panel_contents


@read_only
def draft_preview(request: HttpRequest, slug: str) -> JsonResponse:
    draft = draft_or_404(request, slug, Role.VIEWER)
    try:
        return JsonResponse(panel_contents(draft, request.GET.dict()))
    except InputError as error:
        return JsonResponse({"obstacle": str(error)})
