"""What is recorded of people. It holds pseudonyms, and no id from a platform."""

from collections import Counter
from collections.abc import Mapping
from sys import intern
from typing import Any

from django.db.models import F

from apps.annotate.models import Decision, Trial
from apps.annotate.quality import exclusion_of
from apps.annotate.script import script_kept
from apps.annotate.selectors import Written, annotators_of, answered_items, written_in
from apps.studies.models import Study
from ml.data.responses import Response
from ml.results import record
from ml.results.files import Rows

COMMENT_COLUMNS = ("annotator", "comment")

_NONE: Mapping[str, float] = {}


def study_responses(study: Study) -> list[Response]:
    """Every answer, from one query and so from one moment, with its person's closing ratings."""
    rows: Any = (
        answered_items()
        .filter(annotator__study=study)
        .order_by("annotator_id", "position")
        .values_list(
            "annotator__pseudonym",
            "card__item__row",
            "annotator__seat__questionnaire__question",
            "card__condition",
            "answer",
            "card__model_output",
            "card__item__gold",
            "shown_at",
            "answered_at",
            "annotator__exclusion",
            "annotator__finished_at",
            "phase",
            "extras",
        )
    )
    responses, name, counts = [], study.labels, Counter[str]()
    for who, item, question, condition, *rest, phase, extras in rows.iterator():
        answer, output, gold, start, end, reason, finished_at = rest
        counts[who] += 1
        exclusion = exclusion_of(reason, finished_at, study.checks)
        responses.append(
            Response(
                annotator=intern(who),
                item=item,
                question=intern(question),
                condition=intern(condition),
                answer=name[answer],
                model_output=name[output],
                gold=None if gold is None else name[gold],
                position=counts[who],
                seconds=round((end - start).total_seconds(), 3),
                excluded=bool(exclusion),
                exclusion=exclusion,
                complete=finished_at is not None,
                ratings=_ratings(extras),
                phase=phase,
                simulated=study.is_simulated,
            )
        )
    # Read afterwards, so that whoever had finished by then has theirs.
    last = Trial.objects.filter(annotator__study=study, kind=Trial.Kind.CLOSING)
    if not (closing := dict(last.values_list("annotator__pseudonym", "extras"))):
        return responses
    return [
        r._replace(ratings={**r.ratings, **_ratings(closing.get(r.annotator))}) for r in responses
    ]


def _ratings(extras: Mapping[str, Any] | None) -> Mapping[str, float]:
    if not extras:
        return _NONE
    return {name: float(v) for name, v in sorted(extras.items()) if not isinstance(v, str)}


def study_people(study: Study) -> list[record.Person]:
    people = []
    for a in annotators_of(study):
        why = exclusion_of(a.exclusion, a.finished_at, study.checks)
        progress = (a.pseudonym, a.question, a.condition, a.status, a.answered, a.minutes)
        quality = (a.median_seconds, a.failed_checks, " ".join(a.flags), bool(why), why)
        people.append(record.Person(*progress, *quality))
    return people


def study_checks(study: Study) -> list[record.Check]:
    kinds = [Trial.Kind.COMPREHENSION, Trial.Kind.PRACTICE, Trial.Kind.ATTENTION]
    trials = (
        Trial.objects.filter(annotator__study=study, kind__in=kinds, answer__isnull=False)
        .annotate(pseudonym=F("annotator__pseudonym"), seat_id=F("annotator__seat"))
        .order_by("annotator_id", "position")
    )
    checks = []
    for trial in trials.iterator():
        step = script_kept(trial.seat_id).steps[trial.position - 1]
        given, expected = (step.choices[choice or 0] for choice in (trial.answer, trial.expected))
        outcome = (given, expected, trial.answer == trial.expected, trial.seconds)
        checks.append(record.Check(trial.pseudonym, trial.kind, step.number, *outcome))
    return checks


def study_decisions(study: Study) -> list[record.Decision]:
    decisions = Decision.objects.filter(annotator__study=study).values_list(
        "annotator__pseudonym", "excludes", "reason", "by", "made_at"
    )
    return [
        record.Decision(who, excludes, reason, by, time.isoformat(timespec="seconds"))
        for who, excludes, reason, by, time in decisions
    ]


def study_comments(study: Study) -> Rows:
    """A file of its own, and in no bundle, since people may name themselves in a comment."""
    people = study.annotators.exclude(comment="").order_by("pk")
    return COMMENT_COLUMNS, people.values_list("pseudonym", "comment")


def study_free_text(study: Study) -> Rows:
    """Kept apart as comments are."""
    return Written._fields, written_in(Trial.objects.filter(annotator__study=study))
