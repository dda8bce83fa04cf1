"""What the rest of the project may ask of a protocol."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ...conditions import Condition
from ...data.examples import Example
from ...data.labels import Labels
from ...data.limits import MOST_ANNOTATORS
from ...data.responses import Effect, Phase
from ...errors import InputError
from ..edits import Edit
from ..sampling import balanced_sample, random_sample

if TYPE_CHECKING:
    from ..design import Design


class PlannedTrial(NamedTuple):
    item: int
    """A position among the study's items, which its learning items follow."""
    condition: str


@dataclass(frozen=True)
class PlannedSeat:
    question: str
    condition: str
    trials: list[PlannedTrial]
    """Those of each part in turn."""


@dataclass(frozen=True)
class Part:
    """A stretch of every seat's trials."""

    count: int
    lead: str = ""
    """The key of the phrase on a page that opens it."""
    phase: Phase = ""
    is_studied: bool = False
    """Its pages show learning items with their answers, and ask nothing."""
    is_explained: bool = True


@dataclass(frozen=True)
class Material:
    """What items are drawn from. The outputs, by row, are not known until the model has run."""

    rows: Sequence[Example]
    labels: Labels
    outputs: Mapping[int, int] | None = None
    edits: Mapping[int, Sequence[Edit]] | None = None


@dataclass(frozen=True)
class Drawn:
    items: list[Example]
    """In an order of which any stretch is as balanced as the whole."""
    learning: list[Example] = field(default_factory=list)
    edits: dict[int, Edit] = field(default_factory=dict)
    """By row, the copy that is judged in place of an item."""


@dataclass(frozen=True)
class Protocol(ABC):
    design: "Design"
    conditions: Sequence[str]
    seed: int = 0

    title: ClassVar[str]
    summary: ClassVar[str]
    effect: ClassVar[Effect] = "score"
    """What conditions are compared by."""
    own_keys: ClassVar[dict[str, Any]] = {}
    """The keys of `[design]` that no other protocol takes, and their defaults."""
    defaults: ClassVar[dict[str, Any]] = {}
    """Of the keys that all take, where it departs from the usual."""
    shows_edits: ClassVar[bool] = False
    is_within: ClassVar[bool] = False

    @abstractmethod
    def seats(self, each: int) -> list[PlannedSeat]:
        """`each` for every questionnaire, in the order in which they are to be filled.

        Any first few are as balanced as they can be, and asking for more only adds to the end.
        """

    @abstractmethod
    def procedure(self, asked: str, shown: str) -> Iterator[str]:
        """For a paper's methods, given what people are asked and what the conditions show."""

    @property
    def parts(self) -> list[Part]:
        return [Part(self.design.items)]

    @property
    def groups(self) -> dict[str, list[str]]:
        """By what a seat's `condition` may be, those that it shows."""
        return {name: [name] for name in self.conditions}

    @property
    def block(self) -> tuple[int, int]:
        """So many people share their items, and judge each so often in each condition."""
        return 1, 1

    @property
    def pool(self) -> int:
        """The items that are judged, by anyone."""
        return self.design.pool or self.design.items

    @property
    def rows_needed(self) -> int:
        return self.pool

    @property
    def pool_key(self) -> str:
        return "design.pool" if self.design.pool else "design.items"

    @property
    def annotators(self) -> int:
        """For each questionnaire."""
        if not self.design.judgements:
            return self.design.annotators
        people, each = self.block
        return people * self.pool * self.design.judgements // (self.design.items * each)

    @property
    def answers(self) -> int:
        """That each person gives."""
        return sum(part.count for part in self.parts if not part.is_studied)

    @property
    def seats_are_alike(self) -> bool:
        """Whether any of a questionnaire's seats can stand in for another."""
        return self.pool == self.design.items and not self.is_within

    @property
    def explains_items(self) -> bool:
        """Whether an explanation stands beside the very items that are judged."""
        return any(part.is_explained and not part.is_studied for part in self.parts)

    def judgements(self, annotators: int) -> tuple[int, int]:
        """The fewest and the most that an item gets in a question and condition."""
        (people, each), items = self.block, self.design.items
        fewest = annotators // people * items // self.pool
        return each * fewest, each * math.ceil(math.ceil(annotators / people) * items / self.pool)

    def hand(self, number: int) -> list[int]:
        """A block's items. They are dealt round the pool, so none is ever two ahead of another."""
        items = self.design.items
        return [(number * items + place) % self.pool for place in range(items)]

    def draw(self, material: Material) -> Drawn:
        return Drawn(self._sample(material))

    def check(self, conditions: Mapping[str, Condition]) -> None:
        """Refuse a design that cannot be laid out."""
        design, pool = self.design, self.pool
        if pool < design.items:
            raise InputError(
                f"design.pool: {pool} items are fewer than the {design.items} that each person "
                f"judges. Raise it, or set design.items to {pool} or fewer."
            )
        if design.judgements:
            self._check_judgements(design.judgements)
        elif pool > design.items and not self.judgements(design.annotators)[0]:
            needed = self.block[0] * math.ceil(pool / design.items)
            raise InputError(
                f"design.pool: {design.annotators} annotator(s) with {design.items} items each "
                f"cannot judge all {pool} in every condition. Set design.annotators to {needed} or "
                "more, or set design.judgements in its place."
            )
        for extra in design.extras:
            if extra.explained_only and extra.when == "item" and not self.explains_items:
                raise InputError(
                    f"design.extras: {extra.name!r} is asked beside an explanation, and no judged "
                    'item has one. Use "helpful_overall", or give it when = "end".'
                )

    def cautions(self, conditions: Mapping[str, Condition]) -> list[str]:
        """What can be laid out, but may not be meant."""
        if self.explains_items and not self.shows_edits:
            return []
        firsts: dict[tuple[str | None, str | None], str] = {}
        return [
            f"This protocol always shows the model's decision, so {first!r} and {name!r} look "
            "the same. Leave one of them out."
            for name, each in conditions.items()
            if (first := firsts.setdefault((each.method, each.file), name)) != name
        ]

    def _check_judgements(self, asked: int) -> None:
        design, pool, each = self.design, self.pool, self.block[1]
        if asked % (step := each * design.items // math.gcd(pool, design.items)):
            multiple = math.ceil(pool / design.items) * design.items
            raise InputError(
                f"design.judgements: no whole number of people with {design.items} items each "
                f"judges all {pool} exactly {asked} time(s) in every condition. Set it to a "
                f"multiple of {step}"
                + (f", or design.pool to {multiple}." if asked % each == 0 else ".")
            )
        said = f"{asked} of each of {pool} items take {self.annotators:,} people in each group"
        if self.annotators > MOST_ANNOTATORS:
            raise InputError(
                f"design.judgements: {said}, and {MOST_ANNOTATORS:,} is the most. Ask for fewer, "
                "or raise design.items."
            )
        if "annotators" in design.model_fields_set and design.annotators != self.annotators:
            raise InputError(
                f"design.judgements: {said}, but design.annotators is {design.annotators}. "
                "Leave one of the two out."
            )

    def _sample(self, material: Material) -> list[Example]:
        rows, count = material.rows, self.rows_needed
        if self.design.sampling == "balanced" and material.outputs is not None:
            return balanced_sample(
                rows,
                count,
                self.seed,
                material.outputs,
                material.labels,
                key=self.pool_key,
                besides=count - self.pool,
            )
        return random_sample(rows, count, self.seed)
