"""What annotators are told before they begin. It is stored when the study is built.

The wording follows from a card's blocks, and never from the method that made them. So Random reads
exactly as PE does, and LIME, IG and random words as each other.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..data.marking import differences
from ..pages.blocks.base import Block, Guide
from ..pages.blocks.edited_copy import EditedCopy
from ..pages.blocks.instructions import Heading, LabelList, MarkdownText, Paragraph, WorkedExample
from ..pages.blocks.item_texts import ItemTexts
from ..pages.blocks.marked import unmarked
from ..pages.blocks.output import ModelOutput
from ..pages.format1 import without_retired_phrases
from ..pages.phrases import NO_MODEL_PHRASES, Phrases, bracketed, complete_phrases, filled
from .cards import PlannedCard
from .plan import Plan
from .schema import StudyFile
from .workload import Workload


def study_phrases(file: StudyFile) -> dict[str, str]:
    given = without_retired_phrases(file.phrases)
    given = given if file.has_model else NO_MODEL_PHRASES | given
    return complete_phrases(given, avoid_ours=not file.pages.is_english)


def consent_wording(file: StudyFile, say: Phrases, workload: Workload) -> list[str]:
    """Return the consent page's parts, in Markdown. Any signals are always disclosed."""
    disclosure = [_signals_disclosure(file.checks.signals, say)] if file.checks.signals else []
    if file.pages.consent:
        return [file.pages.consent, *disclosure]
    task = filled(say["consent_task"], count=workload.texts, minutes=workload.minutes)
    return [task, say["consent_data"], *disclosure, say["consent_choice"]]


def _signals_disclosure(signals: Sequence[str], say: Phrases) -> str:
    def visible(key: str) -> str:
        # Markdown would show nothing for a link definition, an empty link or a blank entity.
        return re.sub(r"[\\\[&`~]", r"\\\g<0>", " ".join(say[key].split()))

    listed = "\n".join(f"- {visible(f'consent_signals_{signal}')}" for signal in signals)
    return "\n\n".join([visible("consent_signals"), listed, visible("consent_signals_use")])


