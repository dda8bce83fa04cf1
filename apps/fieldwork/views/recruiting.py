"""The Recruiting tab: links, Prolific and the payment file."""

from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import render

from apps.accounts.access import origin
from apps.accounts.models import Role
from apps.accounts.pages import download, page, read_only
from apps.recruiting.links import entry_link
from apps.recruiting.payments import payments_csv
from apps.studies.access import study_or_404
from ml.errors import InputError

from . import links, prolific


@page
def recruiting(request: HttpRequest, slug: str) -> HttpResponseBase:
    study = study_or_404(request, slug, Role.EDITOR)
    context: dict[str, Any] = {"study": study, "link": entry_link(study, origin(request))}
    if study.recruiting.platform == "prolific":
        context |= prolific.prolific_context(request, study)
        is_asked = request.POST.get("action") in prolific.ACTIONS
        if is_asked and (response := prolific.act(request, study, context)):
            return response
    elif request.method == "POST":
        try:
            return links.issue(request, study)
        except InputError as error:
            messages.error(request, str(error))
    if study.recruiting.platform == "personal":
        context |= links.links_context(study)
    return render(request, "fieldwork/recruiting.html", context)


@read_only
def payments(request: HttpRequest, slug: str) -> FileResponse:
    return download("payments.csv", payments_csv(study_or_404(request, slug, Role.EDITOR)))
