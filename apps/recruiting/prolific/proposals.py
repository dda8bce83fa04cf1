"""Spending money: a proposal states the cost, and confirming it spends once and records who did."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.db import IntegrityError, transaction

from apps.studies.models import Study
from ml.errors import InputError
from ml.hashing import digest

from ..models import Spending

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SpendingProposal:
    """A payment for the researcher to confirm. Nothing is spent until `execute` is called."""

    summary: str
    execute: Callable[[], str] | None = None
    """Makes the payment and returns a message about it. It is None if there is nothing to pay."""
    notes: list[str] = field(default_factory=list)
    terms: Any = None
    """What a confirmation is bound to besides the summary, such as who is paid."""


class ProposalChanged(InputError):
    """The proposal is no longer the one that was confirmed, so nothing was spent."""

    def __init__(self, proposal: SpendingProposal) -> None:
        super().__init__(
            "The order has changed since you saw its cost, so nothing was spent. "
            f"{proposal.summary}"
        )
        self.proposal = proposal


def confirmation_key(study: Study, proposal: SpendingProposal) -> str:
    """Return a key that confirms these exact terms, and only once.

    Everyone who is shown the same terms gets the same key. After an attempt the key changes, so
    that a refused payment can be confirmed afresh, but not by sending the old form again.
    """
    terms = digest(proposal.summary, proposal.terms)
    return f"{terms}-{study.spendings.filter(key__startswith=terms).count()}"


def spend_if_unchanged(
    study: Study, propose: Callable[[], SpendingProposal], key: str, *, by: str
) -> str:
    """Make the proposal afresh, and carry it out if it is still the one that `key` confirms."""
    _check_unused(study, key)
    proposal = propose()
    if proposal.execute is None or confirmation_key(study, proposal) != key:
        _check_unused(study, key)
        raise ProposalChanged(proposal)
    return spend(study, proposal, key, by=by)


def spend(study: Study, proposal: SpendingProposal, key: str, *, by: str) -> str:
    """Record the confirmation, carry the proposal out, and record and return its outcome."""
    assert proposal.execute
    try:
        with transaction.atomic():
            record = Spending.objects.create(study=study, key=key, summary=proposal.summary, by=by)
    except IntegrityError:
        _check_unused(study, key)
        raise
    logger.info("%s confirmed for %s: %s", by, study.slug, proposal.summary)
    same = Spending.objects.filter(pk=record.pk)
    try:
        outcome = proposal.execute()
    except InputError as error:
        same.update(outcome=str(error))
        raise
    same.update(outcome=outcome)
    return outcome


def _check_unused(study: Study, key: str) -> None:
    if earlier := study.spendings.filter(key=key).first():
        raise InputError(
            f"This was confirmed by {earlier.by} at {earlier.confirmed_at:%Y-%m-%d %H:%M} UTC, and "
            f"has not been sent a second time. {earlier.outcome or 'Prolific has yet to answer.'}"
        )
