"""Drafting and publishing a study's listing on Prolific."""

import re
from contextlib import suppress
from html import escape
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from apps.studies.models import Study, new_code
from ml.errors import InputError
from ml.pages.phrases import filled

from ..links import entry_link
from ..models import Listing
from ..money import parse_minor_units
from .admission import admission_recheck, describe_status, listing_transition
from .client import ProlificClient, ProlificError
from .costs import cost_refresh, describe_cost
from .places import check_open, places_note, places_wanted
from .proposals import SpendingProposal
from .rules import attention_warnings, bonus_warnings, pay_check
from .syncing import listing_of, listing_read, listing_refresh
from .unclear_replies import refresh_if_unclear


def draft_make(
    study: Study,
    *,
    reward: str,
    minutes: int | None = None,
    currency: str | None = None,
    description: str | None = None,
    project: str | None = None,
    client: ProlificClient | None = None,
) -> tuple[Listing, str, list[str]]:
    """Create or update the draft. Return the listing, a description of its cost, and warnings.

    `project` is the id of a project on Prolific. A draft keeps its project and its description
    unless others are given.
    """
    _check_ready(study)
    if project and not re.fullmatch(r"[A-Za-z0-9]{1,100}", project):
        raise InputError(
            f"The project {project[:40]!r} is not an id. Copy the letters and digits after "
            "/projects/ in the project's address on Prolific."
        )
    client = client or ProlificClient()
    listing = _draft_to_change(study, client)
    duration = minutes or study.workload.minutes
    listing.description = listing.description if description is None else description
    return_code = study.return_code or new_code()
    body = _draft_body(study, listing, parse_minor_units(reward, None), duration, return_code)
    if project:
        body["project"] = project

    def check_offer() -> list[str]:
        if currency not in (None, listing.currency):
            raise InputError(f"On Prolific the study is in {listing.currency}, not {currency}.")
        return pay_check(parse_minor_units(reward, listing.currency), duration, listing.currency)

    is_new = not listing.remote_id
    if is_new:
        listing_read(listing, client.post("/studies/", filters=[], **body))
    else:
        if project in (None, "", listing.project):
            cost_refresh(listing, client)
            check_offer()
        listing_read(listing, client.patch(f"/studies/{listing.remote_id}/", **body))
        _save(listing, return_code)
    # The currency follows from the draft's project, so it is known only once the draft is there.
    try:
        cost = cost_refresh(listing, client)
        warnings = check_offer()
        _save(listing, return_code)
    except (InputError, IntegrityError) as error:
        if not is_new:
            raise InputError(f"{error} The draft has changed, so update it again.") from None
        with suppress(ProlificError):
            client.delete(f"/studies/{listing.remote_id}/")
        if isinstance(error, InputError) or not Listing.objects.filter(study=study).exists():
            raise
        # A simultaneous request, such as a double click's, made a draft first. Update that one.
        return draft_make(
            study,
            reward=reward,
            minutes=minutes,
            currency=currency,
            description=description,
            project=project,
            client=client,
        )
    warnings += attention_warnings(study, duration) + bonus_warnings(study, listing.currency)
    return listing, describe_cost(listing, cost), warnings


def propose_publishing(study: Study, client: ProlificClient | None = None) -> SpendingProposal:
    listing, client = listing_of(study), client or ProlificClient()
    remote = listing_refresh(listing, client)
    if not listing.is_draft:
        return SpendingProposal(
            f"The study has already been published on Prolific, and is {describe_status(listing)}."
        )
    _check_ready(study)
    check_open(study)
    if listing.places > (wanted := places_wanted(study, listing)):
        raise InputError(
            f"The draft has {listing.places} places, but the study has seats for {wanted}. Add "
            "seats, or update the draft."
        )
    if not str(remote.get("external_study_url")).startswith(
        f"{settings.PUBLIC_URL}{study.join_path}"
    ):
        raise InputError(
            f"The draft's link does not lead to this study at {settings.PUBLIC_URL}, so no one "
            "could join it. Update the draft."
        )

    def publish() -> str:
        try:
            with refresh_if_unclear(study, listing):
                listing_transition(listing, client, "PUBLISH")
        finally:
            if not listing.is_draft:
                Listing.objects.filter(pk=listing.pk).update(synced_at=timezone.now())
        return (
            f"The study is published. On Prolific it is {describe_status(listing)}. "
            f"{admission_recheck(study)}".strip()
        )

    cost = describe_cost(listing, cost_refresh(listing, client))
    notes = pay_check(listing.reward, listing.minutes, listing.currency)
    notes += filter(None, [places_note(study, listing), *bonus_warnings(study, listing.currency)])
    terms = [listing.remote_id, listing.project]
    return SpendingProposal(f"Publish {study.slug!r}: {cost}", publish, notes, terms)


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
    # Another request may have stored a return code with its draft since the study was loaded.
    study.refresh_from_db(fields=["return_code"])
    try:
        if listing.remote_id:
            listing_refresh(listing, client)
    except ProlificError as error:
        if error.status != 404 or not listing.is_draft:
            raise
        # The draft was deleted on Prolific's website, so a new one is made.
        listing.remote_id = ""
    if listing.remote_id and not listing.is_draft:
        raise InputError(
            f"On Prolific the study {study.slug!r} is {describe_status(listing)}, so its draft "
            "cannot change."
        )
    return listing


def _draft_body(
    study: Study, listing: Listing, reward: int, minutes: int, return_code: str
) -> dict[str, Any]:
    if (places := places_wanted(study, listing)) < 1:
        raise InputError("Every seat is filled, so the study needs no places. Add seats first.")
    standard = filled(study.phrases["consent_task"], count=study.workload.texts, minutes=minutes)
    give_back = {"action": "REQUEST_RETURN", "return_reason": "Could not take part or finish"}
    review = {"action": "MANUALLY_REVIEW"}
    paragraphs = filter(str.strip, (listing.description or standard).splitlines())
    return {
        "name": study.title,
        "internal_name": study.slug,
        "description": "".join(f"<p>{escape(each)}</p>" for each in paragraphs),
        "external_study_url": entry_link(study, settings.PUBLIC_URL or ""),
        "prolific_id_option": "url_parameters",
        "total_available_places": places,
        "estimated_completion_time": minutes,
        "reward": reward,
        "completion_codes": [
            {"code": study.completion_code, "code_type": "COMPLETED", "actions": [review]},
            {"code": return_code, "code_type": "OTHER", "actions": [give_back]},
        ],
    }


@transaction.atomic
def _save(listing: Listing, return_code: str) -> None:
    listing.save()
    Study.objects.filter(pk=listing.study_id).update(return_code=return_code)
