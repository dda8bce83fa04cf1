"""The page that combines several studies in one table."""

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from apps.accounts.access import researcher_of
from apps.accounts.pages import read_only
from ml.errors import InputError
from ml.results.combining import combined_files, combined_tables
from ml.results.record import Record

from ..access import file_or_404, source_or_404
from ..records import record_of
from ..selectors import slugs_and_titles


@read_only
def combined(request: HttpRequest) -> HttpResponse:
    records = _chosen(request)
    context: dict[str, object] = {
        "studies": slugs_and_titles(researcher_of(request)),
        "chosen": request.GET.getlist("study"),
    }
    try:
        context |= {"tables": combined_tables(records), "downloads": list(combined_files(records))}
    except InputError as error:
        context["error"] = str(error)
    return render(request, "results/combined.html", context)


@read_only
def combined_download(request: HttpRequest, name: str) -> FileResponse:
    try:
        return file_or_404(combined_files(_chosen(request)), name)
    except InputError:
        raise Http404 from None


def _chosen(request: HttpRequest) -> list[Record]:
    return [
        record_of(source_or_404(request, slug))
        for slug in dict.fromkeys(request.GET.getlist("study"))
    ]
