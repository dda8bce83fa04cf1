"""Making a listing follow its study when that is paused, resumed or closed."""

import time
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from apps.annotate.selectors import progress_of
from apps.jobs.services import job_enqueue
from apps.studies.models import Study
from ml.errors import InputError

from ..models import Listing
from .client import PAGE_SECONDS, ProlificClient, ProlificError, required_field
from .syncing import listing_refresh

RECRUITING_STATUSES = ("SCHEDULED", "PUBLISHING", "ACTIVE")
"""The statuses of a listing that is recruiting, or that will start to by itself."""
ENDED_STATUSES = ("AWAITING REVIEW", "COMPLETED")
"""The statuses from which Prolific lists no transition. Only more places reopen such a listing."""

# Prolific's action for each admission state and status. It lists none for the other statuses.
_ACTIONS = {
    ("open", "PAUSED"): "START",
    ("paused", "ACTIVE"): "PAUSE",
    ("paused", "SCHEDULED"): "CANCEL_PUBLISH",
    ("closed", "ACTIVE"): "STOP",
    ("closed", "PAUSED"): "STOP",
    ("closed", "SCHEDULED"): "CANCEL_PUBLISH",
}
_STATUS_PHRASES = {"UNPUBLISHED": "a draft", "AWAITING REVIEW": "awaiting review"}
_POLL_SECONDS = 1.0
_POLLS = 3
_KEEP_TRYING_FOR = timedelta(hours=1)


def admission_sync(study: Study) -> str:
    """Pause, resume or stop the listing to match the study. Return a message with its status.

    If the listing should stop recruiting and cannot be made to now, a job goes on trying.
    """
    if not (listing := Listing.objects.filter(study=study).first()):
        return ""
    try:
        action = _follow(listing, study.admission)
    except InputError as error:
        if study.admission == "open":
            raise
        deadline = (timezone.now() + _KEEP_TRYING_FOR).timestamp()
        job_enqueue(
            "prolific_stop", title="Stopping on Prolific", study_id=study.pk, until=deadline
        )
        raise InputError(
            f"{error} While the server runs, it keeps trying for an hour. The Recruiting tab "
            "shows the current status."
        ) from None
    if action == "CANCEL_PUBLISH":
        return "On Prolific its scheduled publication is cancelled, and it is a draft again."
    return (
        f"On Prolific it is {describe_status(listing)}. {reopening_advice(listing, study)}".strip()
    )


def stop_retry(study_id: int) -> bool:
    """Try again to stop the listing of a study that admits no one. Return whether that is over."""
    listing = Listing.objects.select_related("study").get(study=study_id)
    if listing.study.admission == "open":
        return True
    with suppress(ProlificError):
        _follow(listing, listing.study.admission)
        return True
    time.sleep(_POLLS * _POLL_SECONDS)
    return False


def admission_recheck(study: Study) -> str:
    """Stop a listing that has just been started, if its study was paused or closed meanwhile."""
    study.refresh_from_db(fields=["admission"])
    if study.admission == "open":
        return ""
    try:
        return f"The study is {study.state} now. {admission_sync(study)}"
    except InputError as error:
        return f"The study is {study.state} now, but Prolific could not be updated. {error}"


def describe_status(listing: Listing) -> str:
    return _STATUS_PHRASES.get(listing.status, listing.status.lower())


def reopening_advice(listing: Listing, study: Study) -> str:
    """Say how to start a listing that does not recruit, though its study is open and has room."""
    if study.state != "open" or listing.status not in ("UNPUBLISHED", *ENDED_STATUSES):
        return ""
    if listing.status == "UNPUBLISHED":
        return "It recruits no one until it is published."
    if not any(cell.free for cell in progress_of(study)):
        return "It recruits no one, and every seat here is filled."
    return (
        "It recruits no one, and Prolific reopens it only when it gains a place. An owner can buy "
        f"one on the Recruiting tab, or run: secondguess prolific places {study.slug}"
    )


def listing_transition(listing: Listing, client: ProlificClient, action: str) -> None:
    remote = client.post(f"/studies/{listing.remote_id}/transition/", action=action)
    listing.status = required_field(remote, "status", str)
    listing.save(update_fields=["status"])


def _follow(listing: Listing, admission: str) -> str | None:
    """Make the transition that `admission` calls for, if there is one, and return its action."""
    client = ProlificClient(time_limit=PAGE_SECONDS)
    listing_refresh(listing, client)
    for _ in range(_POLLS):
        if admission != "open" and listing.status == "PUBLISHING":
            time.sleep(_POLL_SECONDS)
            listing_refresh(listing, client)
    if action := _ACTIONS.get((admission, listing.status)):
        listing_transition(listing, client, action)
    if admission != "open" and listing.status in RECRUITING_STATUSES:
        raise ProlificError(f"It is still {describe_status(listing)} there, and cannot stop yet.")
    return action
