"""Drafting, publishing, enlarging, pausing and stopping a study's listing on Prolific."""

from html import escape
from typing import Any

from django.conf import settings
from django.db.models import Q

from apps.annotate.selectors import progress_of
from apps.studies.models import Study, new_code
from ml.errors import InputError
from ml.pages.phrases import filled

from ..links import entry_link
from ..models import Listing
from ..money import CURRENCY_SYMBOLS, format_money, parse_minor_units
from .client import ProlificClient, ProlificError
from .proposals import SpendingProposal
from .rules import attention_warnings, bonus_warnings, pay_check
from .syncing import listing_of, listing_refresh, listing_store, submissions_sync

_DRAFT = "UNPUBLISHED"
# For each admission state: Prolific's action, and the statuses in which it applies.
_ACTIONS = {
    "open": ("START", ("PAUSED", "AWAITING REVIEW")),
    "paused": ("PAUSE", ("ACTIVE",)),
    "closed": ("STOP", ("ACTIVE", "PAUSED")),
}


def draft_make(
    study: Study,
    *,
    reward: str,
    minutes: int | None = None,
    currency: str | None = None,
    description: str | None = None,
) -> tuple[Listing, str, list[str]]:
    """Create or update the draft. Return the listing, a description of its cost, and warnings."""
    _check_ready(study)
    client = ProlificClient()
    listing = _draft_to_change(study, client)
    listing.currency = _currency(client, currency)
    minutes = minutes or study.workload.minutes
    pence = parse_minor_units(reward, listing.currency)
    warnings = pay_check(pence, minutes, listing.currency) + attention_warnings(study, minutes)
    warnings += bonus_warnings(study, listing.currency)
    return_code = study.return_code or new_code()
    body = {
        "name": study.title,
        "internal_name": study.slug,
        "description": f"<p>{escape(description or _description(study, minutes))}</p>",
        "external_study_url": entry_link(study, settings.PUBLIC_URL or ""),
        "prolific_id_option": "url_parameters",
        "total_available_places": _places_wanted(study),
        "estimated_completion_time": minutes,
        "reward": pence,
        "completion_codes": _completion_codes(study.completion_code, return_code),
    }
    if listing.remote_id:
        remote = client.patch(f"/studies/{listing.remote_id}/", **body)
    else:
        remote = client.post("/studies/", filters=[], **body)
    listing_store(listing, remote)
    Study.objects.filter(pk=study.pk).update(return_code=return_code)
    return listing, _describe_cost(listing, remote), warnings


def propose_publishing(study: Study) -> SpendingProposal:
    listing, client = listing_of(study), ProlificClient()
    remote = listing_refresh(listing, client)
    if listing.status != _DRAFT:
        return SpendingProposal(f"It has been published already, and is {listing.status.lower()}.")
    if study.state != "open":
        raise InputError(f"The study {study.slug!r} is {study.state}, so no one could join it.")
    if listing.places > (wanted := _places_wanted(study)):
        raise InputError(
            f"The draft has {listing.places} places, but the study has seats for {wanted}. Add "
            "seats, or make the draft again."
        )

    def publish() -> str:
        if _describe_cost(listing, listing_refresh(listing, client)) != cost:
            raise InputError("The draft has changed meanwhile, so it was not published.")
        _transition(listing, client, "PUBLISH")
        return f"Published. It is {listing.status.lower()}."

    cost, notes = (
        _describe_cost(listing, remote),
        pay_check(listing.reward, listing.minutes, listing.currency),
    )
    return SpendingProposal(f"Publish {study.slug!r}: {cost}", publish, notes)


def propose_more_places(study: Study) -> SpendingProposal:
    """Propose buying places for the unfilled seats. It sets a total, so a repeat buys no more."""
    listing, client = listing_of(study), ProlificClient()
    listing_refresh(listing, client)
    if listing.status == _DRAFT:
        raise InputError("It is still a draft. Making the draft again sets its places.")
    if study.state != "open":
        raise InputError(f"The study {study.slug!r} is {study.state}, so no one could join it.")
    submissions_sync(listing, client)
    wanted = _places_wanted(study)
    if (more := wanted - listing.places) <= 0:
        enough = f"Its {listing.places} places are enough to fill every seat."
        is_stalled = listing.status == "AWAITING REVIEW" and any(c.free for c in progress_of(study))
        resume = (
            f"Prolific offers freed ones again only after: secondguess study resume {study.slug}"
        )
        return SpendingProposal(enough, notes=[resume] * is_stalled)

    def buy() -> str:
        path = f"/studies/{listing.remote_id}/"
        listing_store(listing, client.patch(path, total_available_places=wanted))
        return f"It has {listing.places} places."

    cost = format_money(more * listing.reward, listing.currency)
    return SpendingProposal(
        f"Add {more} place(s): {cost} in rewards, before Prolific's fee and tax.", buy
    )


