"""A project's Settings tab, and the page for deleting it."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.accounts.access import project_or_404, researcher_of
from apps.accounts.forms import NameForm
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, page, run_and_redirect
from apps.accounts.projects import project_rename

from .. import obstacles
from ..archiving import project_set_archived
from ..deleting import project_delete
from ..downloads import downloads_of, downloads_of_uploads
from ..inventories import project_inventory
from ..study_sets import StudySet
from .confirming import confirm_deletion


@page
def settings(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project, Role.OWNER if request.method == "POST" else None)
    form = bind_form(request, NameForm, "name", initial={"name": found.name})
    action = request.POST.get("action")

    def set_archived() -> str:
        project_set_archived(found, action == "archive")
        return f"The project has been {action}d."

    if action in ("archive", "restore"):
        return run_and_redirect(request, set_archived)
    if form.is_valid():
        project_rename(found, form.cleaned_data["name"])
        return run_and_redirect(request, lambda: "The project has been renamed.")
    context = {
        "project": found,
        "form": form,
        "obstacles": list(obstacles.fieldwork_obstacles(StudySet(found))),
    }
    return render(request, "lifecycle/project_settings.html", context)


@page
def delete(request: HttpRequest, project: str) -> HttpResponse:
    found = project_or_404(request, project, Role.OWNER)
    studies = StudySet(found)
    return confirm_deletion(
        request,
        what=f"project “{found}”",
        delete=partial(project_delete, found, by=researcher_of(request)),
        obstacles=obstacles.project_obstacles(found),
        back=reverse("lifecycle:project_settings", args=[project]),
        onward=reverse("builder:home"),
        name_to_type=found.name,
        unrecorded_payments=obstacles.unrecorded_payments(studies),
        inventory=partial(project_inventory, found),
        downloads=[
            *downloads_of(studies).items(),
            *downloads_of_uploads(*found.uploads.all()).items(),
        ],
        can_be_archived=not found.is_archived,
        parent="project.html",
        project=found,
    )
