"""The pages for training or choosing a model, and for its report."""

from csp.decorators import csp_update
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.access import project_or_404
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, download, page, read_only
from apps.classifiers.library import library_models
from apps.jobs.models import Job
from apps.jobs.pages import render_with_progress
from ml.errors import InputError

from .. import training
from ..documents import document_text
from ..estimates import endpoint_notice
from ..forms.model import ModelForm
from ..freshness import corrected_copy

_KNOWN_BACKBONES = [
    "distilbert/distilbert-base-uncased",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "google/flan-t5-base",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
]


@read_only
def models(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project)
    context = {
        "project": found,
        "models": found.project_models.select_related("job").defer("report", "report_files"),
        "has_data": found.uploads.exclude(columns=None).exists(),
    }
    return render(request, "builder/models.html", context)


@page
def new_model(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project, Role.EDITOR)
    like = request.GET.get("like", "")[:9]
    earlier = found.project_models.filter(pk=like).first() if like.isdecimal() else None
    form = bind_form(request, ModelForm, project=found, like=earlier)
    if form.is_valid():
        with form.errors_beside_fields():
            training.model_check(found, text := document_text(form.document()))
            made = training.model_create(project=found, name=form.title(), text=text)
            return redirect("builder:model", project, made.pk)
    context = {"project": found, "form": form, "backbones": library_models() + _KNOWN_BACKBONES}
    return render(request, "builder/new_model.html", context)


# A report embeds its plots as data URLs.
@csp_update({"img-src": ["'self'", "data:"]})  # type: ignore[arg-type]
@page
def model(request: HttpRequest, project: str, pk: int) -> HttpResponse:
    listed = project_or_404(request, project).project_models.defer("report_files")
    found, action = get_object_or_404(listed, pk=pk), request.POST.get("action")
    if action == "delete":
        return redirect("lifecycle:model_delete", project, pk, preserve_request=True)
    if request.method == "POST":
        (training.model_cancel if action == "cancel" else training.model_start)(found)
        return redirect("builder:model", project, pk)
    changes, job = found.file_changes(), found.job
    is_idle = not (found.report or (job and job.state in Job.UNFINISHED))
    context = {
        "project": found.project,
        "model": found,
        "changes": changes,
        "calls": (is_idle or changes) and endpoint_notice(corrected_copy(found)),
    }
    return render_with_progress(request, job, "builder/model.html", context)


@read_only
def report(request: HttpRequest, project: str, pk: int) -> HttpResponse | FileResponse:
    reported = project_or_404(request, project).project_models.exclude(accuracy=None)
    try:
        archive = training.model_report_archive(get_object_or_404(reported, pk=pk))
    except InputError:
        # The model's page says what has changed.
        return redirect("builder:model", project, pk)
    return download("report.zip", archive)
