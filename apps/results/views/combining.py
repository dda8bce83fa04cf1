"""The page that combines several studies in one table."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from apps.accounts.access import researcher_of
from apps.accounts.pages import read_only
from ml.errors import InputError
from ml.results.combining import combined_files

from .. import makers
from ..access import source_or_404
from ..downloads import export_download, export_tables, shows_progress
from ..records import Source
from ..selectors import studies_readable_by


@read_only
@shows_progress
def combined(request: HttpRequest) -> HttpResponse:
    studies, chosen = studies_readable_by(researcher_of(request)), request.GET.getlist("study")
    archived = [
        study
        for study in studies
        if (study.is_archived or study.project.is_archived) and study.slug not in chosen
    ]
    context: dict[str, object] = {
        "studies": [study for study in studies if study not in archived],
        "archived": archived,
        "chosen": chosen,
        "downloads": list(combined_files([])),
    }
    try:
        if sources := _chosen(request):
            context |= export_tables(request, makers.combined_page(sources), sources)
    except InputError as error:
        context["error"] = str(error)
    return render(request, "results/combined.html", context)


@read_only
@shows_progress
def combined_download(request: HttpRequest, name: str) -> HttpResponseBase:
    sources = _chosen(request)
    if name not in combined_files([]):
        raise Http404
    return export_download(request, makers.combined_file(sources, name), sources)


def _chosen(request: HttpRequest) -> list[Source]:
    return [source_or_404(request, slug) for slug in dict.fromkeys(request.GET.getlist("study"))]
