"""The page of what a study's language models were asked, and what they replied."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.pages import read_only
from apps.studies.models import Study
from apps.studies.transcripts import study_prompting
from ml.study.prompting import PURPOSES, STATUSES

from ..access import source_or_404
from ..downloads import shows_progress
from ..indexes import ImportedIndex, ReplyIndex
from ..paging import page_of

_PER_PAGE = 25


@read_only
@shows_progress
def replies(request: HttpRequest, slug: str) -> HttpResponse:
    source = source_or_404(request, slug)
    if isinstance(source, Study):
        prompting = study_prompting(source)
    else:
        prompting = ImportedIndex.of(request, source).design.prompting
    if prompting is None:
        raise Http404
    purpose, status = request.GET.get("purpose", ""), request.GET.get("status", "")
    index = ReplyIndex.of(request, source)
    rows = page_of(request, index.numbers(purpose, status), size=_PER_PAGE)
    context = {
        "study": source,
        "prompting": prompting,
        "statuses": STATUSES,
        "uses": [(use, list(zip(STATUSES, use.counts, strict=True))) for use in prompting.uses],
        "rows": rows,
        "replies": [(PURPOSES.get(e.purpose, e.purpose), e) for e in index.exchanges(rows)],
        "is_filtered": purpose or status,
    }
    return render(request, "results/replies.html", context)
