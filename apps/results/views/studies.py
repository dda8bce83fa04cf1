"""All the studies: their list, combining them and importing one."""

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from apps.studies.models import ImportedStudy
from ml.errors import InputError
from ml.results.combining import combined_files, combined_tables
from ml.results.record import Record

from ..forms import ImportForm
from ..importing import bundle_import
from ..records import record_of
from ..selectors import slugs_and_titles, studies_with_progress
from .common import file_or_404, source_or_404


@require_safe
@never_cache
def studies(request: HttpRequest) -> HttpResponse:
    imported = ImportedStudy.objects.defer("bundle").order_by("-created_at")
    context = {"studies": studies_with_progress(), "imported": imported}
    return render(request, "results/studies.html", context)


@require_safe
@never_cache
def combined(request: HttpRequest) -> HttpResponse:
    records = _chosen(request)
    context = {
        "studies": slugs_and_titles(),
        "chosen": request.GET.getlist("study"),
        "tables": combined_tables(records),
        "downloads": list(combined_files(records)),
    }
    return render(request, "results/combined.html", context)


@require_safe
@never_cache
def combined_download(request: HttpRequest, name: str) -> FileResponse:
    return file_or_404(combined_files(_chosen(request)), name)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def importing(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        file = form.cleaned_data["bundle"]
        try:
            study, outcome = bundle_import(file, slug=form.cleaned_data["slug"])
        except InputError as error:
            form.add_error("bundle", f"{file.name}: {error}")
        else:
            (messages.success if outcome.is_same else messages.error)(request, str(outcome))
            return redirect("results:study", study.slug)
    return render(request, "results/import.html", {"form": form})


def _chosen(request: HttpRequest) -> list[Record]:
    return [record_of(source_or_404(slug)) for slug in dict.fromkeys(request.GET.getlist("study"))]
