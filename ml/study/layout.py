"""Laying out every page that a questionnaire's seats can show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..conditions import PREFERENCE, RATINGS
from ..data.responses import Phase
from ..pages.blocks.base import Block
from ..pages.blocks.feedback import Feedback
from ..pages.blocks.first_answer import FirstAnswer
from ..pages.blocks.instructions import Heading, MarkdownText, Notice, Paragraph
from ..pages.blocks.side_by_side import SideBySide
from ..pages.page import Instructions, PageContent, PageKind
from ..pages.phrases import Phrases, filled
from ..pages.questions.base import Question
from ..pages.questions.label import LabelQuestion
from .cards import PlannedCard
from .plan import Plan
from .pointing import pointed_word
from .protocols.base import DrawnItems, Part, Step
from .wording import InstructionWriter
from .workload import counted_texts

_ATTENTION_OPTIONS = 3
"""The number of choices in an attention check, where the main question offers no labels."""


@dataclass(frozen=True)
class PlannedPage:
    kind: PageKind
    content: PageContent
    card: PlannedCard | None = None
    part: int | None = None
    """The index of the protocol's part that the page is in."""
    expected: int | None = None
    """The right answer to a check, a practice item, or an item's page that can earn a bonus."""
    number: int = 0
    count: int = 0
    """The total in "page `number` of `count`", if that is the same in every seat."""
    phase: Phase = ""
    beside: PlannedCard | None = None
    """A second card of the same item, which is shown beside the first."""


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
    for question in plan.study.file.design.asked:
        for group in plan.protocol.groups:
            yield lay_out_questionnaire(plan, drawn, cards, say, question, group)


def lay_out_questionnaire(
    plan: Plan,
    drawn: DrawnItems,
    cards: Mapping[str, Sequence[PlannedCard]],
    say: Phrases,
    question: str,
    group: str,
) -> PlannedQuestionnaire:
    own = {name: cards[name] for name in plan.protocol.groups[group]}
    layout = _PageLayout(plan, drawn, say, question, group, own)
    return PlannedQuestionnaire(question, group, layout.instructions(), layout.pages())


