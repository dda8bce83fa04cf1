"""A study's answers by item and by annotator, read from the database a page at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db.models import Case, F, Q, QuerySet, When
from django.http import HttpRequest

from apps.annotate.models import Trial
from apps.annotate.selectors import annotators_of, answered_items
from apps.studies.models import Card, Item, Study
from ml.conditions import QUESTIONS
from ml.data.responses import Response
from ml.pages.page import PageKind
from ml.pages.questions.label import ANSWER
from ml.results.breakdown import Tally, item_tallies, reading_order, tallies
from ml.results.record import ItemRecord, Person, Setup

from .indexes import ImportedIndex, ItemTallies
from .people import responses_to_tally, scored_people, study_answers, study_people
from .records import Source
from .setups import item_records, study_setup


class StudyBreakdown:
    def __init__(self, study: Study) -> None:
        self._study = study

    @cached_property
    def design(self) -> Setup:
        """The study's setup, without its items."""
        return study_setup(self._study, with_items=False)

    def has_gold(self) -> bool:
        return not self._scored_items().filter(gold=None).exists()

    def scored_rows(self) -> QuerySet[Any]:
        """Return the items' rows, first the model's mistakes, which tell conditions apart."""
        is_wrong = Q(gold__lt=F("model_output")) | Q(gold__gt=F("model_output"))
        ordered = self._scored_items().order_by(Case(When(is_wrong, then=0), default=1), "row")
        return ordered.values_list("row", flat=True)

    def items(self, rows: Sequence[int]) -> dict[int, ItemRecord]:
        chosen = self._study.items.filter(row__in=rows)
        return {item.row: item for item in item_records(self._study, chosen)}

    def item_tallies(self, rows: Sequence[int]) -> ItemTallies:
        cards = Card.objects.filter(item__study=self._study, item__row__in=rows)
        counted = Q(card__in=list(cards.values_list("pk", flat=True)))
        counted &= Q(annotator__in=scored_people(self._study))
        return item_tallies(responses_to_tally(self._study, counted, by_item=True))

    def item_answer_ids(self, row: int, condition: str) -> QuerySet[Any]:
        """Return the trials that showed the item in this condition, with equal answers together."""
        card = Card.objects.get(item__study=self._study, item__row=row, condition=condition)
        is_first = When(annotator__seat__questionnaire__question=QUESTIONS[0], then=0)
        trials = answered_items().filter(Q(card=card) | Q(beside=card))
        return trials.order_by(
            Case(is_first, default=1),
            Case(When(phase="before", then=0), default=1),
            f"answers__{ANSWER}",
            "pk",
        ).values_list("pk", flat=True)

    def item_answers(self, row: int, ids: Sequence[int]) -> list[Response]:
        people = Trial.objects.filter(pk__in=ids).values("annotator")
        # A response also has its person's closing ratings.
        trials = Q(annotator__in=people) & (Q(pk__in=ids) | Q(kind=PageKind.CLOSING))
        return sorted(study_answers(self._study, trials)[0], key=reading_order)

    def pseudonyms(self) -> QuerySet[Any]:
        return self._study.annotators.order_by("pk").values_list("pseudonym", flat=True)

    def people(self, pseudonyms: Sequence[str]) -> list[Person]:
        chosen = annotators_of(self._study).filter(pseudonym__in=pseudonyms)
        return study_people(self._study, chosen)

    def person_tallies(self, pseudonyms: Sequence[str]) -> dict[str, Tally]:
        trials = Q(annotator__pseudonym__in=pseudonyms)
        responses = responses_to_tally(self._study, trials, by_item=False)
        return tallies(responses, lambda response: response.annotator)

    def person_answers(self, pseudonym: str) -> list[Response]:
        return study_answers(self._study, Q(annotator__pseudonym=pseudonym))[0]

    def _scored_items(self) -> QuerySet[Item]:
        return self._study.items.filter(is_practice=False, is_learning=False)


def breakdown_of(request: HttpRequest, source: Source) -> StudyBreakdown | ImportedIndex:
    if isinstance(source, Study):
        return StudyBreakdown(source)
    return ImportedIndex.of(request, source)
