"""The number of places that a study needs on Prolific, and buying more."""

from django.db.models import Q

from apps.annotate.selectors import progress_of
from apps.studies.models import Study
from ml.errors import InputError

from ..models import Listing
from .admission import ENDED_STATUSES, admission_recheck, describe_status
from .client import ProlificClient
from .costs import cost_refresh
from .proposals import SpendingProposal
from .syncing import (
    FREED_STATUSES,
    PAID_STATUSES,
    listing_of,
    listing_refresh,
    listing_store,
    submissions_sync,
)
from .unclear_replies import refresh_if_unclear


def places_wanted(study: Study, listing: Listing) -> int:
    """Return the total number of Prolific places needed to fill every seat.

    Someone who finishes and is then excluded uses up a place, but frees their seat. So does
    someone who is paid without finishing.
    """
    finished = study.annotators.filter(finished_at__isnull=False, is_released=False)
    kept = Q(exclusion="", withdrawn_at=None)
    used_up = finished.filter(~kept, submission__isnull=False).count()
    unfinished = study.annotators.filter(finished_at=None)
    used_up += unfinished.filter(submission__status__in=PAID_STATUSES).count()
    from_elsewhere = finished.filter(kept, submission=None)
    if not listing.is_draft and listing.synced_at:
        # Those who arrived since the last sync have no submission here yet.
        from_elsewhere = from_elsewhere.filter(consented_at__lte=listing.synced_at)
    if not study.protocol.seats_are_alike:
        # If two people finish in the same seat, another seat still needs a place.
        own = finished.filter(kept)
        used_up += own.count() - own.values("seat").distinct().count()
    return study.seats.count() + used_up - from_elsewhere.count()


def places_note(study: Study, listing: Listing) -> str:
    """Say what to do if the listing has more or fewer places than the study's seats need."""
    if (wanted := places_wanted(study, listing)) == listing.places:
        return ""
    difference = f"Prolific has {listing.places} places, and the seats need {wanted}."
    if listing.is_draft:
        return f"{difference} Update the draft to match them."
    if wanted > listing.places:
        return f"{difference} An owner can buy the rest."
    if listing.status in ENDED_STATUSES:
        return ""
    return f"{difference} {_SURPLUS_ADVICE}"


_SURPLUS_ADVICE = (
    "Prolific cannot take places back, so close the study once its seats are filled. Until then, "
    "anyone who finds it full is asked to return their place, unpaid."
)


def propose_more_places(study: Study, client: ProlificClient | None = None) -> SpendingProposal:
    """Propose buying places for the unfilled seats. It sets a total, so a repeat buys no more."""
    listing, client = listing_of(study), client or ProlificClient()
    listing_refresh(listing, client)
    if listing.is_draft:
        raise InputError(
            "The study is still a draft on Prolific. Updating the draft sets its places."
        )
    check_open(study)
    taken = sum(each["status"] not in FREED_STATUSES for each in submissions_sync(listing, client))
    wanted = places_wanted(study, listing)
    reopens = listing.status in ENDED_STATUSES and any(cell.free for cell in progress_of(study))
    total = max(wanted, listing.places + reopens)
    if (more := total - listing.places) == 0:
        enough = f"Its {listing.places} places are enough to fill every seat."
        return SpendingProposal(enough, notes=list(filter(None, [places_note(study, listing)])))

    def buy() -> str:
        path = f"/studies/{listing.remote_id}/"
        with refresh_if_unclear(study, listing):
            listing_store(listing, client.patch(path, total_available_places=total))
        bought = f"It has {listing.places} places, and is {describe_status(listing)}."
        return f"{bought} {admission_recheck(study)}".strip()

    cost = cost_refresh(listing, client)
    summary = f"Add {more} place(s): {cost.describe_share(more * listing.reward)}."
    if listing.status in ENDED_STATUSES:
        # Reopening also offers the places that were unfilled when the listing ended.
        unfilled = max(total - taken, more)
        summary = (
            f"Reopen it by adding {more} place(s). Prolific then offers {unfilled} unfilled "
            f"place(s): {cost.describe_share(unfilled * listing.reward)}."
        )
    surplus = f"That is {total - wanted} more than the seats need. {_SURPLUS_ADVICE}"
    return SpendingProposal(summary, buy, [surplus] * (total > wanted), terms=total)


def check_open(study: Study) -> None:
    if study.state != "open":
        raise InputError(f"The study {study.slug!r} is {study.state}, so no one could join it.")
