"""The page for importing a bundle."""

from pathlib import Path

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import projects_of, researcher_of
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, errors_on_form, page
from ml.errors import errors_about

from ..forms import ImportForm
from ..importing import bundle_import


@page
def importing(request: HttpRequest) -> HttpResponse:
    if not (projects := projects_of(researcher_of(request), Role.EDITOR)):
        raise PermissionDenied(
            "Importing is for a project’s editors. You can make one of your own."
        )
    form = bind_form(request, ImportForm, projects=projects, initial=request.GET.dict())
    if form.is_valid():
        file, into = form.cleaned_data["bundle"], form.cleaned_data["project"] or projects[0]
        with errors_on_form(form, "bundle"), errors_about(Path(file.name)):
            study, outcome = bundle_import(file, project=into, slug=form.cleaned_data["slug"])
            (messages.success if outcome.is_same else messages.error)(request, str(outcome))
            return redirect("results:study", study.slug)
    return render(request, "results/import.html", {"form": form})
