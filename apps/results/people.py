"""What is recorded of people. It holds pseudonyms, and no id from a platform."""

from collections import Counter
from sys import intern

from django.db.models import F

from apps.annotate.models import Decision, Trial
from apps.annotate.quality import exclusion_of
from apps.annotate.script import script_kept
from apps.annotate.selectors import annotators_of, answered_items
from apps.studies.models import Study
from ml.data.responses import Response
from ml.data.writing import csv_bytes
from ml.results import record


def study_responses(study: Study) -> list[Response]:
    """Every answer, from one query and so from one moment."""
    rows = (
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
        )
    )
    responses, name, counts = [], study.labels, Counter[str]()
    for who, item, question, condition, *labels, start, end, reason, finished_at in rows.iterator():
        counts[who] += 1
        exclusion = exclusion_of(reason, finished_at, study.checks)
        answer, output, gold = (name[label] for label in labels)
        responses.append(
            Response(
                annotator=intern(who),
                item=item,
                question=intern(question),
                condition=intern(condition),
                answer=answer,
                model_output=output,
                gold=gold,
                position=counts[who],
                seconds=round((end - start).total_seconds(), 3),  # type: ignore[operator]
                excluded=bool(exclusion),
                exclusion=exclusion,
                complete=finished_at is not None,
            )
        )
    return responses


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


def comments_csv(study: Study) -> bytes:
    """A file of its own, and in no bundle, since people may name themselves in a comment."""
    people = study.annotators.exclude(comment="").order_by("pk")
    return csv_bytes(["annotator", "comment"], people.values_list("pseudonym", "comment"))
