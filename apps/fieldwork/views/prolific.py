"""The Prolific part of the Recruiting tab. Only an owner spends, after confirming the cost."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core import signing
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from apps.accounts.access import require_role
from apps.accounts.models import Role
from apps.accounts.pages import bind_form, errors_on_form, run_and_redirect
from apps.recruiting.amounts import amounts_read
from apps.recruiting.forms import ProlificBonusForm, ProlificDraftForm
from apps.recruiting.models import Bonus, Listing
from apps.recruiting.money import format_major_units
from apps.recruiting.prolific import approvals, bonuses, listings, places, proposals, status
from apps.recruiting.prolific.admission import admission_sync
from apps.recruiting.prolific.client import PAGE_SECONDS, ProlificClient
from apps.studies.models import Study
from ml.data.files import NamedFile
from ml.data.limits import check_bytes
from ml.errors import InputError

ACTIONS = (
    *("sync", "stop", "draft", "publish", "places", "approve", "earned", "bonus", "confirm"),
    "settle",
)

_PROPOSERS: dict[str, Callable[[Study, ProlificClient], proposals.SpendingProposal]] = {
    "publish": listings.propose_publishing,
    "places": places.propose_more_places,
    "approve": approvals.propose_approvals,
}
_BUTTONS = {"publish": "Publish", "places": "Buy the places", "approve": "Approve and pay"}
_BONUSES_COMPARED = 10


def prolific_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    listing = Listing.objects.filter(study=study).first()
    initial: dict[str, Any] = {"minutes": study.workload.minutes}
    if listing:
        initial = {name: getattr(listing, name) for name in ("minutes", "project", "description")}
        initial["reward"] = format_major_units(listing.reward)
    in_doubt = Bonus.objects.filter(annotator__study=study, is_paid=False).values("name", "batch")
    return {
        "listing": listing,
        "standing": status.listing_status(study),
        "recruits_in_vain": listing and status.recruits_in_vain(study, listing),
        "has_token": bool(settings.PROLIFIC_TOKEN),
        "has_address": bool(settings.PUBLIC_URL),
        "may_spend": _may_spend(study),
        "draft_form": bind_form(request, ProlificDraftForm, "draft", initial=initial),
        "bonus_form": bind_form(request, ProlificBonusForm, "bonus"),
        "in_doubt": in_doubt.annotate(count=Count("pk")).order_by("name", "batch"),
    }


def act(request: HttpRequest, study: Study, context: dict[str, Any]) -> HttpResponse | None:
    """Carry out the posted action. Return None if a form in `context` has errors to show."""
    action = request.POST["action"]
    if action == "sync":
        return run_and_redirect(request, lambda: _sync(study))
    if action == "stop":
        return run_and_redirect(request, lambda: _stop(study))
    require_role(request, study.project_id, Role.OWNER)
    try:
        if not _may_spend(study):
            raise InputError("This project is not among SECONDGUESS_PROLIFIC_PROJECTS.")
        if action == "draft":
            return _draft(request, study, context["draft_form"])
        if action == "bonus":
            return _bonus(request, study, context["bonus_form"])
        if action == "settle":
            return _settle(request, study)
        if action == "confirm":
            return _confirm(request, study)
        order = {"action": action}
        return _show_cost(request, study, order, _propose(study, order, _client()))
    except InputError as error:
        messages.error(request, str(error))
        return HttpResponseRedirect(request.path)


def _client() -> ProlificClient:
    return ProlificClient(time_limit=PAGE_SECONDS)


def _may_spend(study: Study) -> bool:
    return not settings.PROLIFIC_PROJECTS or study.project.slug in settings.PROLIFIC_PROJECTS


def _sync(study: Study) -> str:
    status.listing_status_refresh(study, _client())
    return "This page now shows the latest status from Prolific."


def _stop(study: Study) -> str:
    if study.state == "open":
        raise InputError("The study is open again, so nothing was changed on Prolific.")
    return admission_sync(study)


def _draft(request: HttpRequest, study: Study, form: ProlificDraftForm) -> HttpResponse | None:
    if form.is_valid():
        with errors_on_form(form):
            _, cost, warnings = listings.draft_make(study, client=_client(), **form.cleaned_data)
            saved = f"The draft is saved, and nothing has been spent. It has {cost}"
            messages.success(request, "\n".join([saved, *warnings]))
            return HttpResponseRedirect(request.path)
    messages.error(request, "The draft was not saved. See the error in the form below.")
    return None


def _bonus(request: HttpRequest, study: Study, form: ProlificBonusForm) -> HttpResponse | None:
    if form.is_valid():
        with errors_on_form(form):
            order, client, notes = dict(form.cleaned_data, action="bonus"), _client(), list[str]()
            del order["file"]
            if file := form.cleaned_data["file"]:
                check_bytes(Path(file.name), file.size)
                currency = bonuses.currency_of(study, client)
                amounts = amounts_read(NamedFile(file.name, file.read), study, currency, notes)
                order["amounts"] = list(amounts.items())
            return _show_cost(request, study, order, _propose(study, order, client), notes)
    messages.error(request, "No bonus was paid. See the error in the form below.")
    return None


def _propose(
    study: Study, order: dict[str, Any], client: ProlificClient
) -> proposals.SpendingProposal:
    """Return the proposal for an order, which holds an action and what its form said."""
    if propose := _PROPOSERS.get(order["action"]):
        return propose(study, client)
    currency = bonuses.currency_of(study, client)
    if order["action"] == "earned":
        amounts = bonuses.amounts_earned(study, currency)
    elif "amounts" in order:
        amounts = dict(order["amounts"])
    else:
        amounts = bonuses.amounts_for_finishers(study, order["amount"], currency)
    return bonuses.propose_bonuses(study, order.get("name", "earned"), amounts, client)


def _show_cost(
    request: HttpRequest,
    study: Study,
    order: dict[str, Any],
    proposal: proposals.SpendingProposal,
    notes: list[str] | None = None,
) -> HttpResponse:
    confirmation = order | {"key": proposals.confirmation_key(study, proposal)}
    context = {
        "study": study,
        "summary": proposal.summary,
        "notes": [*(notes or ()), *proposal.notes],
        "button": proposal.execute and _BUTTONS.get(order["action"], "Pay the bonus"),
        "order": signing.dumps(confirmation, salt=_salt(study), compress=True),
    }
    return render(request, "fieldwork/prolific_cost.html", context)


def _confirm(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        order = signing.loads(request.POST.get("order", ""), salt=_salt(study))
    except signing.BadSignature:
        raise InputError("That confirmation is not valid, so nothing was spent.") from None
    try:
        outcome = proposals.spend_if_unchanged(
            study,
            lambda: _propose(study, order, _client()),
            order["key"],
            by=request.user.get_username(),
        )
    except proposals.ProposalChanged as change:
        messages.error(
            request, "The order has changed since you saw its cost, so nothing was spent."
        )
        return _show_cost(request, study, order, change.proposal)
    messages.success(request, outcome)
    return HttpResponseRedirect(request.path)


def _salt(study: Study) -> str:
    return f"prolific order {study.pk}"


def _settle(request: HttpRequest, study: Study) -> HttpResponse:
    # The form names one bulk payment, so that a stale page cannot settle a later one.
    name, batch = bonuses.bonus_name(request.POST.get("name", "")), request.POST.get("batch", "")
    if not batch.isprintable() or not (in_doubt := bonuses.bonuses_in_doubt(study, name, batch)):
        raise InputError("That payment is no longer unconfirmed.")
    if (finding := request.POST.get("finding")) in ("paid", "not paid"):
        count = bonuses.bonuses_settle(
            study, name, was_paid=finding == "paid", by=request.user.get_username(), batch=batch
        )
        messages.success(request, f"{count} recorded as {finding}.")
        return HttpResponseRedirect(request.path)
    lines = bonuses.bonuses_describe(study, in_doubt.all()[:_BONUSES_COMPARED], _client())
    context = {"study": study, "name": name, "batch": batch, "lines": lines, "count": len(in_doubt)}
    return render(request, "fieldwork/prolific_settle.html", context)
