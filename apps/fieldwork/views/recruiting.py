"""The recruiting page: links, the payment file and the Prolific status. No page spends money."""

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import render

from apps.accounts.access import origin
from apps.accounts.models import Role
from apps.accounts.pages import download, page, posted_int, read_only, run_and_redirect
from apps.recruiting.links import MAX_LINKS, entry_link, numbered_ids, personal_links_csv
from apps.recruiting.payments import payments_csv
from apps.recruiting.prolific.status import listing_status, listing_status_refresh
from apps.studies.access import study_or_404
from apps.studies.models import Study
from ml.errors import InputError


@page
def recruiting(request: HttpRequest, slug: str) -> HttpResponseBase:
    study = study_or_404(request, slug, Role.EDITOR)
    if request.POST.get("action") == "sync":
        return run_and_redirect(request, lambda: _sync(study))
    if request.method == "POST":
        try:
            ids = request.POST.get("ids", "").replace(",", " ").split()
            ids = ids or numbered_ids(study, posted_int(request, "count"))
            return download("links.csv", personal_links_csv(study, ids, origin(request)))
        except InputError as error:
            messages.error(request, str(error))
    context = {
        "study": study,
        "link": entry_link(study, origin(request)),
        "standing": listing_status(study),
        "seats": study.seats.count(),
        "most_links": MAX_LINKS,
    }
    return render(request, "fieldwork/recruiting.html", context)


@read_only
def payments(request: HttpRequest, slug: str) -> FileResponse:
    return download("payments.csv", payments_csv(study_or_404(request, slug, Role.EDITOR)))


def _sync(study: Study) -> str:
    listing_status_refresh(study)
    return "This is up to date with Prolific."
