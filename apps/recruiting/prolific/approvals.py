"""Approving everyone who finished, excluded or not. No one is ever rejected from here."""

from datetime import timedelta

from django.utils import timezone

from apps.studies.models import Study
from ml.errors import quoted

from ..models import Submission
from .client import ProlificClient, ProlificError
from .costs import cost_refresh
from .proposals import SpendingProposal
from .syncing import listing_of, listing_refresh, submissions_sync

_AWAITING_REVIEW = "AWAITING REVIEW"
_BATCH_SIZE = 1000
_APPROVAL_TAKES = timedelta(minutes=10)
"""The time after which an approval that Prolific has not carried out is proposed again."""


def propose_approvals(study: Study, client: ProlificClient | None = None) -> SpendingProposal:
    listing, client = listing_of(study), client or ProlificClient()
    listing_refresh(listing, client)
    submissions = submissions_sync(listing, client)
    done = Submission.objects.filter(annotator__study=study, annotator__finished_at__isnull=False)
    sent = done.filter(approval_sent_at__gt=timezone.now() - _APPROVAL_TAKES)
    unsent = done.exclude(pk__in=sent).order_by("pk")
    waiting, late, returned = (
        list(unsent.filter(status=status).values_list("remote_id", flat=True))
        for status in (_AWAITING_REVIEW, "TIMED-OUT", "RETURNED")
    )
    finished, notes = set(done.values_list("remote_id", flat=True)), []
    if under_way := sent.filter(status=_AWAITING_REVIEW).count():
        notes.append(f"Prolific is still approving {under_way} submission(s).")
    others = [s for s in submissions if s["status"] == _AWAITING_REVIEW and s["id"] not in finished]
    if asked := [s["id"] for s in others if s.get("return_requested")]:
        notes.append(
            f"{len(asked)} did not finish, and have been asked to return their submission. If they "
            f"do not, Prolific approves them itself after 21 days: {quoted(asked)}."
        )
    if unasked := [s["id"] for s in others if not s.get("return_requested")]:
        notes.append(
            f"{len(unasked)} submission(s) have no finished questionnaire here. Review them on "
            f"Prolific, which approves them itself after 21 days: {quoted(unasked)}."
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
            done.filter(remote_id__in=batch).update(approval_sent_at=timezone.now())
        refusals = []
        # Timed-out submissions are approved singly, so that one refusal does not block the rest.
        for each in late:
            try:
                client.post(f"/submissions/{each}/transition/", action="APPROVE")
            except ProlificError as error:
                refusals.append(f"{each}: {error}")
        message = f"Prolific is approving {count - len(refusals)} submission(s)."
        if refusals:
            raise ProlificError(
                " ".join([message, "These timed out, and may be unpaid:", *refusals])
            )
        return message

    timed_out = f", {len(late)} of them after timing out" if late else ""
    cost = cost_refresh(listing, client).describe_share(count * listing.reward)
    return SpendingProposal(
        f"Approve {count} annotator(s) who finished{timed_out}: {cost}. This cannot be undone.",
        approve,
        notes,
        terms=[waiting, late],
    )
