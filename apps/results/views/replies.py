"""The page of what a study's language models were asked, and what they replied."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.pages import read_only
from ml.study.prompting import PURPOSES, STATUSES

from ..access import source_or_404
from ..records import exchanges_of, setup_of

_PER_PAGE = 25


@read_only
def replies(request: HttpRequest, slug: str) -> HttpResponse:
    source = source_or_404(request, slug)
    if (prompting := setup_of(source).prompting) is None:
        raise Http404
    purpose, status = request.GET.get("purpose", ""), request.GET.get("status", "")
    chosen = [
        (PURPOSES.get(each.purpose, each.purpose), each)
        for each in exchanges_of(source)
        if purpose in ("", each.purpose) and status in ("", each.exchange.status)
    ]
    context = {
        "study": source,
        "prompting": prompting,
        "statuses": STATUSES,
        "uses": [(use, list(zip(STATUSES, use.counts, strict=True))) for use in prompting.uses],
        "rows": Paginator(chosen, _PER_PAGE).get_page(request.GET.get("page")),
        "is_filtered": purpose or status,
    }
    return render(request, "results/replies.html", context)
