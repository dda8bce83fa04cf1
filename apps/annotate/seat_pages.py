"""Reading the stored pages that a seat leads through."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

from django.utils.safestring import SafeString

from apps.studies.models import Page, Questionnaire, Seat, Study
from ml.pages.page import PageContent, PageKind, SeatPage


@dataclass
class QuestionnairePages:
    """The pages that a questionnaire's seats share, each read and rendered only once."""

    study: Study
    questionnaire: Questionnaire
    pages: dict[int, Page] = field(default_factory=dict)
    html: dict[object, SafeString] = field(default_factory=dict)
    """The parts of pages that are the same for everyone, under keys of the renderer's own."""

    def of_seat(self, seat: Seat) -> "SeatPages":
        entries = [SeatPage(*entry) for entry in seat.pages]
        self.pages |= Page.objects.in_bulk({e.page_id for e in entries} - self.pages.keys())
        return SeatPages(self, [PlacedPage(self.pages[e.page_id], e) for e in entries])


@dataclass(frozen=True)
class PlacedPage:
    """A page at its place in one seat."""

    page: Page
    entry: SeatPage

    @property
    def content(self) -> PageContent:
        order = self.entry.choice_order
        return self.page.parsed.reordered(order) if order else self.page.parsed

    def choice_text(self, answers: Mapping[str, Any]) -> str:
        """Return what the annotator read for their answer to the main question."""
        question = self.page.parsed.main_question
        return question.chosen_text(answers) if question else ""


@dataclass(frozen=True)
class SeatPages:
    shared: QuestionnairePages
    pages: list[PlacedPage]

    @property
    def study(self) -> Study:
        return self.shared.study

    @cached_property
    def before_instructions(self) -> int:
        """The number of pages that come before the instructions, which could sway their answers."""
        return sum(placed.page.kind == PageKind.START for placed in self.pages)

    def at(self, position: int) -> PlacedPage | None:
        return self.pages[position - 1] if 1 <= position <= len(self.pages) else None


def pages_of(seat: Seat) -> SeatPages:
    return QuestionnairePages(seat.study, seat.questionnaire).of_seat(seat)


_IN_USE = WeakValueDictionary[tuple[str, int], QuestionnairePages]()


@lru_cache(maxsize=256)
def cached_pages(seat_id: int) -> SeatPages:
    """Return the pages of a seat in an open study, which never change.

    The result's `study.admission` may be stale.
    """
    seat = Seat.all_objects.select_related("study", "questionnaire").get(pk=seat_id)
    key = (seat.study.join_code, seat.questionnaire_id)
    return _IN_USE.setdefault(key, QuestionnairePages(seat.study, seat.questionnaire)).of_seat(seat)
