"""The two pages on which a draft is edited: the form, and the study file's text."""

import json
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.core import signing
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from apps.accounts.models import Role
from apps.accounts.pages import page, posted_int
from apps.studies.access import draft_or_404
from apps.studies.models import Draft
from ml.errors import InputError
from ml.study.documents import PRIVATE_KEYS, parse_document, validate_document

from .. import drafts, estimates, saving
from ..checking import checked_file
from ..conflicts import set_aside_changes
from ..documents import document_text
from ..editor.form import StudyForm
from ..editor.offers import FormOffers
from ..editor.wording import in_form_words
from ..forecasts import outlook_of
from ..forms.design import PlanningForm, TextForm
from ..resolver import UploadResolver

_VERSION_ACTIONS = ("apply", "discard", "revert")


@dataclass
class _PageState:
    """What a page has seen of its draft, which it sends back with every save."""

    text: str
    planning_inputs: dict[str, str]
    tab: str = field(default_factory=lambda: uuid4().hex)
    refusal: InputError | None = None


@page
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    draft, action = draft_or_404(request, slug), request.POST.get("action")
    if action in _VERSION_ACTIONS:
        return _decide_on_version(request, draft)
    state = _page_state(request, draft)
    try:
        form = StudyForm.of(_visible_document(request, state.text), _offers(draft))
    except InputError:
        # The text is not TOML, or a method that it names has been uninstalled.
        messages.error(request, "The form cannot show the study until this error is corrected.")
        return redirect("builder:source", slug)
    if request.method == "POST":
        form = _save_form(request, draft, state, form)
    planning = PlanningForm.of(state.planning_inputs)
    context = _context(request, draft, state) | {"form": form, "planning": planning}
    context["missing"] = form.offers.resolver.missing(form.offers.file)
    context |= _check_and_forecast(request, draft, form, planning, is_frozen=_is_frozen(draft))
    context["offered"] = offered = " ".join(form.offers.conditions)
    has_other_offers = request.POST.get("offered", offered) != offered
    is_drawn = not _is_autosave(request) or "change" in request.POST or has_other_offers
    if is_drawn and context["may_save"]:
        context["drawn"] = _signed(form.values)
    context["is_drawn"] = is_drawn
    return _respond(request, draft, state, "edit", context, has_errors=bool(form.errors))


@page
def source(request: HttpRequest, slug: str) -> HttpResponse:
    draft, action = draft_or_404(request, slug, Role.EDITOR), request.POST.get("action")
    if action in _VERSION_ACTIONS:
        return _decide_on_version(request, draft)
    state = _page_state(request, draft)
    text = request.POST.get("text", state.text).replace("\r\n", "\n").replace("\0", "")
    if request.method == "POST":
        _save(request, draft, state, text)
    form, context = TextForm({"text": text}), _context(request, draft, state)
    try:
        if form.is_valid() and not context["is_frozen"]:
            drafts.validated_file(draft, text)
            checked_file(text, draft.project_id, is_for_build=action == "build")
    except InputError as error:
        form.add_error("text", str(error).removeprefix("study.toml: "))
    return _respond(
        request, draft, state, "source", context | {"form": form}, has_errors=bool(form.errors)
    )


def _save_form(
    request: HttpRequest, draft: Draft, state: _PageState, saved: StudyForm
) -> StudyForm:
    data = request.POST.copy()
    for name, values in QueryDict(data.get("proposal", "")).lists():
        data.setlist(name, values)
    drawn = StudyForm(_unsigned(request.POST["drawn"]), saved.offers) if "drawn" in data else saved
    form = drawn.with_input(data).with_change(data.get("change", ""))
    text = document_text(form.document())
    if text == document_text(saved.document()) and saving.valid_file(draft, state.text):
        # A form that is unchanged keeps the study file as it was written, with its comments.
        text = state.text
    _save(request, draft, state, text)
    before = PlanningForm.of(state.planning_inputs).data
    typed = {key: request.POST[key].replace("\0", "")[:40] for key in before if key in request.POST}
    if changed := {key: value for key, value in typed.items() if value != before[key]}:
        saving.planning_inputs_save(draft, changed)
        state.planning_inputs |= changed
    # The save may have changed the model or the items, and so the conditions to choose from.
    return form.with_offers(_offers(draft))


