"""Approving everyone who finished, excluded or not. No one is ever rejected from here."""

from apps.studies.models import Study
from ml.errors import quoted

from ..models import Submission
from ..money import format_money
from .client import ProlificClient, ProlificError
from .proposals import SpendingProposal
from .syncing import listing_of, listing_refresh, submissions_sync

_AWAITING_REVIEW = "AWAITING REVIEW"
_BATCH_SIZE = 1000


def propose_approvals(study: Study) -> SpendingProposal:
    listing, client = listing_of(study), ProlificClient()
    listing_refresh(listing, client)
    submissions = submissions_sync(listing, client)
    done = Submission.objects.filter(annotator__study=study, annotator__finished_at__isnull=False)
    waiting, late, returned = (
        list(done.filter(status=status).order_by("pk").values_list("remote_id", flat=True))
        for status in (_AWAITING_REVIEW, "TIMED-OUT", "RETURNED")
    )
    notes = []
    if others := [
        s["id"] for s in submissions if s["status"] == _AWAITING_REVIEW and s["id"] not in waiting
    ]:
        notes.append(
            f"{len(others)} submission(s) have no finished questionnaire here. Review them on "
            f"Prolific, which approves them itself after 21 days: {quoted(others)}."
        )
    if returned:
        notes.append(
            f"{len(returned)} finished here but returned their submission, so only a bonus can "
            f"pay them: {quoted(returned)}."
        )
    if not (count := len(waiting) + len(late)):
        return SpendingProposal("No one who has finished is waiting for approval.", None, notes)

    def approve() -> str:
        for first in range(0, len(waiting), _BATCH_SIZE):
            batch = waiting[first : first + _BATCH_SIZE]
            client.post("/submissions/bulk-approve/", submission_ids=batch)
        refusals = []
        # Timed-out submissions are approved singly, so that one refusal does not block the rest.
        for each in late:
            try:
                client.post(f"/submissions/{each}/transition/", action="APPROVE")
            except ProlificError as error:
                refusals.append(f"{each}: {error}")
        message = f"Prolific is approving {count - len(refusals)} submission(s)."
        if refusals:
            raise ProlificError(" ".join([message, "These timed out, and are unpaid:", *refusals]))
        return message

    timed_out = f", {len(late)} of them after timing out" if late else ""
    cost = format_money(count * listing.reward, listing.currency)
    return SpendingProposal(
        f"Approve {count} who finished{timed_out}: {cost} in rewards. This cannot be undone.",
        approve,
        notes,
    )
