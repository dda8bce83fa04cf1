"""Laying out every page that a questionnaire's seats can show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..data.responses import Phase
from ..pages.blocks.base import Block
from ..pages.blocks.feedback import Feedback
from ..pages.blocks.instructions import Heading, MarkdownText, Notice, Paragraph
from ..pages.page import Instructions, PageContent, PageKind
from ..pages.phrases import Phrases, filled
from ..pages.questions.base import Question
from ..pages.questions.label import LabelQuestion
from .cards import PlannedCard
from .plan import Plan
from .protocols.base import DrawnItems, Part
from .wording import InstructionWriter
from .workload import counted_texts


@dataclass(frozen=True)
class PlannedPage:
    kind: PageKind
    content: PageContent
    card: PlannedCard | None = None
    part: int | None = None
    """The index of the protocol's part that the page is in."""
    expected: int | None = None
    """The right answer to a check or to a practice item."""
    number: int = 0
    count: int = 0
    """The total in "page `number` of `count`", if that is the same in every seat."""
    phase: Phase = ""


@dataclass(frozen=True)
class PlannedQuestionnaire:
    question: str
    condition: str
    instructions: Instructions
    pages: list[PlannedPage]
    """The pages. Those before the first part are in order, and each seat orders the others."""


def lay_out(
    plan: Plan, drawn: DrawnItems, cards: Mapping[str, Sequence[PlannedCard]], say: Phrases
) -> Iterator[PlannedQuestionnaire]:
    """Yield each questionnaire with its pages.

    `cards` has each condition's cards, in the order of `drawn.shown`.
    """
    for question in plan.study.file.design.questions:
        for group, conditions in plan.protocol.groups.items():
            layout = _PageLayout(plan, drawn, say, question, [cards[name] for name in conditions])
            yield PlannedQuestionnaire(question, group, layout.instructions(), layout.pages())


