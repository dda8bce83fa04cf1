"""The interface of a question, which is one thing that a page asks."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, field_validator

from ...data.words import split_words
from ...errors import suggestion
from ...settings import Settings, setting
from ...validators import NOT_BLANK, one_of
from ..phrases import Phrases

MOMENT_PHRASES = {
    "start": "at the start",
    "learning": "while learning",
    "item": "with items",
    "middle": "halfway",
    "end": "at the end",
}
MOMENTS = tuple(MOMENT_PHRASES)
"""When a question can be asked."""
PERSON_MOMENTS = ("start", "middle", "end")
"""The moments whose answers belong to the person, and not to an item."""
SECONDS_PER_WORD = 0.3
WORD_BLANK = "{word}"
"""In a question's words, this stands for one word of the item."""

ShortText = Annotated[str, Field(min_length=1, max_length=1000)]
ChoiceText = Annotated[ShortText, NOT_BLANK]


@dataclass(frozen=True)
class FormData:
    """What a page's form sent, and the texts of the item that it is about."""

    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    texts: Sequence[str] = ()
    word: str = ""
    """The word of the item that a question points at."""

    def all(self, name: str) -> Sequence[str]:
        return self.values.get(name, ())

    def one(self, name: str) -> str:
        return next(reversed(self.all(name)), "")

    def index(self, name: str, count: int, first: int = 0) -> int | None:
        """Return the input's value if it is one of `count` whole numbers from `first`."""
        return {str(number): number for number in range(first, first + count)}.get(self.one(name))

    def indices(self, name: str, count: int) -> list[int]:
        """Return the positions of the ticked boxes, among `count` boxes."""
        ticked = set(self.all(name))
        return [index for index in range(count) if str(index) in ticked]


@dataclass(frozen=True)
class ScriptedInput:
    """What a rehearsal's script draws one answer from."""

    rng: random.Random
    level: float = 0.5
    """The expected place of a rating on its scale, from 0 to 1."""
    texts: Sequence[str] = ()
    """The texts of the item that the question is about."""

    def step(self, steps: int) -> int:
        """Return a whole number from 0 to `steps`, rounded at random so that its mean is exact."""
        return min(steps, int(self.level * steps + self.rng.random()))


class InvalidAnswer(Exception):
    """An answer that cannot be stored. The phrase tells the annotator what to change."""

    def __init__(self, phrase_key: str, **blanks: object) -> None:
        super().__init__(phrase_key)
        self.phrase_key, self.blanks = phrase_key, blanks


class Statistic(NamedTuple):
    """One figure in the summary of a question's answers."""

    name: str
    value: float | None
    option: str = ""
    """The choice or statement that the figure is about."""


