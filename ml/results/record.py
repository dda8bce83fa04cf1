"""A study as plain data. Every export is made from this alone, here or on another installation.

It is stored in bundles, so a field may be added, with a default, but never changed or removed.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from ..data.responses import Response
from ..stats.analysis import Analysis, analyse
from ..stats.faithfulness import Faithfulness
from ..study.protocols.base import Protocol
from ..study.schema import StudyFile

Mark = Literal[
    "", "for-1", "for-2", "for-3", "against-1", "against-2", "against-3",
    "attended", "chosen", "unread", "added", "removed",
]  # fmt: skip
Marked = list[list[tuple[str, Mark]]]


class ShownExample(TypedDict):
    texts: Marked
    label: str | None


class Content(TypedDict):
    texts: Marked
    shaded: NotRequired[bool]
    spans: NotRequired[bool]
    cut: NotRequired[bool]
    examples: NotRequired[list[ShownExample]]
    explanation: NotRequired[str]
    decision: NotRequired[str]
    truth: NotRequired[str]
    edit: NotRequired[Marked]


@dataclass(frozen=True)
class Card:
    model_output: str
    content: Content


@dataclass(frozen=True)
class Original:
    texts: list[str]
    gold: str
    model_output: str


@dataclass(frozen=True)
class Item:
    row: int
    texts: list[str]
    gold: str | None
    """No one has labelled a language model's edit."""
    model_output: str
    is_practice: bool
    cards: dict[str, Card]
    """By condition."""
    is_learning: bool = False
    original: Original | None = None
    """If it is an edited copy."""

    @property
    def is_wrong(self) -> bool:
        return self.gold not in (None, self.model_output)


@dataclass(frozen=True)
class Questionnaire:
    """As it reads in one condition. A person who has several reads the same in each."""

    question: str
    condition: str
    heading: str
    task: list[str]
    reading: list[str]
    asks: str


@dataclass(frozen=True)
class Setup:
    """All but the people."""

    slug: str
    title: str
    document: dict[str, Any]
    """The study file, without the folders of its paths or what lets people claim pay."""
    consent: list[str]
    model_accuracy: float
    evaluated_rows: int
    own_models: dict[str, float]
    """By condition, the accuracy of a model that it explains in place of the study's."""
    items: list[Item]
    questionnaires: list[Questionnaire]
    seats_each: int
    faithfulness: list[Faithfulness]
    cautions: list[str]
    versions: dict[str, str]
    hashes: dict[str, str]

    @cached_property
    def file(self) -> StudyFile:
        return StudyFile.model_validate(self.document)

    @property
    def scored_items(self) -> list[Item]:
        return [item for item in self.items if not (item.is_practice or item.is_learning)]

    @property
    def has_gold(self) -> bool:
        return all(item.gold is not None for item in self.scored_items)

    @property
    def protocol(self) -> Protocol:
        return self.file.design.laid_out(self.conditions, self.file.seed)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(each.condition for each in self.questionnaires))

    def analyse(self, responses: list[Response]) -> Analysis:
        notes = {
            condition: "Scored against the outputs of its own model, which is right on "
            f"{accuracy:.1%} of the rows; the study's model is on {self.model_accuracy:.1%}."
            for condition, accuracy in self.own_models.items()
        }
        planned = [(each.question, each.condition) for each in self.questionnaires]
        return analyse(responses, planned, notes, self.protocol.effect)


class Person(NamedTuple):
    """The fields are the columns of annotators.csv."""

    annotator: str
    question: str
    condition: str
    status: str
    answers: int
    minutes: float | None
    median_seconds: float | None
    failed_checks: int | None
    flags: str
    excluded: bool
    exclusion: str


class Check(NamedTuple):
    """The fields are the columns of checks.csv."""

    annotator: str
    kind: str
    number: int
    answer: str
    expected: str
    correct: bool
    seconds: float | None


class Decision(NamedTuple):
    """The fields are the columns of exclusions.csv."""

    annotator: str
    excluded: bool
    reason: str
    by: str
    time: str


@dataclass(frozen=True)
class Record:
    setup: Setup
    responses: list[Response] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    is_running: bool = False
    """Whether more people may yet come."""

    @cached_property
    def analysis(self) -> Analysis:
        return self.setup.analyse(self.responses)
