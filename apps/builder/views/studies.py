"""The pages for designing a study and building it."""

from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.models import Role
from apps.accounts.pages import bind_form, download, errors_on_form, page, read_only
from apps.jobs.pages import render_with_progress
from apps.studies.access import any_study_or_404, draft_or_404
from apps.studies.models import Draft
from ml.errors import InputError
from ml.results.forecast import Aim
from ml.study.documents import parse_document, validate_document

from .. import drafts, estimates
from ..documents import document_text
from ..forecasts import check_design, outlook_of, sized_file
from ..forms.design import DesignForm, TextForm
from ..resolver import UploadResolver


@page
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    draft, action = draft_or_404(request, slug), request.POST.get("action")
    resolver, document = UploadResolver(draft.project_id), parse_document(draft.text)
    try:
        file, aim = validate_document(document), Aim()
    except InputError as error:
        # A method that the study file names may have been uninstalled.
        messages.error(request, str(error))
        return redirect("builder:source", slug)
    form, preset = DesignForm(document, resolver, data=_design_data(request)), ""
    if form.is_valid():
        with errors_on_form(form):
            file, aim = sized_file(form.document(), resolver), form.aim()
            preset = form.cleaned_data["preset"]
            check_design(file, resolver)
            if action in ("save", "build"):
                return _save_and_redirect(request, draft, document_text(form.document()))
    context = _context(draft) | {"form": form, "missing": resolver.missing(file)}
    try:
        file = file if form.is_bound else sized_file(document, resolver)
        if not form.errors:
            context |= outlook_of(file, resolver, aim, preset, searches=action == "cheapest")
    except InputError as error:
        context["impossible"] = error
    if "proposal" in request.POST and not form.errors:
        messages.info(request, "The form now has that design. Build it or save it to keep it.")
    is_partial = request.method == "POST" and "HX-Request" in request.headers
    return render(request, f"builder/{'_forecast' if is_partial else 'edit'}.html", context)


@page
def source(request: HttpRequest, slug: str) -> HttpResponse:
    draft = draft_or_404(request, slug, Role.EDITOR)
    form = bind_form(request, TextForm, initial={"text": draft.text})
    if form.is_valid():
        with errors_on_form(form, "text"):
            return _save_and_redirect(
                request, draft, form.cleaned_data["text"].replace("\r\n", "\n")
            )
    return render(request, "builder/source.html", _context(draft) | {"form": form})


@page
def build(request: HttpRequest, slug: str) -> HttpResponse:
    draft, action = draft_or_404(request, slug), request.POST.get("action")
    if request.method != "POST":
        is_idle = not (draft.is_building or draft.is_built)
        context = _context(draft) | {"calls": is_idle and estimates.endpoint_notice(draft)}
        return render_with_progress(request, draft.job, "builder/build.html", context)
    try:
        if action == "delete":
            drafts.draft_delete(draft)
            messages.success(request, f"{slug} is deleted.")
            return redirect("builder:project", draft.project.slug)
        (drafts.draft_cancel if action == "cancel" else drafts.draft_build)(draft)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("builder:build", slug)


@require_POST
def build_time(request: HttpRequest, slug: str) -> HttpResponse:
    """Estimate the build of what the sending page has: the form's design, its text or the draft."""
    draft = draft_or_404(request, slug, Role.EDITOR)
    text = request.POST.get("text", draft.text)
    try:
        if "protocol" in request.POST:
            resolver = UploadResolver(draft.project_id)
            form = DesignForm(parse_document(draft.text), resolver, data=request.POST)
            if not form.is_valid():
                raise InputError("The form has a mistake to correct first.")
            text = document_text(form.document())
        context: dict[str, Any] = {"estimate": estimates.time_estimate(text, draft.project_id)}
    except InputError as error:
        context = {"obstacle": error}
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
        advice = "For people to answer it, take the key “simulated” out of its study file."
        messages.warning(request, f"It is marked as simulated too. {advice}")
    return _redirect_to(made)


@read_only
def study_file(request: HttpRequest, slug: str) -> FileResponse:
    # Only editors may download the file, since it may hold the completion code.
    study = any_study_or_404(request, slug, Role.EDITOR)
    return download(f"{slug}.toml", drafts.text_for(study).encode())


def _design_data(request: HttpRequest) -> QueryDict | None:
    """Return the design form's values, with those of a proposed design that was chosen."""
    if request.method != "POST":
        return None
    data = request.POST.copy()
    for name, values in QueryDict(data.get("proposal", "")).lists():
        data.setlist(name, values)
    return data


def _context(draft: Draft) -> dict[str, Any]:
    is_frozen = bool(draft.study and draft.study.opened_at)
    return {"draft": draft, "study": draft.study, "is_frozen": is_frozen}


def _save_and_redirect(request: HttpRequest, draft: Draft, text: str) -> HttpResponse:
    drafts.draft_save(draft, text)
    if request.POST.get("action") == "build":
        estimates.draft_build_if_free(draft)
        return redirect("builder:build", draft.slug)
    messages.success(request, "It is saved, and not built yet.")
    return _redirect_to(draft)


def _redirect_to(draft: Draft) -> HttpResponse:
    return redirect("builder:edit", draft.slug)
