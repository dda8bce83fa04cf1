"""A questionnaire's stored pages as text, so that a model reads what people read.

Each item is a prompt of its own, with all that a person would have been told by then. Marks are
spelt out as for a screen reader. Only the main question is asked.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apps.annotate.seat_pages import QuestionnairePages, SeatPages
from apps.studies.models import Study
from ml.pages.blocks.base import Block
from ml.pages.page import PageKind
from ml.pages.phrases import Phrases
from ml.pages.questions.label import LabelQuestion

_REPLY = "Reply with one of these and nothing else"
_MARKS = "Here, a marked word stands in square brackets, followed by what its mark means."


class Prompt(NamedTuple):
    question: str
    card_id: int
    phase: str
    prompt: str
    choices: list[tuple[str, int | str]]
    """The valid replies, each with the answer that it stands for."""


def prompts_of(study: Study) -> Iterator[Prompt]:
    """Yield every item once, in each question, condition and phase."""
    for questionnaire in study.questionnaires.all():
        shared, prompts = QuestionnairePages(study, questionnaire), dict[tuple[int, str], Prompt]()
        seen: set[int] = set()
        for seat in questionnaire.seats.iterator():
            if not seen.issuperset(page_ids := [entry[0] for entry in seat.pages]):
                seen.update(page_ids)
                for prompt in _seat_prompts(shared.of_seat(seat)):
                    prompts.setdefault((prompt.card_id, prompt.phase), prompt)
        yield from sorted(prompts.values(), key=lambda each: (each.phase == "after", each.card_id))


def _seat_prompts(seat: SeatPages) -> Iterator[Prompt]:
    say, questionnaire = seat.study.phrases, seat.shared.questionnaire
    instructions = questionnaire.instructions
    told = [instructions.page.heading, *_texts(instructions.reminders[0], say)]
    lesson, examples = list[str](), dict[int, str]()
    opening, halfway = list[str](), list[str]()
    for placed in seat.pages:
        page, content = placed.page, placed.content
        texts = _texts(content.blocks, say)
        if page.kind == PageKind.FEEDBACK and page.part is None:
            # On the page, the verdict stands above its item. In a prompt it must follow it.
            told.append("\n".join([*texts[1:], texts[0]]))
        elif page.kind == PageKind.PART:
            opening = [content.heading, *texts]
        elif page.kind == PageKind.MIDDLE:
            halfway = texts
        elif page.kind == PageKind.EXAMPLE and page.card_id:
            # Examples that are studied again replace their first showing, to keep the prompt short.
            lesson = opening if placed.entry.number == 1 else lesson
            examples[page.card_id] = "\n".join(texts)
        elif page.kind == PageKind.ITEM and page.card_id and content.main_question:
            request, choices = _request(content.main_question)
            studied = [*lesson, *(examples[pk] for pk in sorted(examples)), *opening]
            parts = [*told, *halfway, *studied, "\n".join(texts), request]
            parts[len(told) : len(told)] = [_MARKS] * any("](" in part for part in parts)
            prompt = "\n\n".join(parts)
            yield Prompt(questionnaire.question, page.card_id, page.phase, prompt, choices)


def _texts(blocks: Sequence[Block], say: Phrases) -> list[str]:
    return [text for block in blocks if (text := block.plain_text(say))]


def _request(question: LabelQuestion) -> tuple[str, list[tuple[str, int | str]]]:
    """Return the question's text and the valid replies. An item's own options are numbered."""
    named = [(text, answer) for answer, text in question.offered]
    if not question.has_long_choices:
        return f"{question.question} {_REPLY}: {', '.join(text for text, _ in named)}.", named
    numbered = [(str(number), answer) for number, (_, answer) in enumerate(named, 1)]
    # An option that is itself a number would make a bare number ambiguous.
    prefix = "Option " * any(any(map(str.isdigit, text)) for text, _ in named)
    numbered = [(prefix + number, answer) for number, answer in numbered]
    lines = [f"{number}. {text}" for (number, _), (text, _) in zip(numbered, named, strict=True)]
    request = f"{_REPLY}: {', '.join(number for number, _ in numbered)}."
    return "\n".join([question.question, *lines, request]), numbered + named
