"""Reading who is where."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.studies.models import Study
from ml.errors import InputError, suggestion

from .models import Annotator, Trial
from .seating import vacancies


@dataclass(frozen=True)
class Cell:
    """A questionnaire's seats, and the people who came to it. Each person is counted once."""

    question: str
    condition: str
    seats: int
    free: int
    finished: int = 0
    answering: int = 0
    left: int = 0
    """Their lease ended, or they withdrew or were screened out."""
    excluded: int = 0


def cells_of(study: Study) -> list[Cell]:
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
        cells.append(Cell(question, condition, seats, max(0, seats - filled), **people.get(pk, {})))
    return cells


def answered_items() -> QuerySet[Trial]:
    """The answers that are scored, without checks or practice."""
    return Trial.objects.filter(kind=Trial.Kind.ITEM, answer__isnull=False)


class Written(NamedTuple):
    """The fields are the columns of free_text.csv."""

    annotator: str
    item: int | None
    condition: str | None
    phase: str
    name: str
    text: str


def written_in(trials: QuerySet[Trial]) -> list[Written]:
    """The answers to extra questions that are in people's own words."""
    rows = trials.filter(extras__isnull=False).order_by("annotator_id", "position")
    columns = ("annotator__pseudonym", "card__item__row", "card__condition", "phase", "extras")
    return [
        Written(who, item, condition, phase, name, value)
        for who, item, condition, phase, extras in rows.values_list(*columns).iterator()
        for name, value in sorted((extras or {}).items())
        if isinstance(value, str)
    ]


def annotators_of(study: Study) -> QuerySet[Any]:
    """In order of arrival, each with their `question`, `condition` and items `answered`."""
    answers = answered_items().filter(annotator=OuterRef("pk")).order_by().values("annotator")
    return study.annotators.annotate(
        question=F("seat__questionnaire__question"),
        condition=F("seat__questionnaire__condition"),
        answered=Coalesce(Subquery(answers.annotate(count=Count("pk")).values("count")), 0),
    ).order_by("pk")


def annotator_get(study: Study, name: str) -> Annotator:
    """By pseudonym or platform id."""
    people = study.annotators.all()
    known = people.exclude(person_key="").filter(person_key=name.lower())
    if found := people.filter(pseudonym=name).first() or known.first():
        return found
    names = list(people.values_list("pseudonym", flat=True))
    hint = suggestion(name, names) if names else "No one has joined it."
    raise InputError(f"The study {study.slug!r} has no annotator {name!r}. {hint}")