@dataclass(frozen=True)
class InstructionWriter:
    """Writes the instructions of one questionnaire."""

    plan: Plan
    say: Phrases
    question: str
    """The name of the questionnaire's main question."""

    @property
    def heading(self) -> str:
        return self.say[f"{self._task_key}_heading"]

    @property
    def prompt(self) -> str:
        return self.say["_".join(filter(None, [self.question, self.edit_key, "question"]))]

    @property
    def edit_key(self) -> str:
        """The word for an item's second text in the keys of phrases, or nothing if it has none."""
        protocol = self.plan.protocol
        return protocol.edits.phrase_key if protocol.shows_edits else ""

    def task(self) -> list[Block]:
        """Return the researcher's instructions, our own and the choices."""
        file, say = self.plan.study.file, self.say
        texts = [file.pages.instructions, say[f"{self._task_key}_task"]]
        blocks: list[Block] = [MarkdownText(text=text) for text in texts if text]
        if file.design.asks_for_labels and not file.items.options:
            graded = [choice.text for choice in file.design.choices or ()]
            blocks.append(LabelList(names=graded or list(self.plan.study.labels.names)))
        if file.design.abstain:
            blocks.append(Paragraph(text=filled(say["may_abstain"], label=file.design.abstain)))
        return blocks

    def reading(self, conditions: Sequence[Sequence[PlannedCard]]) -> list[Block]:
        """Return what people will see, given the judged cards of each of their conditions."""
        say, source, protocol = self.say, self.plan.study.file.items, self.plan.protocol
        blocks: list[Block] = [Heading(text=say["reading"])]
        # Guides are sorted by their text, so that their order reveals nothing of the conditions.
        guides = {repr(guide): guide for guide in map(self.guide, conditions)}
        ordered = [guides[key] for key in sorted(guides, key=lambda key: (len(key), key))]
        if protocol.overview:
            blocks.append(Paragraph(text=say[protocol.overview]))
        if len(protocol.parts) > 1:
            # Each part introduces its own explanations, so all before it is alike for everyone.
            blocks += [Paragraph(text=sentence) for sentence in self._about_edits]
        elif len(ordered) == 1:
            blocks += ordered[0]
        else:
            blocks += [Paragraph(text=say["reading_mixed"])] * (not protocol.own_question)
            title = say["kind_of_explanation" if protocol.own_question else "kind_count"]
            for number, guide in enumerate(ordered, 1):
                heading = filled(title, number=number, count=len(ordered))
                blocks += [Heading(text=heading, style="subsection"), *guide]
        if self.plan.study.file.points_at_a_word:
            blocks.append(Paragraph(text=say["reading_pointed"]))
        if len(source.text or ()) == 2:
            blocks.insert(1, Paragraph(text=say["reading_pairs"]))
        return blocks

    def guide(self, cards: Sequence[PlannedCard], *, is_learning: bool = False) -> list[Block]:
        """Return how to read one condition's cards, with a worked example of each explanation."""
        say, protocol = self.say, self.plan.protocol
        always_shows_output = is_learning or protocol.shows_edits
        output_is_shown = any(block.states_output for block in cards[0].blocks)
        guides = [
            type(column[0]).guide(column, say, output_is_shown=output_is_shown)
            for column in zip(*(card.blocks for card in cards), strict=True)
            if not (always_shows_output and column[0].states_output)
        ]
        sentences = self._about_edits
        sentences += [sentence for guide in guides for sentence in guide.sentences]
        if not sentences and not is_learning:
            sentences = [say["reading_plain"]]
        samples = list({guide.caption_key: guide for guide in guides if guide.sample}.values())
        if not self.plan.study.file.has_model or self.edit_key == "related":
            # The samples show one text and a decision on it. Only marked words need one regardless.
            samples = [guide for guide in samples if guide.sample[0].shows_item]
        if self._has_edited_sample and not samples:
            samples = [Guide(caption_key="sample_plain")]
        instructions = self.plan.conditions[cards[0].condition].settings.instructions
        return [
            *([MarkdownText(text=instructions)] if instructions and not protocol.is_within else []),
            *(Paragraph(text=sentence) for sentence in dict.fromkeys(sentences)),
            *(self._worked_example(guide, output_is_shown) for guide in samples),
        ]

    def before_starting(self, texts: int, *, has_checks: bool, has_practice: bool) -> list[Block]:
        say, tries = self.say, self.plan.study.file.checks.tries
        sentences = [
            filled(say[self.plan.protocol.count_phrase], count=texts),
            *[filled(say["before_check"], tries=tries)] * has_checks,
            *[say["before_practice"]] * has_practice,
            *self._stakes(),
            say["before_break"],
        ]
        return [Heading(text=say["before"]), *(Paragraph(text=text) for text in sentences)]

    def _stakes(self) -> Iterator[str]:
        say, file = self.say, self.plan.study.file
        design = file.design
        if design.feedback:
            yield say["before_feedback"]
        if design.time_limit:
            yield filled(say["before_time"], seconds=f"{design.time_limit:g}")
        if design.bonus_per_correct:
            amount = file.recruiting.money(design.bonus_per_correct)
            protocol, sentences = self.plan.protocol, [filled(say["before_bonus"], amount=amount)]
            sentences += [say["before_bonus_final"]] * (protocol.answers > protocol.trials)
            yield " ".join(sentences + [say["before_bonus_late"]] * bool(design.time_limit))

    @property
    def _about_edits(self) -> list[str]:
        return [self.say[f"reading_{self.edit_key}"]] if self.edit_key else []

    @property
    def _has_edited_sample(self) -> bool:
        return self.edit_key == "edit" and bool(self.say["sample_edit"])

    @property
    def _task_key(self) -> str:
        return self.question + "_options" * bool(self.plan.study.file.items.options)

    def _worked_example(self, guide: Guide, output_is_shown: bool) -> WorkedExample:
        """Return a worked example. It teaches predicting the model only if that is the task."""
        say, blocks = self.say, list(guide.sample)
        is_guess = self.question == "simulatability" and not output_is_shown
        caption = [say[guide.caption_key + "_shown" * (not is_guess)]]
        text = unmarked(bracketed(say["sample_text"], "", ""))
        if not any(block.shows_item for block in blocks):
            blocks.insert(0, ItemTexts(texts=[[(text, "")]]))
        if self._has_edited_sample:
            caption.append(say["sample_edit"])
            blocks = [
                Heading(text=say["original"], style="label"),
                *blocks,
                ModelOutput(choice=say["sample_wet"]),
                EditedCopy(texts=differences([text], [say["sample_edited_text"]])),
            ]
        if self.question == "accuracy":
            caption.append(say["sample_accuracy"])
        return WorkedExample(caption=" ".join(caption).strip(), blocks=blocks)
