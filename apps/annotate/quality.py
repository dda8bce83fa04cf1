"""Flags, and leaving people out of the scores. None of this touches what they are paid."""

from collections.abc import Iterable
from datetime import datetime
from itertools import groupby
from statistics import median
from typing import Any

from django.db import transaction

from ml.data.storable import is_storable
from ml.errors import InputError
from ml.pages.page import PageKind
from ml.pages.questions.label import ANSWER
from ml.study.fieldwork import RULES, Checks
from ml.study.signals import PageCounts, signal_flags

from .models import Annotator, Decision, Trial

LONGEST_REASON = 1000
# With fewer items, an honest person often gives one answer throughout.
_FEWEST_FOR_ONE_ANSWER = 5


def quality_assess(annotator: Annotator, checks: Checks) -> None:
    """Flag someone who has just finished, and apply the rules that the study was opened with."""
    trials = list(annotator.trials.all())
    failed = sum(t.kind == PageKind.ATTENTION and t.answer != t.expected for t in trials)
    # An item that is answered twice in a row counts once, with its whole time and its last answer.
    items = pages_by_item(trials)
    typical = median(sum(trial.seconds or 0 for trial in run) for run in items)
    answers = [answer for run in items if (answer := _whole_answer(run[-1].answers))]
    raised = {
        "attention": failed >= checks.failures_that_flag,
        "speeding": typical < checks.min_seconds,
        "one_answer": len(answers) >= _FEWEST_FOR_ONE_ANSWER and len(set(answers)) == 1,
    }
    flags = [flag for flag, is_raised in raised.items() if is_raised]
    flags += signal_flags(_signal_counts(trials), [_signal_counts(run) for run in items])
    Annotator.objects.filter(pk=annotator.pk).update(
        median_seconds=round(typical, 3), failed_checks=failed, flags=flags
    )
    if broken := [flag for flag in flags if flag in checks.exclude]:
        annotator_exclude(annotator, reason=", ".join(broken), by=RULES)


def pages_by_item(trials: Iterable[Trial]) -> list[list[Trial]]:
    """Group an annotator's visits to judged items, joining an item's consecutive pages."""
    runs = (list(run) for _, run in groupby(trials, lambda trial: (trial.kind, trial.card_id)))
    return [run for run in runs if run[0].kind == PageKind.ITEM]


def _signal_counts(trials: Iterable[Trial]) -> list[PageCounts]:
    return [trial.signals for trial in trials if trial.signals]


def _whole_answer(answers: dict[str, Any] | None) -> str:
    """Return a page's main answer as text, or all of its answers if it has no main question."""
    return str(answers.get(ANSWER, sorted(answers.items()))) if answers else ""


def checked_reason(reason: str) -> str:
    if not (reason := reason.strip()) or len(reason) > LONGEST_REASON or not is_storable(reason):
        raise InputError(f"Give a reason, as text of up to {LONGEST_REASON:,} characters.")
    return reason


@transaction.atomic
def annotator_exclude(annotator: Annotator, *, reason: str, by: str) -> bool:
    """Reopen their seat and keep their data. Return False if they were excluded already."""
    reason = checked_reason(reason)
    if changed := Annotator.objects.filter(pk=annotator.pk, exclusion="").update(exclusion=reason):
        Decision.objects.create(annotator=annotator, excludes=True, reason=reason, by=by)
    return bool(changed)


@transaction.atomic
def exclusion_reword(annotator: Annotator, *, reason: str) -> None:
    """Replace the reason of a researcher's exclusion. The old words are not kept."""
    person = Annotator.objects.filter(pk=annotator.pk)
    person.select_for_update(no_key=True).values("pk").get()
    last, reason = annotator.decisions.last(), checked_reason(reason)
    if not (last and last.excludes):
        raise InputError(f"{annotator} is not excluded, so there is no reason to change.")
    if last.by == RULES:
        raise InputError(f"{annotator} was excluded by {RULES}, whose reason cannot be changed.")
    person.update(exclusion=reason)
    annotator.decisions.filter(pk=last.pk).update(reason=reason)


@transaction.atomic
def annotator_include(annotator: Annotator, *, by: str) -> bool:
    """Undo an exclusion, even if the seat has been filled since. Return False if there was none."""
    excluded = Annotator.objects.filter(pk=annotator.pk).exclude(exclusion="")
    if changed := excluded.update(exclusion=""):
        Decision.objects.create(annotator=annotator, excludes=False, reason="", by=by)
    return bool(changed)


def exclusion_of(exclusion: str, finished_at: datetime | None, checks: Checks) -> str:
    """Return why an annotator's answers are not scored, or nothing if they are."""
    is_incomplete = finished_at is None and "incomplete" in checks.exclude
    return exclusion or ("incomplete" if is_incomplete else "")
