"""The pages for building, copying and downloading a study."""

from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.models import Role
from apps.accounts.pages import download, page, read_only
from apps.jobs.pages import render_with_progress
from apps.studies.access import any_study_or_404, draft_or_404
from apps.studies.models import Draft
from ml.errors import InputError
from ml.study.documents import parse_document

from .. import drafts, estimates
from ..editor.wording import in_form_words


@page
def build(request: HttpRequest, slug: str) -> HttpResponse:
    draft, action = draft_or_404(request, slug), request.POST.get("action")
    if request.method != "POST":
        if draft.job and draft.job.error:
            draft.job.error = in_form_words(draft.job.error)
        is_idle = not (draft.is_building or draft.is_built)
        context = _context(draft) | {"calls": is_idle and estimates.endpoint_notice(draft)}
        context["notes"] = list(map(in_form_words, draft.notes))
        context["cautions"] = list(map(in_form_words, draft.study.cautions if draft.study else ()))
        return render_with_progress(request, draft.job, "builder/build.html", context)
    if action == "delete":
        return redirect("lifecycle:study_delete", slug, preserve_request=True)
    try:
        (drafts.draft_cancel if action == "cancel" else drafts.draft_build)(draft)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("builder:build", slug)


@require_POST
def build_time(request: HttpRequest, slug: str) -> HttpResponse:
    """Estimate the build of the saved draft, or of the study file that is sent."""
    draft = draft_or_404(request, slug, Role.EDITOR)
    text = request.POST.get("text", draft.text)
    try:
        context: dict[str, Any] = {"estimate": estimates.time_estimate(text, draft.project_id)}
    except InputError as error:
        context = {"obstacle": in_form_words(str(error))}
    return render(request, "builder/_build_time.html", context)


@require_POST
def copy(request: HttpRequest, slug: str) -> HttpResponse:
    study = any_study_or_404(request, slug)
    try:
        made = drafts.draft_copy(study)
    except InputError as error:
        messages.error(request, f"It cannot be copied. {error}")
        return redirect("builder:project", study.project.slug)
    messages.success(request, f"This is a copy of {slug}, without its answers.")
    if parse_document(made.text).get("simulated"):
        advice = "For people to answer it, untick “Scripts answer this study” under Recruiting."
        messages.warning(request, f"It is marked as simulated too. {advice}")
    return _redirect_to(made)


@read_only
def study_file(request: HttpRequest, slug: str) -> FileResponse:
    # Only editors may download the file, since it may hold the completion code.
    study = any_study_or_404(request, slug, Role.EDITOR)
    return download(f"{slug}.toml", drafts.text_for(study).encode())


def _context(draft: Draft) -> dict[str, Any]:
    is_frozen = bool(draft.study and draft.study.opened_at)
    return {"draft": draft, "study": draft.study, "is_frozen": is_frozen}


def _redirect_to(draft: Draft) -> HttpResponse:
    return redirect("builder:edit", draft.slug)
