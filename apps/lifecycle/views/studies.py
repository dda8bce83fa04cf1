"""A study's Settings tab, and the page for deleting it."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.accounts.access import researcher_of
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, errors_on_form, page, run_and_redirect
from apps.studies.access import any_study_or_404
from apps.studies.models import Draft, ImportedStudy, Study

from .. import obstacles, renaming
from ..archiving import study_set_archived
from ..deleting import role_to_delete, study_delete
from ..downloads import downloads_of
from ..forms import ListedNameForm, SlugForm
from ..inventories import study_inventory
from ..study_sets import StudySet
from .confirming import confirm_deletion


@page
def settings(request: HttpRequest, slug: str) -> HttpResponse:
    found, action = any_study_or_404(request, slug), request.POST.get("action")
    study = StudySet(found.project, slug)
    name = bind_form(request, ListedNameForm, "name", initial={"name": found.name})
    short = bind_form(request, SlugForm, "slug", initial={"slug": slug})

    def set_archived() -> str:
        study_set_archived(study, action == "archive")
        return f"The study has been {action}d."

    if action in ("archive", "restore"):
        return run_and_redirect(request, set_archived)
    if name.is_valid():
        renaming.study_rename(study, name.cleaned_data["name"])
        return run_and_redirect(request, lambda: "The study has been renamed.")
    if short.is_valid():
        with errors_on_form(short, "slug"):
            renaming.study_change_slug(study, new := short.cleaned_data["slug"])
            messages.success(request, f"The study’s short name is now “{new}”.")
            return redirect("lifecycle:study_settings", new)
    context = _context(found) | {
        "name_form": name,
        "slug_form": short,
        "why_slug_is_fixed": renaming.why_slug_is_fixed(study),
        "obstacles": list(obstacles.fieldwork_obstacles(study)),
        "needs_owner": role_to_delete(study) == Role.OWNER,
    }
    return render(request, "lifecycle/study_settings.html", context)


@page
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    found = any_study_or_404(request, slug, Role.EDITOR)
    study = StudySet(found.project, slug)
    any_study_or_404(request, slug, needed := role_to_delete(study))
    return confirm_deletion(
        request,
        what=f"study “{slug}”",
        delete=partial(study_delete, study, by=researcher_of(request)),
        obstacles=obstacles.study_obstacles(study),
        back=reverse("lifecycle:study_settings", args=[slug]),
        onward=reverse("builder:project", args=[found.project.slug]),
        name_to_type=slug if needed == Role.OWNER else "",
        unrecorded_payments=obstacles.unrecorded_payments(study),
        inventory=partial(study_inventory, study),
        downloads=downloads_of(study).items(),
        can_be_archived=not found.is_archived,
        parent="study.html",
        **_context(found),
    )


def _context(found: Study | ImportedStudy | Draft) -> dict[str, Any]:
    return {"draft" if isinstance(found, Draft) else "study": found, "subject": found}
