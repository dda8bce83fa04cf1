"""The page of a study's analysis plan: what was frozen, the departures from it, and its files."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.accounts.pages import bind_form, errors_on_form, page, read_only
from apps.results.amendments import analysis_amend
from apps.results.downloads import export_download, own_query, shows_progress
from apps.results.forms import AimForm, AmendmentForm
from apps.results.records import outline_of
from apps.studies.access import study_or_404
from ml.results.departures import departures
from ml.results.forecast import Aim
from ml.results.planned_tables import look_table
from ml.results.preregistration import analysis_sentences, boundary_table

from ..preregistration import EMBARGO, preregistration_export


@page
def plan(request: HttpRequest, slug: str) -> HttpResponse:
    record = outline_of(study := study_or_404(request, slug))
    form = bind_form(request, AmendmentForm, setup=record.setup)
    if form.is_valid():
        with errors_on_form(form):
            reason, by = form.cleaned_data["reason"], request.user.get_username()
            analysis_amend(study, form.changes(), reason=reason, by=by)
            messages.success(request, "The departure is recorded, and every report now states it.")
            return redirect("fieldwork:plan", slug)
    context = {
        "study": study,
        "form": form,
        "embargo": EMBARGO,
        "aim": AimForm(),
        "sentences": list(analysis_sentences(record.setup)),
        "tables": [*boundary_table(record.setup), *look_table(record.looks)],
        "departures": departures(record),
    }
    return render(request, "fieldwork/plan.html", context)


@read_only
@shows_progress
def preregistration(request: HttpRequest, slug: str) -> HttpResponseBase:
    study, form = study_or_404(request, slug), AimForm(own_query(request) or None)
    if form.is_bound and not form.is_valid():
        for field in (field for field in form if field.errors):
            messages.error(request, f"{field.label}: {field.errors[0]}")
        return redirect("fieldwork:plan", slug)
    export = preregistration_export(study, form.aim() if form.is_bound else Aim())
    return export_download(request, export, [study])