def _offers(draft: Draft) -> FormOffers:
    file = validate_document(parse_document(draft.text))
    return FormOffers(file, UploadResolver(draft.project_id))


def _save(request: HttpRequest, draft: Draft, state: _PageState, text: str) -> None:
    tab = saving.EditingTab(state.tab, request.user.get_username(), state.text)
    try:
        saving.working_copy_save(draft, text, tab)
        state.text = text
    except InputError as error:
        state.refusal = error


def _check_and_forecast(
    request: HttpRequest, draft: Draft, form: StudyForm, planning: PlanningForm, *, is_frozen: bool
) -> dict[str, Any]:
    """Put the design's errors on the form. If it has none, return its size, cost and power."""
    action = request.POST.get("action")
    form.check_fields()
    if form.errors:
        return {}
    try:
        text = document_text(form.document())
        file = checked_file(text, draft.project_id, is_for_build=action == "build")
    except InputError as error:
        if not is_frozen:
            form.add_error(error)
        return {}
    if not planning.is_valid():
        return {}
    try:
        aim, preset = planning.aim(), planning.cleaned_data["preset"]
        return outlook_of(file, form.offers.resolver, aim, preset, searches=action == "cheapest")
    except InputError as error:
        return {"impossible": in_form_words(str(error))}


def _respond(
    request: HttpRequest,
    draft: Draft,
    state: _PageState,
    name: str,
    context: dict[str, Any],
    *,
    has_errors: bool,
) -> HttpResponse:
    action = request.POST.get("action")
    if _is_autosave(request):
        return render(request, f"builder/_{name}_saved.html", context)
    if action == "build" and not (has_errors or state.refusal):
        try:
            estimates.draft_build_if_free(draft)
        except InputError as error:
            messages.error(request, str(error))
        return redirect("builder:build", draft.slug)
    if action == "save" and not (has_errors or state.refusal):
        return redirect(request.path)
    return render(request, f"builder/{name}.html", context)


def _decide_on_version(request: HttpRequest, draft: Draft) -> HttpResponse:
    try:
        if request.POST["action"] == "revert":
            saving.working_copy_revert(draft)
        elif version := draft.set_aside_versions.filter(pk=posted_int(request, "version")).first():
            if request.POST["action"] == "apply":
                saving.version_apply(draft, version)
            else:
                version.delete()
    except InputError as error:
        messages.error(request, str(error))
    return redirect(request.path)


def _page_state(request: HttpRequest, draft: Draft) -> _PageState:
    if "seen" in request.POST:
        return _PageState(*_unsigned(request.POST["seen"]))
    copy = saving.working_copy(draft)
    is_editable = _may_edit(request) and not _is_frozen(draft)
    return _PageState(copy.text if is_editable else draft.text, copy.planning_inputs)


def _visible_document(request: HttpRequest, text: str) -> dict[str, Any]:
    """Return a study file's values, without the codes that claim pay if a viewer is asking."""
    document = parse_document(text)
    for key in () if _may_edit(request) else PRIVATE_KEYS:
        document.get("recruiting", {}).pop(key, None)
    return document


def _context(request: HttpRequest, draft: Draft, state: _PageState) -> dict[str, Any]:
    context = {"draft": draft, "study": draft.study, "is_frozen": _is_frozen(draft)}
    if not _may_edit(request):
        return context | {"may_save": False}
    copy = saving.working_copy(draft)
    return context | {
        "may_save": not (context["is_frozen"] or draft.is_building),
        "seen": _signed([state.text, state.planning_inputs, state.tab]),
        "refusal": state.refusal,
        "is_unfinished": copy.is_unfinished,
        "set_aside": set_aside_changes(draft, copy.text),
    }


def _is_frozen(draft: Draft) -> bool:
    return bool(draft.study and draft.study.opened_at)


def _may_edit(request: HttpRequest) -> bool:
    return bool(vars(request)["may_edit"])


def _is_autosave(request: HttpRequest) -> bool:
    return request.POST.get("action") == "autosave"


def _signed(value: Any) -> str:
    # TOML has dates, which no key takes but an unfinished text may hold.
    return signing.dumps(json.dumps(value, default=str), salt=__name__, compress=True)


def _unsigned(text: str) -> Any:
    try:
        return json.loads(signing.loads(text, salt=__name__))
    except signing.BadSignature:
        raise BadRequest("The page is out of date. Reload it.") from None
