"""The scripts that go through a rehearsal's seats, page by page."""

import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..conditions import PREFERENCE, RATINGS
from ..pages.page import PageKind
from ..pages.questions.base import Question, ScriptedInput
from ..pages.questions.label import ABSTAINED, LabelQuestion
from .gains import Gains
from .population import Population
from .seats import ScriptedVisit, ScriptPage, ScriptSeat

ABSTENTION_RATE = 0.03
_PACE_SD, _PAGE_TIME_SD = 0.2, 0.3
"""The standard deviations of the log of a page's time: between scripts, and between pages."""


class Timing(NamedTuple):
    minutes: float
    """The study's estimate of the time that a seat takes."""
    min_seconds: float
    """The time for an item under which a person is flagged for speeding."""


def answer_seats(
    seats: Sequence[ScriptSeat], *, gains: Gains, seed: int, timing: Timing
) -> list[list[ScriptedVisit]]:
    """Return the visits of each seat's script. The same arguments give the same visits."""
    population = Population(seats, gains, seed)
    # Every page takes as long on average, so that no condition differs in its times.
    page_seconds = 60 * timing.minutes / max(len(seat.pages) for seat in seats)
    return [list(_Script(population, seat).visits(page_seconds, timing)) for seat in seats]


class _Script:
    """One simulated annotator, who passes every check and finishes."""

    def __init__(self, population: Population, seat: ScriptSeat) -> None:
        self._population, self._seat = population, seat
        self._rng = random.Random(f"{population.seed} script {seat.number}")
        self._last_draw = 0.0
        """The uniform draw that decided whether the last item's answer was a hit."""
        self._last_class: int | None = None

    def visits(self, page_seconds: float, timing: Timing) -> Iterator[ScriptedVisit]:
        pace, unneeded_tries = self._rng.lognormvariate(0, _PACE_SD), 0
        for position, page in enumerate(self._seat.pages, 1):
            if unneeded_tries:
                unneeded_tries -= 1
                continue
            unneeded_tries, limit = page.content.tries_left or 0, page.content.time_limit
            typical = min(page_seconds, limit / 2) if limit else page_seconds
            seconds = pace * typical * self._rng.lognormvariate(0, _PAGE_TIME_SD)
            if page.kind == PageKind.ITEM:
                seconds = max(seconds, timing.min_seconds + 0.01)
            yield ScriptedVisit(position, self._answers(page), round(seconds, 3))

    def _answers(self, page: ScriptPage) -> dict[str, Any]:
        answers, main = dict[str, Any](), page.content.main_question
        if main:
            answers |= main.scripted_choice(self._main_answer(page, main), self._rng)
        for question in page.content.questions:
            if question is not main and (answer := self._extra_answer(page, question)) is not None:
                answers[question.name] = answer
        return answers

    def _main_answer(self, page: ScriptPage, question: LabelQuestion) -> int | str:
        if page.kind != PageKind.ITEM and page.expected in question.classes:
            return page.expected
        abstention_rate = ABSTENTION_RATE if question.abstain else 0
        if self._seat.question == PREFERENCE:
            chance = self._population.left_chance(self._seat, page, abstention_rate)
            answer = question.classes[self._rng.random() >= chance]
        else:
            answer = self._last_class = self._label(page, question)
        return ABSTAINED if self._rng.random() < abstention_rate else answer

    def _label(self, page: ScriptPage, question: LabelQuestion) -> int:
        # After advice the first draw stands, so an answer changes only if its chance has moved.
        if not page.follows_advice:
            self._last_draw = self._rng.random()
        target = self._population.target(self._seat, page)
        misses = sorted(set(question.classes) - {target})
        if not misses or self._last_draw < self._population.hit_chance(self._seat, page):
            return target
        if page.follows_advice:
            misses = [c for c in misses if c in (self._last_class, page.model_output)] or misses
        return self._rng.choice(misses)

    def _extra_answer(self, page: ScriptPage, question: Question) -> Any:
        has_gain = self._seat.question == RATINGS and question.span is not None
        level = self._population.rating_level(
            self._seat, page, question.name, has_gain=has_gain, rng=self._rng
        )
        return question.scripted_answer(ScriptedInput(self._rng, level, page.content.item_texts))
