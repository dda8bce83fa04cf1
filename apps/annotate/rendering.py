"""Blocks and questions as HTML. Each kind has a template of its own name."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from ml.pages.blocks.base import Block
from ml.pages.blocks.class_shading import CLASS_STYLES
from ml.pages.blocks.marked import MarkedText, spoken_mark
from ml.pages.page import SubmittedForm
from ml.pages.phrases import Phrases, filled
from ml.pages.questions.base import WORD_BLANK, FormData, Question
from ml.study.fieldwork import PageSettings

from .direction import word_direction
from .markdown import literal_markdown

_DIRECTION_MARKS = {"ltr": "\u200e", "rtl": "\u200f", "": ""}


@dataclass(frozen=True)
class Wording:
    """A study's phrases, and the languages of its pages and of its items."""

    say: Phrases
    language: str = "en"
    text_language: str = "en"

    @classmethod
    def of(cls, say: Phrases, pages: PageSettings) -> "Wording":
        return cls(say, pages.language, pages.text_language or pages.language)

    def blocks(
        self,
        blocks: Sequence[Block],
        *,
        is_inset: bool = False,
        is_titled: bool = False,
        is_judged: bool = False,
        previous_answer: str = "",
    ) -> SafeString:
        """Render blocks. `is_inset` keeps their headings out of the page's outline.

        With `is_judged`, the last copy of the item's text stays in view on a phone. With
        `is_titled`, a heading above the blocks has said already that they are an explanation.
        """
        context = self._context() | {"is_inset": is_inset, "previous_answer": previous_answer}
        context["is_titled"] = is_titled
        pinned = [block for block in blocks if block.shows_item and is_judged][-1:]
        return SafeString(
            "".join(
                render_to_string(
                    f"blocks/{block.kind}.html",
                    context | {"block": block, "is_pinned": any(block is p for p in pinned)},
                )
                for block in blocks
            )
        )

    def questions(self, questions: Sequence[Question], submission: SubmittedForm) -> SafeString:
        """Render questions, with what was sent filled in and what was wrong beside it."""
        return SafeString("".join(self._question(question, submission) for question in questions))

    def _question(self, question: Question, submission: SubmittedForm) -> str:
        fault = submission.faults.get(question.name)
        context = self._context() | question.template_context(submission.form, self.say)
        prompt, word = question.prompt(self.say), submission.form.word
        context |= {
            "question": question,
            "name": question.name,
            "id": f"question-{question.name}",
            "prompt": prompt.replace(WORD_BLANK, literal_markdown(word)) if word else prompt,
            "error": fault and filled(self.say[fault.phrase_key], **fault.blanks),
        }
        return render_to_string(f"questions/{question.kind}.html", context)

    def _context(self) -> dict[str, object]:
        languages = {"language": self.language, "text_language": self.text_language}
        return {"wording": self, "say": self.say, **languages}


def blank_submission(item_texts: Sequence[str] = (), word: str = "") -> SubmittedForm:
    return SubmittedForm(FormData({}, item_texts, word), {}, {})


def marked_text(pieces: MarkedText, say: Phrases, class_names: Sequence[str] = ()) -> SafeString:
    """Render a marked text. Each marked piece carries what a screen reader says of it."""

    def span(text: str, mark: str) -> str:
        style, _, index = mark.partition(":")
        colour = f' data-class="{int(index) % CLASS_STYLES}"' if index else ""
        if style.startswith("mattered-"):
            # Every shaded word has the class `for-N` or `against-N`, which scripts may look for.
            style, colour = style.replace("mattered", "for"), " data-unsigned"
        said = escape(spoken_mark(mark, say, class_names))
        # The side keeps format 1's signs beside their word in a text of mixed directions.
        return (
            f'<span class="{escape(style)}" data-said="{said}"'
            f' data-side="{_DIRECTION_MARKS[word_direction(text)]}"{colour}>{escape(text)}</span>'
        )

    return SafeString("".join(span(text, mark) if mark else escape(text) for text, mark in pieces))
