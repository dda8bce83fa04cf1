"""Making seats, each with the list of pages that its annotator will go through."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self

from apps.jobs.steps import write_in_steps
from ml.errors import InputError
from ml.pages.page import PageKind, SeatPage
from ml.progress import Progress, silent
from ml.study.protocols.base import PlannedSeat, PlannedTrial
from ml.study.sizes import most_seats_each

from .models import Card, Page, Seat, Study

_BEFORE_PARTS = (PageKind.START, PageKind.COMPREHENSION, PageKind.PRACTICE, PageKind.FEEDBACK)
_OF_A_TRIAL = (PageKind.EXAMPLE, PageKind.ITEM, PageKind.FEEDBACK)


def seats_write(study: Study, seats: Sequence[PlannedSeat], progress: Progress = silent) -> None:
    """Write those of a study's seats that it lacks. This puts none of them on offer.

    They are made from the study's stored pages, so that a later seat shows what others do. A seat
    depends only on its number, so one that was taken back, or that another process wrote, stands.
    """
    questionnaires = {(q.question, q.condition): q.pk for q in study.questionnaires.all()}
    stored, sequencer = Seat.all_objects.filter(study=study), PageSequencer.of_stored(study)
    last = stored.order_by("number").values_list("number", flat=True).last() or 0

    def missing() -> Iterator[Seat]:
        for number, seat in enumerate(seats[last:], last + 1):
            progress("writing seats", number - last, len(seats) - last)
            own = questionnaires[seat.question, seat.condition]
            pages = list(sequencer.pages(own, seat, number))
            yield Seat(study=study, questionnaire_id=own, number=number, pages=pages)

    write_in_steps(missing(), partial(Seat.all_objects.bulk_create, ignore_conflicts=True))


def seats_each(study: Study) -> int:
    """Return the number of seats in each questionnaire, and so in each question and condition."""
    last = Study.all_objects.values_list("last_seat", flat=True).get(pk=study.pk)
    return last // study.questionnaires.count()


def seats_check_raise(study: Study, each: int) -> None:
    most = max(most_seats_each(study.protocol), seats_each(study))
    if not 1 <= each <= most:
        raise InputError(
            f"The seats for each question and condition can be 1 to {most:,} in this study, but "
            f"not set to {each}."
        )


def seats_offer(study: Study, last: int) -> None:
    """Put the written seats up to this number on offer, all at once."""
    Study.objects.filter(pk=study.pk, last_seat__lt=last).update(last_seat=last)


def seats_raise(study: Study, each: int) -> int:
    """Add seats until each questionnaire has `each`, as if the file had asked for that many.

    Return how many were added. It takes the total, so that asking twice adds none.
    """
    seats_check_raise(study, each)
    if (added := (each - seats_each(study)) * study.questionnaires.count()) <= 0:
        return 0
    seats_write(study, planned := study.protocol.seats(each))
    seats_offer(study, len(planned))
    return added


class CardRow(NamedTuple):
    pk: int
    condition: str
    row: int
    options: Sequence[str]


class PageRow(NamedTuple):
    pk: int
    questionnaire: int
    kind: str
    part: int | None
    card: int | None
    beside: int | None
    number: int
    total: int


class PageSequencer:
    """Puts a study's pages into each seat's order."""

    def __init__(self, study: Study, cards: Iterable[CardRow], pages: Iterable[PageRow]) -> None:
        self._study, self._parts = study, study.protocol.parts
        self._trial_count = study.protocol.trials
        self._cards, self._choice_counts = defaultdict(list), {}
        for pk, condition, row, options in cards:
            # Practice items come last, so a planned trial's position is an index into this list.
            self._cards[condition].append(pk)
            self._choice_counts[pk] = (row, sum(map(bool, options)) or len(study.labels))
        self._opening: dict[int, list[tuple[SeatPage, int | None]]] = defaultdict(list)
        self._trials: dict[tuple[Any, ...], list[tuple[int, str]]] = defaultdict(list)
        self._others: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for pk, owner, kind, part, card, beside, number, count in pages:
            if kind in _BEFORE_PARTS and part is None:
                asked_about = card if kind == PageKind.PRACTICE else None
                self._opening[owner].append((SeatPage(pk, number, count), asked_about))
            elif kind in _OF_A_TRIAL:
                self._trials[owner, part, card, beside].append((pk, kind))
            else:
                self._others[owner, kind, part].append(pk)

    @classmethod
    def of_stored(cls, study: Study) -> Self:
        cards = Card.objects.filter(item__study=study).order_by("item_id")
        pages = Page.objects.filter(questionnaire__study=study).order_by("pk")
        card_fields = ("pk", "condition", "item__row", "item__options")
        page_fields = ("pk", "questionnaire", "kind", "part", "card", "beside", "number", "count")
        return cls(
            study,
            map(CardRow._make, cards.values_list(*card_fields)),
            map(PageRow._make, pages.values_list(*page_fields)),
        )

    def pages(self, questionnaire: int, seat: PlannedSeat, number: int) -> Iterator[SeatPage]:
        def others(kind: PageKind, part: int | None = None) -> list[SeatPage]:
            return [SeatPage(pk) for pk in self._others[questionnaire, kind, part]]

        for entry, card in self._opening[questionnaire]:
            yield entry._replace(choice_order=self._choice_order(number, card))
        trials, judged = iter(seat.trials), 0
        for index, part in enumerate(self._parts):
            checks = others(PageKind.ATTENTION, index)
            attention = self._attention(number, len(checks))
            # Each is a trial or a check. A trial's pages share one number, and nothing parts them.
            counted, halfway = list[list[SeatPage]](), None
            for trial in islice(trials, part.count):
                counted.append(self._trial_pages(questionnaire, index, trial, number))
                if not part.is_studied:
                    judged += 1
                    counted += [[checks[expected]] for expected in attention[judged]]
                    halfway = len(counted) if judged == self._trial_count // 2 else halfway
            yield from others(PageKind.PART, index)
            for place, entries in enumerate(counted, 1):
                yield from (entry._replace(number=place, total=len(counted)) for entry in entries)
                if place == halfway:
                    yield from others(PageKind.MIDDLE)
        yield from others(PageKind.CLOSING)

    def _trial_pages(
        self, questionnaire: int, part: int, trial: PlannedTrial, seat_number: int
    ) -> list[SeatPage]:
        card = self._cards[trial.condition][trial.item]
        beside = self._cards[trial.beside][trial.item] if trial.beside else None
        order = self._choice_order(seat_number, card)
        return [
            SeatPage(pk, choice_order=order if kind == PageKind.ITEM else ())
            for pk, kind in self._trials[questionnaire, part, card, beside]
        ]

    def _choice_order(self, seat_number: int, card: int | None) -> Sequence[int]:
        """Return the shuffled order of a card's choices, the same each time a person sees it."""
        if card is None or not self._study.design.shuffle_options:
            return ()
        row, count = self._choice_counts[card]
        rng = random.Random(f"{self._study.document['seed']} options {seat_number} {row}")
        return rng.sample(range(count), count)

    def _attention(self, seat_number: int, choices: int) -> defaultdict[int, list[int]]:
        """Return the choices that attention checks ask for, by the number of items before them.

        The items are cut into equal runs, each with one check at a random place. No check comes
        first.
        """
        study, checks = self._study, defaultdict(list)
        rng, count = (
            random.Random(f"{study.document['seed']} {seat_number}"),
            study.checks.attention,
        )
        for check in range(count if choices else 0):
            place = 1 + int((check + rng.random()) * self._trial_count / count)
            checks[place].append(rng.randrange(choices))
        return checks
