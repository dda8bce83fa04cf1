"""Syncing a listing and its submissions from Prolific."""

import logging
from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.annotate.models import Annotator
from apps.jobs.services import job_enqueue
from apps.studies.models import Study
from ml.errors import InputError

from ..models import Listing, Submission
from .client import ProlificClient, ProlificError, required_field

logger = logging.getLogger(__name__)

FREED_STATUSES = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")
PAID_STATUSES = ("APPROVED", "PARTIALLY APPROVED")

_ARRIVAL_SECONDS = 2
_JOB_SECONDS = 25
_MIN_SYNC_INTERVAL = timedelta(seconds=2)
_RETRY_INTERVAL = timedelta(seconds=30)


def listing_of(study: Study) -> Listing:
    if listing := Listing.objects.filter(study=study).first():
        return listing
    raise InputError(
        f"The study {study.slug!r} is not on Prolific. Make a draft on the Recruiting tab, or "
        "with: secondguess prolific draft"
    )


def listing_refresh(listing: Listing, client: ProlificClient) -> dict[str, Any]:
    """Fetch and store the listing, which may have been edited on Prolific's website."""
    remote = client.get(f"/studies/{listing.remote_id}/")
    listing_store(listing, remote)
    return remote


def listing_store(listing: Listing, remote: dict[str, Any]) -> None:
    listing_read(listing, remote)
    listing.save(update_fields=["status", "reward", "minutes", "places", "project"])


def listing_read(listing: Listing, remote: dict[str, Any]) -> None:
    """Copy Prolific's description of a study to its listing, without saving that."""
    listing.remote_id = required_field(remote, "id", str)
    listing.status = required_field(remote, "status", str)
    listing.reward = round(required_field(remote, "reward", (int, float)))
    listing.minutes = round(required_field(remote, "estimated_completion_time", (int, float)))
    listing.places = round(required_field(remote, "total_available_places", (int, float)))
    listing.project = str(remote.get("project") or "")


def submissions_sync(listing: Listing, client: ProlificClient) -> list[dict[str, Any]]:
    """Free the seats of those whose places Prolific has freed. Return every submission."""
    started_at = timezone.now()
    submissions, by_person = list(client.submissions(listing.remote_id)), defaultdict(list)
    for each in submissions:
        required_field(each, "id", str)
        each["status"] = required_field(each, "status", str).replace("_", " ")
        by_person[required_field(each, "participant_id", str).lower()].append(each)
    people = Annotator.objects.filter(study=listing.study_id)
    # If a person has several submissions, prefer a paid one, then an active one, then the latest.
    current = {
        pk: max(
            reversed(own),
            key=lambda s: (s["status"] in PAID_STATUSES, s["status"] not in FREED_STATUSES),
        )
        for pk, key in people.values_list("pk", "person_key")
        if (own := by_person.get(key))
    }
    freed = [pk for pk, each in current.items() if each["status"] in FREED_STATUSES]
    with transaction.atomic():
        listings = Listing.objects.filter(pk=listing.pk)
        listings.update(synced_at=started_at, sync_error="")
        Submission.objects.bulk_create(
            [
                Submission(annotator_id=pk, remote_id=s["id"], status=s["status"])
                for pk, s in current.items()
            ],
            update_conflicts=True,
            unique_fields=["annotator"],
            update_fields=["remote_id", "status"],
        )
        people.filter(pk__in=freed, is_released=False).update(is_released=True)
        people.filter(is_released=True).exclude(pk__in=freed).update(is_released=False)
    listing.refresh_from_db()
    return submissions


def sync_when_full(*, study: Study, **signal: Any) -> None:
    """Sync when someone finds the study full, since Prolific may have freed a place."""
    if study.recruiting.platform != "prolific":
        return
    listings, now = Listing.objects.filter(study=study), timezone.now()
    # Of simultaneous arrivals, only one syncs. The others are told at once that the study is full.
    if not listings.filter(sync_due_at__lte=now).update(sync_due_at=now + _RETRY_INTERVAL):
        return
    error = _sync_within(study.pk, _ARRIVAL_SECONDS)
    if isinstance(error, ProlificError) and error.status is None:
        # A job has time for a slow or long list, and frees the seats for the next to arrive.
        job_enqueue("prolific_sync", title="Checking Prolific", study_id=study.pk)


def sync_in_background(study_id: int) -> None:
    _sync_within(study_id, _JOB_SECONDS)


def _sync_within(study_id: int, seconds: float) -> InputError | None:
    """Sync the submissions. If that fails, store the error for researchers, and return it."""
    listings = Listing.objects.filter(study=study_id)
    try:
        submissions_sync(listings.get(), ProlificClient(time_limit=seconds))
    except InputError as error:
        logger.warning("Could not look for returned places in study %s. %s", study_id, error)
        listings.update(sync_error=str(error))
        return error
    listings.update(sync_due_at=timezone.now() + _MIN_SYNC_INTERVAL)
    return None