@dataclass
class _PageLayout:
    """Lays out one questionnaire."""

    plan: Plan
    drawn: DrawnItems
    say: Phrases
    question: str
    group: str
    cards: Mapping[str, Sequence[PlannedCard]]
    """The cards of each condition that the questionnaire shows."""
    writer: InstructionWriter = field(init=False)

    def __post_init__(self) -> None:
        self.writer = InstructionWriter(self.plan, self.say, self.question)
        self.file, self.parts = self.plan.study.file, self.plan.protocol.parts
        judged, learning = len(self.drawn.items), len(self.drawn.learning)
        self.judged = {name: cards[:judged] for name, cards in self.cards.items()}
        self.learning = {name: cards[judged:][:learning] for name, cards in self.cards.items()}
        self.practice = [cards[judged + learning :] for cards in self.cards.values()]
        self.checks = [c for c in self.file.checks.comprehension if c.only in (None, self.question)]

    def instructions(self) -> Instructions:
        """Return the instructions and their reminders.

        Reminder 0 is for the pages before any part, and each part has the next one.
        """
        told = [*self.writer.task(), *self.writer.reading(list(self.judged.values()))]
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
            *self._survey(PageKind.MIDDLE, "middle", "middle_heading", *self._halfway_texts()),
            *self._survey(PageKind.CLOSING, "end", "closing_heading"),
        ]

    def _extras(self, moment: str, is_explained: bool) -> list[Question]:
        extras = self.file.design.extras_at(moment)
        return [extra for extra in extras if is_explained or not extra.explained_only]

    def _halfway_texts(self) -> list[str]:
        own = (self.plan.conditions[name].settings.middle for name in self.cards)
        return [text for text in (self.file.pages.middle, *own) if text]

    def _survey(
        self, kind: PageKind, moment: str, heading_key: str, *texts: str
    ) -> Iterator[PlannedPage]:
        is_explained = any(card.is_explained for cards in self.cards.values() for card in cards)
        if (questions := self._extras(moment, is_explained)) or texts:
            blocks: list[Block] = [MarkdownText(text=text) for text in texts]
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
        heading, steps = say["practice_count"], self.plan.protocol.judged_parts[0].steps
        for turn in range(count):
            card = self.practice[turn % len(self.practice)][turn]
            place = (card, None, self._right_answer(card), turn + 1, count)
            for number, step in enumerate(steps):
                blocks, questions = self._asking([card], step, is_repeat=number > 0)
                asking = PageContent(
                    heading=heading, blocks=blocks, questions=questions, reminder=0
                )
                yield PlannedPage(PageKind.PRACTICE, asking, *place)
            ending = say["practice_ends" if self.file.design.feedback else "practice_over"]
            blocks = self._feedback(card, steps[-1]) + [Paragraph(text=ending)] * (
                turn + 1 == count
            )
            yield PlannedPage(
                PageKind.FEEDBACK, PageContent(heading=heading, blocks=blocks), *place
            )

    def _right_answer(self, card: PlannedCard) -> int | None:
        judged = self.drawn.edits.get(card.item.row) or card.item
        return judged.label if self.question == "accuracy" else card.model_output

    def _feedback(self, card: PlannedCard, step: Step) -> list[Block]:
        """Return whether the last answer was right, above the item as it was shown."""
        right, question = self._right_answer(card), self._main_question(card)
        assert right is not None
        assert question
        lead = "truth" if self.question == "accuracy" else "decision"
        feedback = Feedback(
            lead=self.say["_".join(filter(None, [self.writer.edit_key, lead]))],
            expected=(card.item.options or self.plan.study.labels.names)[right],
            abstain=question.abstain,
            note=self.file.practice.feedback.get(str(card.item.row), ""),
            graded=[
                text for each, text in question.offered if each == right and question.is_graded
            ],
        )
        return [feedback, *self._shown([card], step)]

    def _part_heading(self, index: int) -> str:
        return filled(self.say["part_count"], number=index + 1, count=len(self.parts))

    def _part_opening(self, part: Part) -> list[Block]:
        cards = next(iter((self.learning if part.is_studied else self.judged).values()))
        guide = self.writer.guide(cards, is_learning=part.is_studied) if part.is_explained else []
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
        by_condition = self.learning if part.is_studied else self.judged
        for conditions in self.plan.protocol.displays(self.group):
            for cards in zip(*(by_condition[name] for name in conditions), strict=True):
                yield from self._trial(cards, index)
        if self.file.checks.attention and not part.is_studied:
            yield from self._attention(index)

    def _trial(self, cards: Sequence[PlannedCard], index: int) -> Iterator[PlannedPage]:
        """Yield one trial's pages in order. `cards` has the item in one condition, or in two."""
        part, design, card = self.parts[index], self.file.design, cards[0]
        beside = cards[1] if cards[1:] else None
        kind = PageKind.EXAMPLE if part.is_studied else PageKind.ITEM
        for number, step in enumerate(part.steps, 1):
            is_paid = (
                design.bonus_per_correct and kind == PageKind.ITEM and number == len(part.steps)
            )
            content = self._card_page(cards, index, step, is_repeat=number > 1)
            expected = self._right_answer(card) if is_paid else None
            yield PlannedPage(kind, content, card, index, expected, phase=step.phase, beside=beside)
        if design.feedback and not part.is_studied:
            blocks = self._feedback(card, part.steps[-1])
            content = PageContent(heading=self.say["count"], blocks=blocks)
            yield PlannedPage(PageKind.FEEDBACK, content, card, index)

    def _card_page(
        self, cards: Sequence[PlannedCard], index: int, step: Step, *, is_repeat: bool
    ) -> PageContent:
        is_studied, item = self.parts[index].is_studied, cards[0].item
        is_explained = step.is_explained and any(card.is_explained for card in cards)
        extras = self._extras("learning" if is_studied else "item", is_explained)
        blocks, questions = self._asking(cards, step, is_repeat=is_repeat)
        texts = (self.drawn.edits.get(item.row) or item).texts
        return PageContent(
            heading=self.say["example_count" if is_studied else "count"],
            blocks=blocks,
            questions=extras if is_studied else [*questions, *extras],
            item_texts=list(texts) if any(extra.needs_item for extra in extras) else [],
            reminder=index + 1,
            can_revisit=is_studied,
            time_limit=None if is_studied else self.file.design.time_limit,
            word=pointed_word(item, self.file.seed).text if self.file.points_at_a_word else "",
        )

    def _shown(self, cards: Sequence[PlannedCard], step: Step) -> list[Block]:
        if not step.is_explained:
            return cards[0].unexplained
        if len(cards) == 1:
            return cards[0].blocks
        return SideBySide.with_shared_blocks(cards[0].blocks, cards[1].blocks, self.say)

    def _asking(
        self, cards: Sequence[PlannedCard], step: Step, *, is_repeat: bool
    ) -> tuple[list[Block], list[Question]]:
        """Return a page's blocks, and its main question if it has one.

        With `is_repeat`, the page before asked the same question of the same item.
        """
        blocks, question = self._shown(cards, step), self._main_question(cards[0])
        if question is None:
            return blocks, []
        if is_repeat:
            final = question.model_copy(update={"question": self.say["final_question"]})
            return [*blocks, FirstAnswer()], [final]
        return blocks, [question]

    def _attention(self, index: int) -> Iterator[PlannedPage]:
        say, names = self.say, self.plan.study.labels.names
        if self.file.items.options or not self.file.design.asks_for_labels:
            numbers = range(1, (len(self.file.items.options or ()) or _ATTENTION_OPTIONS) + 1)
            names = tuple(filled(say["attention_option"], number=number) for number in numbers)
        for expected, name in enumerate(names):
            content = PageContent(
                heading=say["count"],
                questions=[LabelQuestion.of(filled(say["attention"], label=name), names)],
                reminder=index + 1,
            )
            yield PlannedPage(PageKind.ATTENTION, content, part=index, expected=expected)

    def _main_question(self, card: PlannedCard) -> LabelQuestion | None:
        design, labels, options = self.file.design, self.plan.study.labels, card.item.options
        if self.question == RATINGS:
            return None
        ask = partial(LabelQuestion.of, self.writer.prompt, abstain=design.abstain)
        if self.question == PREFERENCE:
            return ask([self.say["side_left"], self.say["side_right"]])
        if design.choices:
            classes = [labels.find(choice.label) for choice in design.choices]
            return ask([choice.text for choice in design.choices], classes=classes, is_graded=True)
        return ask(options or labels.names, has_long_choices=bool(options))
