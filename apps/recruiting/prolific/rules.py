"""Prolific's rules for researchers."""

from statistics import median

from apps.studies.models import Study
from ml.errors import InputError

from ..models import Listing
from ..money import format_money

_MIN_HOURLY_PAY = {"GBP": 600, "USD": 800}
_ADVISED_HOURLY_PAY = {"GBP": 900, "USD": 1200}
_LONG_STUDY_MINUTES = 5


def pay_check(reward: int, minutes: int, currency: str) -> list[str]:
    """Refuse a reward below the minimum hourly pay, and warn of one below the advised pay."""
    rate = 60 * reward // minutes
    hourly, minimum = (format_money(pay, currency) for pay in (rate, _MIN_HOURLY_PAY[currency]))
    offer = f"{format_money(reward, currency)} for {minutes} minutes is {hourly} an hour"
    if rate < _MIN_HOURLY_PAY[currency]:
        needed = -(-_MIN_HOURLY_PAY[currency] * minutes // 60)
        raise InputError(
            f"{offer}, under Prolific's minimum of {minimum}. "
            f"Offer at least {format_money(needed, currency)}."
        )
    if rate < _ADVISED_HOURLY_PAY[currency]:
        return [
            f"{offer}. Prolific advises {format_money(_ADVISED_HOURLY_PAY[currency], currency)}."
        ]
    return []


def attention_warnings(study: Study, minutes: int) -> list[str]:
    needed = 2 if minutes >= _LONG_STUDY_MINUTES else 1
    if study.checks.attention >= needed:
        return []
    return [
        f"In a study of {minutes} minutes, Prolific allows a rejection for inattention only after "
        f"{needed} failed check(s), and this one has {study.checks.attention}."
    ]


def hourly_pay_note(listing: Listing) -> str | None:
    """Describe the hourly pay at the median completion time, which is how Prolific judges it."""
    finished = listing.study.annotators.exclude(finished_at=None)
    times = finished.values_list("consented_at", "finished_at")
    if not (seconds := [(end - start).total_seconds() for start, end in times if end]):
        return None
    minutes, currency = max(median(seconds), 1) / 60, listing.currency
    rate = 60 * listing.reward / minutes
    hourly = format_money(rate, currency)
    note = f"At the median of {minutes:.1f} minutes so far, it pays {hourly} an hour."
    return note + " That is under Prolific's minimum, so pay a bonus to make up the difference." * (
        rate < _MIN_HOURLY_PAY[currency]
    )


def bonus_warnings(study: Study, currency: str) -> list[str]:
    """Say what the bonus for right answers can add, since Prolific's quote leaves it out."""
    if not (each := study.design.bonus_per_correct):
        return []
    most = study.recruiting.money(each * study.protocol.trials * study.seats.count())
    warnings = [f"The bonus for correct answers can add up to {most}, before fees, to this cost."]
    if (promised := study.recruiting.currency) not in (None, currency):
        warnings.append(
            f"Annotators are promised the bonus in {promised}, but on Prolific the study pays in "
            f"{currency}."
        )
    return warnings