class Question(Settings):
    """Something that a page asks. Its fields are its keys in `[[design.extras]]`.

    Its template is `questions/KIND.html`. An answer is any value that JSON can hold. A subclass
    keeps the defaults of these fields, since fingerprints leave defaults out, and sets its own in
    `defaults`.
    """

    name: str = setting(..., "Short name", "It heads the question’s column in the exports.")
    question: ShortText | None = setting(None, "Question")
    kind: str = setting(
        "scale",
        "Kind of answer",
        choices={
            "scale": "Rating scale",
            "text": "Free text",
            "choice": "One choice",
            "multiple": "Several choices",
            "number": "Number",
            "slider": "Slider",
            "battery": "Several statements on one scale",
            "words": "Marking words in the item",
        },
    )
    when: Annotated[str, one_of(MOMENTS)] = setting(
        "item",
        "When it is asked",
        choices={
            "start": "At the start",
            "learning": "While learning",
            "item": "With each item",
            "middle": "Halfway",
            "end": "At the end",
        },
    )
    required: bool = setting(True, "An answer is required")
    explained_only: bool = setting(False, "Ask only in conditions with an explanation")

    defaults: ClassVar[dict[str, Any]] = {}
    is_extra: ClassVar[bool] = True
    """Whether a study file can ask for this kind in `[[design.extras]]`."""
    is_rating: ClassVar[bool] = False
    """Whether `rating` gives a number, which then gets a mean and an interval."""
    is_private: ClassVar[bool] = False
    """Whether an answer could identify someone, and so stays out of shared files."""
    needs_item: ClassVar[bool] = False
    is_rationale: ClassVar[bool] = False
    """Whether an answer is a 1 or a 0 for each word, from which a rationale is exported."""
    missing_key: ClassVar[str] = "choose"
    """The phrase shown beside the question when a required answer is missing."""
    summary_key: ClassVar[str] = "unfinished"
    """The phrase shown at the top of the page when this question's answer is the first fault."""

    @property
    def is_about_person(self) -> bool:
        return self.when in PERSON_MOMENTS

    @property
    def has_word_blank(self) -> bool:
        return WORD_BLANK in (self.question or "")

    @property
    def span(self) -> float | None:
        """The width of a rating's scale, or None if it is unbounded or the answer is no rating."""
        return None

    def prompt(self, say: Phrases) -> str:
        """Return the question's words, in Markdown."""
        return self.question or say[f"extra_{self.name}"]

    def describe(self) -> str:
        """Return the form of the answer, as a phrase for the methods paragraph."""
        raise NotImplementedError

    def seconds(self) -> float:
        """Return an estimate of the time that one answer takes."""
        return 4

    def template_context(self, form: FormData, say: Phrases) -> dict[str, Any]:
        """Return what the template needs besides the question, with what was sent filled in."""
        return {"value": form.one(self.name)}

    def reordered(self, order: Sequence[int]) -> Self:
        """Return the question with its choices shuffled, if it is of a kind that shuffles."""
        return self

    def parse(self, form: FormData) -> Any:
        """Return the answer, or None if there is none. A wrong one raises `InvalidAnswer`."""
        raise NotImplementedError

    def stored(self, form: FormData) -> dict[str, Any]:
        """Return what to store of the answer, by name. It is empty if there is no answer."""
        answer = self.parse(form)
        return {} if answer is None else {self.name: answer}

    def is_answer(self, value: Any) -> bool:
        """Return whether `parse` could have given this value, which comes from a bundle."""
        raise NotImplementedError

    def scripted_answer(self, script: ScriptedInput) -> Any:
        """Return an answer that `parse` could give, for a rehearsal. None leaves it unanswered."""
        return None

    def columns(self) -> list[str]:
        """Return the names of its columns in the exports."""
        return [self.name]

    def cells(self, answer: Any) -> list[Any]:
        """Return an answer's value in each of `columns`."""
        return [answer]

    def rating(self, answer: Any) -> float:
        return float(answer)

    def summarise(self, answers: Sequence[Any]) -> list[Statistic]:
        """Return the figures that describe a group's answers, of which there is at least one."""
        return mean_and_deviation(list(map(self.rating, answers))) if self.is_rating else []

    def agreement(self, by_item: Sequence[Sequence[Any]]) -> list[Statistic]:
        """Return how far people agree, given the answers to each item."""
        return []

    @field_validator("name")
    @classmethod
    def _can_head_a_column(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
            raise ValueError(
                f"use up to 40 letters, digits and '_', beginning with a letter (it is "
                f"{name[:50]!r})."
            )
        return name


def mean_and_deviation(values: Sequence[float]) -> list[Statistic]:
    deviation = stdev(values) if len(values) > 1 else None
    return [Statistic("mean", fmean(values)), Statistic("standard deviation", deviation)]


def reading_seconds(texts: Sequence[str]) -> float:
    return SECONDS_PER_WORD * len(split_words(texts))


def parse_question(value: Any) -> Question:
    """Validate a table as the kind of question that it names."""
    from . import QUESTION_KINDS

    if isinstance(value, Question):
        return value
    if not isinstance(value, dict):
        raise ValueError("should be a name, or a table with a name and a question.")
    if (kind := str(value.get("kind", "scale"))) not in QUESTION_KINDS:
        kinds = [name for name, each in QUESTION_KINDS.items() if each.is_extra]
        raise ValueError(f"the kind {kind[:40]!r} is unknown. {suggestion(kind, kinds)}")
    question = QUESTION_KINDS[kind]
    for key in value.keys() - question.model_fields.keys():
        hint = suggestion(key, question.model_fields)
        raise ValueError(f"unknown key {key!r} for a question of the kind {kind!r}. {hint}")
    return question.model_validate(question.defaults | value)


AnyQuestion = Annotated[SerializeAsAny[Question], BeforeValidator(parse_question)]
"""The type of a field that holds a question of any registered kind."""