@dataclass
class _PageLayout:
    """Lays out one questionnaire."""

    plan: Plan
    drawn: DrawnItems
    say: Phrases
    question: str
    cards: Sequence[Sequence[PlannedCard]]
    """The cards of each condition that the questionnaire shows."""
    writer: InstructionWriter = field(init=False)

    def __post_init__(self) -> None:
        self.writer = InstructionWriter(self.plan, self.say, self.question)
        self.file, self.parts = self.plan.study.file, self.plan.protocol.parts
        judged, learning = len(self.drawn.items), len(self.drawn.learning)
        self.judged = [cards[:judged] for cards in self.cards]
        self.learning = [cards[judged : judged + learning] for cards in self.cards]
        self.practice = [cards[judged + learning :] for cards in self.cards]
        self.checks = [c for c in self.file.checks.comprehension if c.only in (None, self.question)]

    def instructions(self) -> Instructions:
        """Return the instructions and their reminders.

        Reminder 0 is for the pages before any part, and each part has the next one.
        """
        told = [*self.writer.task(), *self.writer.reading(self.judged)]
        before = self.writer.before_starting(
            counted_texts(self.plan.protocol, self.file.checks.attention),
            has_checks=bool(self.checks),
            has_practice=bool(self.drawn.practice),
        )
        reminders, since_the_start = [told], list[Block]()
        for index, part in enumerate(self.parts):
            if part.lead:
                heading = Heading(text=self._part_heading(index))
                since_the_start = [heading, *self._part_opening(part)]
            reminders.append([*told, *since_the_start])
        page = PageContent(heading=self.writer.heading, blocks=[*told, *before])
        return Instructions(page=page, reminders=reminders)

    def pages(self) -> list[PlannedPage]:
        return [
            *self._survey(PageKind.START, "start", "start_heading"),
            *self._comprehension(),
            *self._practice(),
            *(page for index in range(len(self.parts)) for page in self._part(index)),
            *self._survey(PageKind.MIDDLE, "middle", "middle_heading", self.file.pages.middle),
            *self._survey(PageKind.CLOSING, "end", "closing_heading"),
        ]

    def _extras(self, moment: str, is_explained: bool) -> list[Question]:
        extras = self.file.design.extras_at(moment)
        return [extra for extra in extras if is_explained or not extra.explained_only]

    def _survey(
        self, kind: PageKind, moment: str, heading_key: str, text: str | None = None
    ) -> Iterator[PlannedPage]:
        is_explained = any(card.is_explained for cards in self.cards for card in cards)
        if (questions := self._extras(moment, is_explained)) or text:
            blocks: list[Block] = [MarkdownText(text=text)] if text else []
            content = PageContent(
                heading=self.say[heading_key],
                blocks=blocks,
                questions=questions,
            )
            yield PlannedPage(kind, content)

    def _comprehension(self) -> Iterator[PlannedPage]:
        tries = self.file.checks.tries
        for number, check in enumerate(self.checks, 1):
            for left in reversed(range(tries)):
                again = Notice(text=filled(self.say["check_again"], tries=left + 1), is_alert=True)
                content = PageContent(
                    heading=self.say["check_count"],
                    blocks=[again] * (left + 1 < tries),
                    questions=[LabelQuestion.of(check.question, check.choices, is_markdown=True)],
                    reminder=0,
                    opens_reminder=True,
                    tries_left=left,
                )
                place: dict[str, Any] = {"number": number, "count": len(self.checks)}
                expected = check.choices.index(check.answer)
                yield PlannedPage(PageKind.COMPREHENSION, content, expected=expected, **place)

    def _practice(self) -> Iterator[PlannedPage]:
        """Yield the practice pages. With several conditions, practice rotates through them."""
        say, count = self.say, len(self.drawn.practice)
        lead = "edit_" * self.plan.protocol.shows_edits
        lead += "truth" if self.question == "accuracy" else "decision"
        for turn in range(count):
            card = self.practice[turn % len(self.practice)][turn]
            item, edit = card.item, self.drawn.edits.get(card.item.row)
            expected = (edit or item).label if self.question == "accuracy" else card.model_output
            feedback = Feedback(
                lead=say[lead],
                expected=(item.options or self.plan.study.labels.names)[expected or 0],
                note=self.file.practice.feedback.get(str(item.row), ""),
            )
            last = [Paragraph(text=say["practice_over"])] * (turn + 1 == count)
            asking = PageContent(
                heading=say["practice_count"],
                blocks=card.blocks,
                questions=[self._main_question(card)],
                reminder=0,
            )
            telling = PageContent(
                heading=say["practice_count"], blocks=[feedback, *card.blocks, *last]
            )
            for kind, content in [(PageKind.PRACTICE, asking), (PageKind.FEEDBACK, telling)]:
                yield PlannedPage(kind, content, card, None, expected, turn + 1, count)

    def _part_heading(self, index: int) -> str:
        return filled(self.say["part_count"], number=index + 1, count=len(self.parts))

    def _part_opening(self, part: Part) -> list[Block]:
        is_new = part.is_studied and part.is_explained
        guide = self.writer.guide(self.learning[0], is_learning=True) if is_new else []
        lead = self.say[part.lead]
        if self.file.items.label is None:
            lead = self.say.get(f"{part.lead}_unlabelled", lead)
        return [Paragraph(text=lead), *guide]

    def _part(self, index: int) -> Iterator[PlannedPage]:
        if (part := self.parts[index]).lead:
            opening = PageContent(
                heading=self._part_heading(index), blocks=self._part_opening(part)
            )
            yield PlannedPage(PageKind.PART, opening, part=index)
        kind = PageKind.EXAMPLE if part.is_studied else PageKind.ITEM
        for card in (
            c for cards in (self.learning if part.is_studied else self.judged) for c in cards
        ):
            yield PlannedPage(kind, self._card_page(card, index), card, index, phase=part.phase)
        if self.file.checks.attention and not part.is_studied:
            yield from self._attention(index)

    def _card_page(self, card: PlannedCard, index: int) -> PageContent:
        part, item = self.parts[index], card.item
        blocks = card.blocks if part.is_explained else card.unexplained
        moment = "learning" if part.is_studied else "item"
        extras = self._extras(moment, part.is_explained and card.is_explained)
        texts = (self.drawn.edits.get(item.row) or item).texts
        return PageContent(
            heading=self.say["example_count" if part.is_studied else "count"],
            blocks=blocks,
            questions=extras if part.is_studied else [self._main_question(card), *extras],
            item_texts=list(texts) if any(extra.needs_item for extra in extras) else [],
            reminder=index + 1,
            can_revisit=part.is_studied,
        )

    def _attention(self, index: int) -> Iterator[PlannedPage]:
        say, names = self.say, self.plan.study.labels.names
        if self.file.items.options:
            names = tuple(filled(say["attention_option"], number=n + 1) for n in range(len(names)))
        for expected, name in enumerate(names):
            question = LabelQuestion.of(filled(say["attention"], label=name), names)
            content = PageContent(heading=say["count"], questions=[question], reminder=index + 1)
            yield PlannedPage(PageKind.ATTENTION, content, part=index, expected=expected)

    def _main_question(self, card: PlannedCard) -> LabelQuestion:
        return LabelQuestion.of(
            self.writer.prompt,
            card.item.options or self.plan.study.labels.names,
            abstain=self.file.design.abstain,
            has_long_choices=bool(card.item.options),
        )
