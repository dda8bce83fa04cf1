"""Flags, and leaving people out of the scores. None of this touches what they are paid."""

from datetime import datetime
from statistics import median

from django.db import transaction

from ml.errors import InputError
from ml.pages.page import PageKind
from ml.pages.questions.label import ANSWER
from ml.study.fieldwork import RULES, Checks

from .models import Annotator, Decision

LONGEST_REASON = 1000
# With fewer items, an honest person often gives one answer throughout.
_FEWEST_FOR_ONE_ANSWER = 5


def quality_assess(annotator: Annotator, checks: Checks) -> None:
    """Flag someone who has just finished, and apply the rules that the study was opened with."""
    answers, seconds, failed = [], [], 0
    columns = ("kind", "answers", "expected", "shown_at", "answered_at")
    for kind, given, expected, start, end in annotator.trials.values_list(*columns):
        answer = given.get(ANSWER)
        failed += kind == PageKind.ATTENTION and answer != expected
        if kind == PageKind.ITEM:
            answers.append(answer)
            seconds.append((end - start).total_seconds())
    typical = median(seconds)
    raised = {
        "attention": failed >= checks.failures_that_flag,
        "speeding": typical < checks.min_seconds,
        "one_answer": len(answers) >= _FEWEST_FOR_ONE_ANSWER and len(set(answers)) == 1,
    }
    flags = [flag for flag, is_raised in raised.items() if is_raised]
    Annotator.objects.filter(pk=annotator.pk).update(
        median_seconds=round(typical, 3), failed_checks=failed, flags=flags
    )
    if broken := [flag for flag in flags if flag in checks.exclude]:
        annotator_exclude(annotator, reason=", ".join(broken), by=RULES)


@transaction.atomic
def annotator_exclude(annotator: Annotator, *, reason: str, by: str) -> bool:
    """Reopen their seat and keep their data. Return False if they were excluded already."""
    if not (reason := reason.strip()) or len(reason) > LONGEST_REASON or "\0" in reason:
        raise InputError(f"Give a reason, as text of up to {LONGEST_REASON:,} characters.")
    if changed := Annotator.objects.filter(pk=annotator.pk, exclusion="").update(exclusion=reason):
        Decision.objects.create(annotator=annotator, excludes=True, reason=reason, by=by)
    return bool(changed)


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
