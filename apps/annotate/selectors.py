"""Reading who is where."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.studies.models import Study
from ml.errors import InputError, suggestion
from ml.pages.page import PageKind

from .models import Annotator, Trial
from .seating import vacancies


@dataclass(frozen=True)
class QuestionnaireProgress:
    """A questionnaire's seats, and the people who came to it. Each person is counted once."""

    question: str
    condition: str
    seats: int
    free: int
    finished: int = 0
    answering: int = 0
    left: int = 0
    """The people whose lease ended, who withdrew, or who were screened out."""
    excluded: int = 0


def progress_of(study: Study) -> list[QuestionnaireProgress]:
    kept = Q(exclusion="")
    stayed = kept & Q(withdrawn_at=None, screened_at=None)
    is_here = Q(finished_at=None, is_released=False, lease_ends_at__gt=timezone.now())
    rows = study.annotators.values("seat__questionnaire").annotate(
        finished=Count("pk", filter=stayed & Q(finished_at__isnull=False)),
        answering=Count("pk", filter=stayed & is_here),
        excluded=Count("pk", filter=~kept),
        everyone=Count("pk"),
    )
    people: dict[int, dict[str, int]] = {}
    for row in map(dict[str, Any], rows):
        pk, everyone = row.pop("seat__questionnaire"), row.pop("everyone")
        people[pk] = row | {"left": everyone - sum(row.values())}
    room, cells = vacancies(study), []
    for pk, question, condition in study.questionnaires.values_list("pk", "question", "condition"):
        filled, seats = room[pk]
        cells.append(
            QuestionnaireProgress(
                question, condition, seats, max(0, seats - filled), **people.get(pk, {})
            )
        )
    return cells


def answered_items() -> QuerySet[Trial]:
    """Return the trials that are scored, without checks or practice."""
    return Trial.objects.filter(kind=PageKind.ITEM, answers__isnull=False)


class WrittenAnswer(NamedTuple):
    """The fields are the columns of free_text.csv."""

    annotator: str
    item: int | None
    condition: str | None
    phase: str
    name: str
    text: str


def written_answers(study: Study, trials: QuerySet[Trial]) -> list[WrittenAnswer]:
    """Return the answers in people's own words, which could identify them."""
    names = sorted(extra.name for extra in study.design.extras if extra.is_private)
    rows = trials.filter(answers__has_any_keys=names).order_by("annotator_id", "position")
    columns = ("annotator__pseudonym", "card__item__row", "card__condition", "phase", "answers")
    return [
        WrittenAnswer(who, item, condition, phase, name, answers[name])
        for who, item, condition, phase, answers in (rows.values_list(*columns) if names else ())
        for name in names
        if name in answers
    ]


def annotators_of(study: Study) -> QuerySet[Any]:
    """Return annotators in order of arrival, with `question`, `condition` and items `answered`."""
    answers = answered_items().filter(annotator=OuterRef("pk")).order_by().values("annotator")
    return study.annotators.annotate(
        question=F("seat__questionnaire__question"),
        condition=F("seat__questionnaire__condition"),
        answered=Coalesce(Subquery(answers.annotate(count=Count("pk")).values("count")), 0),
    ).order_by("pk")


def annotator_get(study: Study, name: str) -> Annotator:
    """Find an annotator by pseudonym or platform id."""
    people = study.annotators.all()
    known = people.exclude(person_key="").filter(person_key=name.lower())
    if found := people.filter(pseudonym=name).first() or known.first():
        return found
    names = list(people.values_list("pseudonym", flat=True))
    hint = suggestion(name, names) if names else "No one has joined it."
    raise InputError(f"The study {study.slug!r} has no annotator {name!r}. {hint}")
