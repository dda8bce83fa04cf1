"""Bonuses. Prolific pays again each time it is asked, so a person gets each named bonus once."""

import re
import secrets
from collections.abc import Mapping
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.studies.models import Study
from ml.errors import InputError, quoted

from ..models import Bonus, Listing, Spending, Submission
from ..money import format_major_units, format_money, parse_minor_units
from .client import ProlificClient, ProlificError, required_field
from .costs import cost_refresh
from .proposals import SpendingProposal
from .syncing import listing_of, submissions_sync

_BATCH_SIZE = 200
_LONGEST_PAYMENT = timedelta(minutes=5)


def bonus_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", text):
        raise InputError(f"{text[:100]!r} should be up to 80 letters, digits, '-' and '_'.")
    return text.lower()


def currency_of(study: Study, client: ProlificClient) -> str:
    """Return the currency in which Prolific pays this study's bonuses."""
    return cost_refresh(listing_of(study), client).currency


def amounts_for_finishers(study: Study, text: str, currency: str) -> dict[int, int]:
    if not (amount := parse_minor_units(text, currency)):
        raise InputError("The amount should be more than 0.")
    finished = study.annotators.exclude(finished_at=None).order_by("pk")
    return dict.fromkeys(finished.values_list("pk", flat=True), amount)


def amounts_earned(study: Study, currency: str) -> dict[int, int]:
    """Return what each person has earned for right answers, by annotator id."""
    if not study.design.bonus_per_correct:
        raise InputError(
            f"The study {study.slug!r} has no design.bonus_per_correct. Give --amount or --file."
        )
    if (promised := study.recruiting.currency) not in (None, currency):
        raise InputError(
            f"Annotators were promised a bonus in {promised}, but on Prolific the study is in "
            f"{currency}. Convert bonus_earned in payments.csv, and pay the amounts from a file."
        )
    earners = study.annotators.filter(bonus_earned__gt=0).order_by("pk")
    return dict(earners.values_list("pk", "bonus_earned"))


def propose_bonuses(
    study: Study, name: str, amounts: Mapping[int, int], client: ProlificClient | None = None
) -> SpendingProposal:
    """Get a quote for the bonuses that are still due. `amounts` is keyed by annotator id."""
    listing, client = listing_of(study), client or ProlificClient()
    submissions_sync(listing, client)
    known = Submission.objects.filter(annotator__study=study)
    ids = dict(known.values_list("annotator", "remote_id"))
    is_paid_by_annotator = dict(
        _bonuses_named(study, name)
        .filter(annotator__in=amounts)
        .values_list("annotator", "is_paid")
    )
    notes = []
    if paid := sum(is_paid_by_annotator.values()):
        notes.append(
            f"{paid} already had the bonus {name!r}. To pay a second bonus, give it a different "
            "name."
        )
    if paid < len(is_paid_by_annotator):
        notes.append(
            f"{len(is_paid_by_annotator) - paid} may have had it. {_settle_hint(study, name)}"
        )
    if unknown := [pk for pk in amounts if pk not in ids]:
        names = study.annotators.filter(pk__in=unknown).values_list("pseudonym", flat=True)
        notes.append(f"Prolific has no submission from {quoted(names)}, who cannot be paid there.")
    if not (due := [pk for pk in amounts if pk in ids and pk not in is_paid_by_annotator]):
        return SpendingProposal("There is no one to pay.", None, notes)

    batches, total = [], 0
    for first in range(0, len(due), _BATCH_SIZE):
        batch = {pk: amounts[pk] for pk in due[first : first + _BATCH_SIZE]}
        batch_id, cost = _quote(listing, client, {ids[pk]: each for pk, each in batch.items()})
        batches.append((batch_id, batch))
        total += cost

    def pay() -> str:
        sent = 0
        try:
            for batch_id, batch in batches:
                if client.seconds_left <= 0:
                    raise ProlificError(
                        "Prolific is responding slowly. Pay the bonus again to reach the "
                        "remaining annotators."
                    )
                _pay(study, client, name, batch_id, batch)
                sent += len(batch)
        except ProlificError as error:
            before = f"Prolific is paying {sent} of {len(due)} bonuses. " if sent else ""
            raise ProlificError(f"{before}{error}") from None
        return f"Prolific is paying {len(due)} bonus(es)."

    sums = (sum(amounts[pk] for pk in due), max(amounts[pk] for pk in due), total)
    subtotal, largest, with_fees = (format_money(each, listing.currency) for each in sums)
    return SpendingProposal(
        f"Pay the bonus {name!r} to {len(due)} annotator(s), at most {largest} each: {subtotal}, "
        f"and {with_fees} with Prolific's fee and tax. This cannot be undone.",
        pay,
        notes,
        terms=sorted((ids[pk], amounts[pk]) for pk in due),
    )


