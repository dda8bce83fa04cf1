"""Combining studies, and importing one."""

from pathlib import Path

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import projects_of, researcher_of
from apps.accounts.models import Role
from apps.accounts.pages import bound, errors_on, page, read_only
from ml.results.combining import combined_files, combined_tables
from ml.results.record import Record
from ml.study.loading import about

from ..forms import ImportForm
from ..importing import bundle_import
from ..records import record_of
from ..selectors import slugs_and_titles
from .common import file_or_404, source_or_404


@read_only
def combined(request: HttpRequest) -> HttpResponse:
    records = _chosen(request)
    context = {
        "studies": slugs_and_titles(researcher_of(request)),
        "chosen": request.GET.getlist("study"),
        "tables": combined_tables(records),
        "downloads": list(combined_files(records)),
    }
    return render(request, "results/combined.html", context)


@read_only
def combined_download(request: HttpRequest, name: str) -> FileResponse:
    return file_or_404(combined_files(_chosen(request)), name)


@page
def importing(request: HttpRequest) -> HttpResponse:
    if not (projects := projects_of(researcher_of(request), Role.EDITOR)):
        raise PermissionDenied(
            "Importing is for a project’s editors. You can make one of your own."
        )
    form = bound(request, ImportForm, projects=projects, initial=request.GET.dict())
    if form.is_valid():
        file, into = form.cleaned_data["bundle"], form.cleaned_data["project"] or projects[0]
        with errors_on(form, "bundle"), about(Path(file.name)):
            study, outcome = bundle_import(file, project=into, slug=form.cleaned_data["slug"])
            (messages.success if outcome.is_same else messages.error)(request, str(outcome))
            return redirect("results:study", study.slug)
    return render(request, "results/import.html", {"form": form})


def _chosen(request: HttpRequest) -> list[Record]:
    return [
        record_of(source_or_404(request, slug))
        for slug in dict.fromkeys(request.GET.getlist("study"))
    ]
