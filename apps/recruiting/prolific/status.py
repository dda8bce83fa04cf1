"""A summary of a study's status on Prolific, for a page or a command to show."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Min

from apps.studies.models import Study

from ..models import Bonus, Listing, Submission
from ..money import format_money
from .admission import ENDED_STATUSES, RECRUITING_STATUSES, describe_status, reopening_advice
from .client import ProlificClient
from .places import places_note
from .rules import hourly_pay_note
from .syncing import listing_of, listing_refresh, submissions_sync

_REVIEW_WITHIN = timedelta(days=21)


@dataclass(frozen=True)
class ListingStatus:
    id: str
    status: str
    places: int
    reward: str
    submissions: dict[str, int]
    """The number of submissions in each status, among the people who took a seat."""
    notes: list[str]
    spending: list[dict[str, str]]
    """Each confirmed cost, oldest first: `at`, `by`, `summary` and `outcome`."""


def listing_status_refresh(study: Study, client: ProlificClient | None = None) -> None:
    listing, client = listing_of(study), client or ProlificClient()
    listing_refresh(listing, client)
    submissions_sync(listing, client)


def listing_status(study: Study) -> ListingStatus | None:
    if not (listing := Listing.objects.filter(study=study).first()):
        return None
    submissions = Submission.objects.filter(annotator__study=study)
    waiting = submissions.filter(status="AWAITING REVIEW")
    first = waiting.aggregate(first=Min("annotator__finished_at"))["first"]
    unconfirmed = Bonus.objects.filter(annotator__study=study, is_paid=False).count()
    notes = [
        recruits_in_vain(study, listing)
        and f"The study is {study.state}, but on Prolific it is {describe_status(listing)}, so "
        "people who come from there are turned away.",
        listing.status in ENDED_STATUSES and reopening_advice(listing, study),
        study.state != "closed" and places_note(study, listing),
        listing.sync_error and f"The last check for returned places failed. {listing.sync_error}",
        listing.synced_at and f"Last checked at {listing.synced_at:%Y-%m-%d %H:%M} UTC.",
        hourly_pay_note(listing),
        first
        and f"Review by {first + _REVIEW_WITHIN:%Y-%m-%d}, or Prolific approves the submissions "
        "automatically.",
        unconfirmed
        and f"{unconfirmed} bonus(es) may or may not have been paid, and need settling.",
    ]
    return ListingStatus(
        id=listing.remote_id,
        status=listing.status,
        places=listing.places,
        reward=format_money(listing.reward, listing.currency),
        submissions=dict(
            submissions.values_list("status").annotate(Count("pk")).order_by("status")
        ),
        notes=[str(note) for note in notes if note],
        spending=[
            {
                "at": f"{each.confirmed_at:%Y-%m-%d %H:%M} UTC",
                "by": each.by,
                "summary": each.summary,
                "outcome": each.outcome or "No answer from Prolific is recorded.",
            }
            for each in study.spendings.order_by("pk")
        ],
    )


def recruits_in_vain(study: Study, listing: Listing) -> bool:
    """Return whether Prolific is sending people, or soon will, to a study that admits no one."""
    return study.state != "open" and listing.status in RECRUITING_STATUSES
