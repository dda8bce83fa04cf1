"""The main question: one of the labels, or one of the item's own options."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, Self

from ..phrases import Phrases
from .base import FormData, Question

ANSWER = "answer"
"""The name of a page's main question."""
ABSTAINED = "abstained"
"""The stored answer of someone who abstains. Any other answer is a class's index."""
GRADE = "choice"
"""The name under which a graded choice's own words are stored, beside its class."""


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
    is_graded: bool = False
    """Whether the choices are points of a scale, of which several may count as one class."""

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
    def offered(self) -> list[tuple[int | str, str]]:
        """Each choice's answer and text, in the order shown."""
        abstaining = [(ABSTAINED, self.abstain)] if self.abstain else []
        return [*zip(self.classes, self.choices, strict=True), *abstaining]

    def chosen_text(self, answers: Mapping[str, Any]) -> str:
        """Return the words of the choice that a page's stored answers hold."""
        if self.is_graded and GRADE in answers:
            return str(answers[GRADE])
        return next((text for answer, text in self.offered if answer == answers.get(ANSWER)), "")

    def reordered(self, order: Sequence[int]) -> Self:
        choices, classes = ([own[at] for at in order] for own in (self.choices, self.classes))
        return self.model_copy(update={"choices": choices, "classes": classes})

    def template_context(self, form: FormData, say: Phrases) -> dict[str, Any]:
        choices = [(str(position), text) for position, (_, text) in enumerate(self.offered)]
        return {"choices": choices, "value": form.one(self.name)}

    def stored(self, form: FormData) -> dict[str, Any]:
        if (position := form.index(self.name, len(self.offered))) is None:
            return {}
        answer, text = self.offered[position]
        return {ANSWER: answer, GRADE: text} if self.is_graded else {ANSWER: answer}

    def scripted_choice(self, answer: int | str, rng: random.Random) -> dict[str, Any]:
        """Return what is stored when a script gives this class, in any of its grades."""
        positions = [at for at, (offered, _) in enumerate(self.offered) if offered == answer]
        return self.stored(FormData({self.name: [str(rng.choice(positions))]}))

    def parse(self, form: FormData) -> int | str | None:
        return self.stored(form).get(ANSWER)
