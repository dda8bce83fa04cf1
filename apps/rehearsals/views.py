"""The Rehearsal tab: making a study's rehearsals, or describing and deleting one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.pages import bind_form, errors_on_form, page
from apps.studies.access import study_or_404

from .forms import RehearsalForm
from .models import Rehearsal
from .selectors import rehearsals_of
from .services import rehearsal_create, rehearsal_delete
from .sizes import QUICK


@page
def rehearsals(request: HttpRequest, slug: str) -> HttpResponse:
    study = study_or_404(request, slug)
    if hasattr(study, "rehearsal"):
        return render(request, "rehearsals/rehearsal.html", {"study": study})
    form = bind_form(request, RehearsalForm, study=study)
    if form.is_valid():
        with errors_on_form(form):
            seed, annotators = form.cleaned_data["seed"], form.cleaned_data["annotators"]
            made = rehearsal_create(study, gains=form.gains(), seed=seed, annotators=annotators)
            return redirect("results:study", made.study.slug)
    context = {
        "study": study,
        "form": form,
        "rehearsals": rehearsals_of(study),
        "limit": str(QUICK),
    }
    return render(request, "rehearsals/rehearsals.html", context)


@require_POST
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    rehearsal = get_object_or_404(Rehearsal, study=study_or_404(request, slug))
    original, project = rehearsal.original, rehearsal.study.project
    rehearsal_delete(rehearsal)
    messages.success(request, f"The rehearsal {slug} has been deleted.")
    if original:
        return redirect("rehearsals:rehearsals", original.slug)
    return redirect("builder:project", project.slug)
