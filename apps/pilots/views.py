from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.pages import bind_form, errors_on_form, page, read_only
from apps.classifiers.ledger import estimate_describe
from apps.classifiers.library import library_models
from apps.jobs.models import Job
from apps.jobs.pages import render_with_progress
from apps.results.access import file_or_404
from apps.studies.access import study_or_404
from ml.errors import InputError
from ml.pilot.report import CAVEAT

from . import services
from .selectors import report_of


class LanguageModelForm(forms.Form):
    model = forms.CharField(
        label="Language model",
        help_text="The name of an instruction-tuned model, from Hugging Face or this server’s "
        "library.",
        max_length=200,
        initial=services.DEFAULT_MODEL,
        required=False,
        widget=forms.TextInput({"list": "models"}),
    )


@page
def pilots(request: HttpRequest, slug: str) -> HttpResponse:
    study, form = study_or_404(request, slug), bind_form(request, LanguageModelForm)
    if form.is_valid():
        with errors_on_form(form, "model"):
            at_endpoint = request.POST.get("action") == "endpoint"
            started = services.pilot_start(
                study, form.cleaned_data["model"], at_endpoint=at_endpoint
            )
            return redirect("pilots:pilot", slug, started.pk)
    context = {
        "study": study,
        "form": form,
        "models": library_models(),
        "endpoint": settings.LLM_URL and settings.LLM_MODEL,
    }
    if context["endpoint"] and study.design.asks_for_labels:
        context["calls"] = estimate_describe(services.pilot_calls(study, settings.LLM_MODEL))
    return render(request, "pilots/pilots.html", context)


@page
def pilot(request: HttpRequest, slug: str, pilot_id: int) -> HttpResponse:
    found = get_object_or_404(study_or_404(request, slug).pilots, pk=pilot_id)
    if request.method == "POST":
        if request.POST.get("action") == "delete":
            services.pilot_delete(found)
            return redirect("pilots:pilots", slug)
        try:
            is_again = request.POST.get("action") == "again"
            (services.pilot_resume if is_again else services.pilot_stop)(found)
        except InputError as error:
            messages.error(request, str(error))
        return redirect("pilots:pilot", slug, pilot_id)
    report = report_of(found) if found.is_done else None
    context = {"study": found.study, "pilot": found, "caveat": CAVEAT, "report": report}
    if found.at_endpoint and not (found.job and found.job.state in Job.UNFINISHED):
        estimate = services.pilot_calls(found.study, found.source)
        context["calls"] = estimate.calls and estimate_describe(estimate)
    return render_with_progress(
        request, None if report else found.job, "pilots/pilot.html", context
    )


@read_only
def download(request: HttpRequest, slug: str, pilot_id: int, name: str) -> FileResponse:
    found = get_object_or_404(study_or_404(request, slug).pilots, pk=pilot_id)
    if not found.is_done:
        raise Http404
    return file_or_404(report_of(found).files(), name)
