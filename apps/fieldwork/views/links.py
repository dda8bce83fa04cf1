"""The personal links on the Recruiting tab: issuing a batch, and downloading it at any time."""

import secrets
from typing import Any

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone

from apps.accounts.access import origin
from apps.accounts.models import Role
from apps.accounts.pages import download, posted_int, read_only
from apps.recruiting import personal_links
from apps.recruiting.models import LinkBatch
from apps.studies.access import study_or_404
from apps.studies.models import Study
from ml.errors import InputError


def links_context(study: Study) -> dict[str, Any]:
    batches = personal_links.batch_summaries(study)
    issued = len(personal_links.ids_in(each.batch for each in batches))
    return {
        "batches": batches[::-1],
        "issued": issued,
        "suggested": min(max(study.seats.count() - issued, 1), personal_links.MAX_LINKS),
        "most_links": personal_links.MAX_LINKS,
        "ticket": secrets.token_hex(16),
    }


def issue(request: HttpRequest, study: Study) -> HttpResponseBase:
    """Store a batch of links, and lead back to the page that lists it."""
    asked_at = timezone.now()
    batch = _requested_batch(request, study)
    if warnings := personal_links.repeat_warnings(study, batch):
        messages.error(request, "\n".join(warnings))
    if "ticket" not in request.POST:
        # A script that posts only `count` or `ids` expects the file in reply.
        return download("links.csv", personal_links.links_csv(study, batch.ids, origin(request)))
    number = personal_links.batch_number(study, batch)
    said = f"Batch {number} has {len(batch.ids):,} link(s). Download it below."
    if batch.issued_at < asked_at:
        said = f"That form was already submitted, so no further links were issued. {said}"
    messages.success(request, said)
    return HttpResponseRedirect(request.path)


@read_only
def download_links(request: HttpRequest, slug: str) -> FileResponse:
    study = study_or_404(request, slug, Role.EDITOR)
    if "batch" not in request.GET:
        name, ids = "links.csv", personal_links.ids_in(personal_links.batches_of(study))
    else:
        try:
            number = int(request.GET["batch"])
            name, ids = f"links-{number}.csv", personal_links.batch_get(study, number).ids
        except (ValueError, InputError):
            raise Http404 from None
    return download(name, personal_links.links_csv(study, ids, origin(request)))


def _requested_batch(request: HttpRequest, study: Study) -> LinkBatch:
    form, by = request.POST, request.user.get_username()
    ticket = form.get("ticket", "")
    if "numbered" in form:
        ids = personal_links.numbered_ids(study, posted_int(request, "numbered"))
    elif "count" in form and not form.get("ids", "").strip():
        return personal_links.links_issue(study, posted_int(request, "count"), by=by, ticket=ticket)
    else:
        ids = personal_links.parse_ids(form.get("ids", ""))
    return personal_links.links_issue_for(study, ids, by=by, ticket=ticket)
