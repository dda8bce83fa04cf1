"""The main question: one of the labels, or one of the item's own options."""

from collections.abc import Sequence
from typing import Any, Self

from ..phrases import Phrases
from .base import FormData, Question

ANSWER = "answer"
"""The name of a page's main question."""
ABSTAINED = "abstained"
"""The stored answer of someone who abstains. Any other answer is a class's index."""


class LabelQuestion(Question):
    question: str
    choices: list[str]
    """The choices' texts, in the order shown."""
    classes: list[int]
    """The class behind each choice. A form sends only a position, which gives nothing away."""
    abstain: str | None = None
    is_markdown: bool = False
    """Whether the question is in the researcher's own words, as a comprehension check is."""
    has_long_choices: bool = False
    """Whether the choices are an item's own options, which stand one to a line."""

    is_extra = False
    summary_key = "unanswered"

    @classmethod
    def of(cls, question: str, choices: Sequence[str], **settings: Any) -> Self:
        """`choices` has a text for each class. An empty one is not offered."""
        offered = {index: text for index, text in enumerate(choices) if text}
        shown = {"choices": list(offered.values()), "classes": list(offered)}
        return cls.model_validate(
            {"name": ANSWER, "kind": "label", "question": question} | shown | settings
        )

    @property
    def offered(self) -> dict[int | str, str]:
        """The text of each possible answer, in the order shown."""
        texts: dict[int | str, str] = dict(zip(self.classes, self.choices, strict=True))
        return texts | ({ABSTAINED: self.abstain} if self.abstain else {})

    def reordered(self, order: Sequence[int]) -> Self:
        choices, classes = ([own[at] for at in order] for own in (self.choices, self.classes))
        return self.model_copy(update={"choices": choices, "classes": classes})

    def template_context(self, form: FormData, say: Phrases) -> dict[str, Any]:
        choices = [(str(position), text) for position, text in enumerate(self.offered.values())]
        return {"choices": choices, "value": form.one(self.name)}

    def parse(self, form: FormData) -> int | str | None:
        answers = list(self.offered)
        position = form.index(self.name, len(answers))
        return None if position is None else answers[position]