def admission_sync(study: Study) -> str:
    """Pause, resume or stop the listing to match the study. Return a message with its status."""
    if not (listing := Listing.objects.filter(study=study).first()):
        return ""
    client, (action, statuses) = ProlificClient(), _ACTIONS[study.admission]
    listing_refresh(listing, client)
    if listing.status in statuses:
        _transition(listing, client, action)
    return f"On Prolific it is {listing.status.lower().replace('unpublished', 'a draft')}."


def _check_ready(study: Study) -> None:
    if study.recruiting.platform != "prolific":
        raise InputError(
            f'The study {study.slug!r} lacks platform = "prolific" in its [recruiting] table.'
        )
    if not study.opened_at:
        raise InputError(f"Open the study first: secondguess study open {study.slug}")
    if not settings.PUBLIC_URL:
        raise InputError("SECONDGUESS_URL: set it to the address at which people reach the study.")


def _draft_to_change(study: Study, client: ProlificClient) -> Listing:
    listing = Listing.objects.filter(study=study).first() or Listing(study=study)
    try:
        if listing.remote_id:
            listing_refresh(listing, client)
    except ProlificError as error:
        if error.status != 404 or listing.status != _DRAFT:
            raise
        # The draft was deleted on Prolific's website, so a new one is made.
        listing.remote_id = ""
    if listing.remote_id and listing.status != _DRAFT:
        raise InputError(
            f"The study {study.slug!r} has been published, so its draft cannot change."
        )
    return listing


def _currency(client: ProlificClient, named: str | None) -> str:
    actual = client.get("/users/me/").get("currency_code")
    if named and actual and named != actual:
        raise InputError(f"--currency: the Prolific account is in {actual}, not {named}.")
    if (currency := named or actual) not in CURRENCY_SYMBOLS:
        raise InputError("--currency: say whether the Prolific account is in GBP or USD.")
    return str(currency)


def _places_wanted(study: Study) -> int:
    """Return the total number of Prolific places needed to fill every seat.

    Someone who finishes and is then excluded uses up a place, but frees their seat.
    """
    finished = study.annotators.filter(finished_at__isnull=False, is_released=False)
    kept = Q(exclusion="", withdrawn_at=None)
    used_up = finished.filter(~kept, submission__isnull=False).count()
    from_elsewhere = finished.filter(kept, submission=None).count()
    if not study.protocol.seats_are_alike:
        # If two people finish in the same seat, another seat still needs a place.
        own = finished.filter(kept)
        used_up += own.count() - own.values("seat").distinct().count()
    return study.seats.count() + used_up - from_elsewhere


def _description(study: Study, minutes: int) -> str:
    count = study.workload.texts
    return filled(study.phrases["consent_task"], count=count, minutes=minutes)


def _completion_codes(completed: str, returned: str) -> list[dict[str, Any]]:
    give_back = {"action": "REQUEST_RETURN", "return_reason": "Could not take part or finish"}
    return [
        {"code": completed, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]},
        {"code": returned, "code_type": "OTHER", "actions": [give_back]},
    ]


def _describe_cost(listing: Listing, remote: dict[str, Any]) -> str:
    each, rewards = (
        format_money(n * listing.reward, listing.currency) for n in (1, listing.places)
    )
    text = f"{listing.places} places at {each} for {listing.minutes} minutes, {rewards} in rewards"
    if isinstance(total := remote.get("total_cost"), int | float):
        return f"{text} and {format_money(total, listing.currency)} with Prolific's fee and tax."
    return f"{text}, before Prolific's fee and tax."


def _transition(listing: Listing, client: ProlificClient, action: str) -> None:
    client.post(f"/studies/{listing.remote_id}/transition/", action=action)
    listing_refresh(listing, client)
