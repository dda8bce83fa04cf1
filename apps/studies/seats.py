"""Making seats, each with the list of pages that its annotator will go through."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from django.db import transaction

from ml.data.limits import MAX_ANNOTATORS
from ml.errors import InputError
from ml.pages.page import PageKind, SeatPage
from ml.study.protocols.base import PlannedSeat

from .models import Card, Page, Seat, Study

_BEFORE_PARTS = (PageKind.START, PageKind.COMPREHENSION, PageKind.PRACTICE, PageKind.FEEDBACK)


def seats_write(study: Study, seats: Sequence[PlannedSeat], first: int = 1) -> None:
    """Write seats from the study's stored pages, so that a later seat shows what others do."""
    questionnaires = {(q.question, q.condition): q.pk for q in study.questionnaires.all()}
    sequencer = _PageSequencer(study)
    Seat.objects.bulk_create(
        (
            Seat(
                study=study,
                questionnaire_id=(own := questionnaires[seat.question, seat.condition]),
                number=number,
                pages=list(sequencer.pages(own, seat, number)),
            )
            for number, seat in enumerate(seats, first)
        ),
        batch_size=500,
    )


def seats_each(study: Study) -> int:
    """Return the number of seats in each questionnaire, and so in each question and condition."""
    return study.seats.count() // study.questionnaires.count()


@transaction.atomic
def seats_raise(study: Study, each: int) -> int:
    """Add seats until each questionnaire has `each`, as if the file had asked for that many.

    Return how many were added. It takes the total, so that asking twice adds none.
    """
    Study.objects.select_for_update(no_key=True).values("pk").get(pk=study.pk)
    if not (now := seats_each(study)) <= each <= MAX_ANNOTATORS:
        raise InputError(
            f"The study has {now} seat(s) for each question and condition. That can be raised, up "
            f"to {MAX_ANNOTATORS:,}, but not set to {each}."
        )
    planned, existing = study.protocol.seats(each), study.seats.count()
    seats_write(study, planned[existing:], existing + 1)
    return len(planned) - existing


class _PageSequencer:
    """Puts a study's pages into each seat's order."""

    def __init__(self, study: Study) -> None:
        self._study, self._parts = study, study.protocol.parts
        self._answers = study.protocol.answers
        self._cards, self._choice_counts = defaultdict(list), {}
        cards = Card.objects.filter(item__study=study).order_by("item_id")
        for pk, condition, row, options in cards.values_list(
            "pk", "condition", "item__row", "item__options"
        ):
            # Practice items come last, so a planned trial's position is an index into this list.
            self._cards[condition].append(pk)
            self._choice_counts[pk] = (row, sum(map(bool, options)) or len(study.labels))
        self._opening: dict[int, list[tuple[SeatPage, int | None]]] = defaultdict(list)
        self._ids: dict[tuple[Any, ...], int] = {}
        columns = ("pk", "questionnaire", "kind", "part", "card", "expected", "number", "count")
        pages = Page.objects.filter(questionnaire__study=study).order_by("pk")
        for pk, owner, kind, part, card, expected, number, count in pages.values_list(*columns):
            if kind in _BEFORE_PARTS:
                asked_about = card if kind == PageKind.PRACTICE else None
                self._opening[owner].append((SeatPage(pk, number, count), asked_about))
            else:
                self._ids[owner, kind, part, card, expected] = pk

    def pages(self, questionnaire: int, seat: PlannedSeat, number: int) -> Iterator[SeatPage]:
        def page(
            kind: PageKind,
            part: int | None = None,
            card: int | None = None,
            expected: int | None = None,
        ) -> list[SeatPage]:
            """Return the page as a list, which is empty if the questionnaire has no such page."""
            found = self._ids.get((questionnaire, kind, part, card, expected))
            order = self._choice_order(number, card if kind == PageKind.ITEM else None)
            return [SeatPage(found, choice_order=order)] if found else []

        for entry, card in self._opening[questionnaire]:
            yield entry._replace(choice_order=self._choice_order(number, card))
        cards = (self._cards[trial.condition][trial.item] for trial in seat.trials)
        attention, judged = self._attention(number), 0
        for index, part in enumerate(self._parts):
            counted, halfway = list[SeatPage](), None
            for card in islice(cards, part.count):
                counted += page(PageKind.EXAMPLE if part.is_studied else PageKind.ITEM, index, card)
                if not part.is_studied:
                    judged += 1
                    for expected in attention[judged]:
                        counted += page(PageKind.ATTENTION, index, expected=expected)
                    halfway = len(counted) if judged == self._answers // 2 else halfway
            yield from page(PageKind.PART, index)
            for place, entry in enumerate(counted, 1):
                yield SeatPage(entry.page_id, place, len(counted), entry.choice_order)
                if place == halfway:
                    yield from page(PageKind.MIDDLE)
        yield from page(PageKind.CLOSING)

    def _choice_order(self, seat_number: int, card: int | None) -> Sequence[int]:
        """Return the shuffled order of a card's choices, the same each time a person sees it."""
        if card is None or not self._study.design.shuffle_options:
            return ()
        row, count = self._choice_counts[card]
        rng = random.Random(f"{self._study.document['seed']} options {seat_number} {row}")
        return rng.sample(range(count), count)

    def _attention(self, seat_number: int) -> defaultdict[int, list[int]]:
        """Return the classes that attention checks ask for, by the number of items before them.

        The items are cut into equal runs, each with one check at a random place. No check comes
        first.
        """
        study, checks = self._study, defaultdict(list)
        rng, count = (
            random.Random(f"{study.document['seed']} {seat_number}"),
            study.checks.attention,
        )
        for check in range(count):
            place = 1 + int((check + rng.random()) * self._answers / count)
            checks[place].append(rng.randrange(len(study.labels)))
        return checks