def bonuses_in_doubt(study: Study, name: str, batch: str | None = None) -> QuerySet[Bonus]:
    """Return the unconfirmed bonuses of this name, from one bulk payment or from all."""
    unconfirmed = _bonuses_named(study, name).filter(is_paid=False).order_by("pk")
    return unconfirmed if batch is None else unconfirmed.filter(batch=batch)


def bonuses_describe(study: Study, bonuses: QuerySet[Bonus], client: ProlificClient) -> list[str]:
    """Describe each unconfirmed bonus, beside the total that Prolific shows for that person."""
    currency, lines = listing_of(study).currency, []
    for bonus in bonuses.select_related("annotator__submission"):
        remote = client.get(f"/submissions/{bonus.annotator.submission.remote_id}/")
        remote_amount = remote.get("bonus_payments") or []
        earlier = bonus.annotator.bonuses.filter(is_paid=True).values_list("amount", flat=True)
        sums = (
            bonus.amount,
            sum(remote_amount) if isinstance(remote_amount, list) else remote_amount,
            sum(earlier),
        )
        sent, shown, known = (format_money(each, currency) for each in sums)
        lines.append(
            f"{bonus.annotator}: {sent} was sent at {bonus.sent_at:%Y-%m-%d %H:%M} UTC. Prolific "
            f"shows {shown} in bonuses, and {known} is known to have been paid besides."
        )
    return lines


@transaction.atomic
def bonuses_settle(
    study: Study, name: str, *, was_paid: bool, by: str, batch: str | None = None
) -> int:
    """Record whether the unconfirmed bonuses were paid. Unpaid ones can then be sent again."""
    unconfirmed = bonuses_in_doubt(study, name, batch)
    unanswered = study.spendings.filter(
        outcome="", confirmed_at__gt=timezone.now() - _LONGEST_PAYMENT
    )
    if unconfirmed.exists() and unanswered.exists():
        raise InputError("A payment is still being sent. Try again in a few minutes.")
    if count := unconfirmed.update(is_paid=True) if was_paid else unconfirmed.delete()[0]:
        Spending.objects.create(
            study=study,
            key=secrets.token_hex(16),
            summary=f"Settle the bonus {name!r}.",
            outcome=f"{count} recorded as {'paid' if was_paid else 'not paid'}.",
            by=by,
        )
    return count


def _bonuses_named(study: Study, name: str) -> QuerySet[Bonus]:
    return Bonus.objects.filter(annotator__study=study, name=name)


def _quote(listing: Listing, client: ProlificClient, amounts: Mapping[str, int]) -> tuple[str, int]:
    """Create a bulk payment without paying it. Return its id, and its cost with fees."""
    lines = "\n".join(f"{each},{format_major_units(amount)}" for each, amount in amounts.items())
    quote = client.post(
        "/submissions/bonus-payments/", study_id=listing.remote_id, csv_bonuses=lines
    )
    if (remote_amount := round(required_field(quote, "amount", (int, float)))) != (
        local_amount := sum(amounts.values())
    ):
        asked, read = (
            format_money(each, listing.currency) for each in (local_amount, remote_amount)
        )
        raise ProlificError(f"Prolific read {asked} of bonuses as {read}, so nothing was paid.")
    return required_field(quote, "id", str), round(
        required_field(quote, "total_amount", (int, float))
    )


def _pay(
    study: Study, client: ProlificClient, name: str, batch_id: str, batch: Mapping[int, int]
) -> None:
    try:
        with transaction.atomic(durable=True):
            made = Bonus.objects.bulk_create(
                Bonus(annotator_id=pk, name=name, amount=amount, batch=batch_id)
                for pk, amount in sorted(batch.items())
            )
    except IntegrityError:
        raise InputError(
            f"The bonus {name!r} has just been sent from elsewhere. Pay it again to reach the "
            "remaining annotators."
        ) from None
    sent = Bonus.objects.filter(pk__in=[bonus.pk for bonus in made])
    try:
        client.post_once(f"/bulk-bonus-payments/{batch_id}/pay/")
    except ProlificError as error:
        if error.had_no_effect:
            sent.delete()
            raise ProlificError(f"{error} {len(batch)} bonus(es) were not paid.") from None
        raise ProlificError(
            f"{error} {len(batch)} bonus(es) may or may not have been paid, and will not be sent "
            f"again. {_settle_hint(study, name)}"
        ) from None
    sent.update(is_paid=True)


def _settle_hint(study: Study, name: str) -> str:
    return (
        "To find out, settle it on the Recruiting tab, or run: "
        f"secondguess prolific settle {study.slug} --name {name}"
    )
