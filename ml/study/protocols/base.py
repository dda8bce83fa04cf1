"""The interface of a protocol, which decides the order of a seat's pages."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ...data.labels import Labels
from ...data.limits import MAX_ANNOTATORS
from ...data.responses import Effect, Phase
from ...errors import InputError
from ..conditions import Condition
from ..edit_settings import EditSettings
from ..edits import Edit
from ..items import StudyItem
from ..sampling import balanced_sample, random_sample

if TYPE_CHECKING:
    from ..design import Design


class PlannedTrial(NamedTuple):
    item: int
    """The item's index in the list of the judged items followed by the learning items."""
    condition: str
    beside: str | None = None
    """A second condition, which is shown beside the first."""


@dataclass(frozen=True)
class PlannedSeat:
    question: str
    condition: str
    trials: list[PlannedTrial]
    """The trials of each part in turn."""


class Step(NamedTuple):
    """One of the pages of a trial."""

    phase: Phase = ""
    is_explained: bool = True


@dataclass(frozen=True)
class Part:
    """A consecutive section of every seat's trials, such as a learning phase."""

    count: int
    lead: str = ""
    """The key of the phrase on the page that opens the part."""
    steps: Sequence[Step] = (Step(),)
    """The pages of each trial, which follow each other directly. The last has the final answer."""
    is_studied: bool = False
    """Whether the part's pages show learning items with their answers, and ask nothing."""

    @property
    def is_explained(self) -> bool:
        return any(step.is_explained for step in self.steps)


@dataclass(frozen=True)
class Candidates:
    """The rows that items are drawn from. The outputs are not known until the model has run."""

    rows: Sequence[StudyItem]
    labels: Labels
    outputs: Mapping[int, int] | None = None
    edits: Mapping[int, Sequence[Edit]] | None = None
    learning: Sequence[StudyItem] = ()
    """The rows whose role is to be learned from. They are not among `rows`."""


@dataclass(frozen=True)
class DrawnItems:
    items: list[StudyItem]
    """The judged items, ordered so that any consecutive run is as balanced as the whole."""
    learning: list[StudyItem] = field(default_factory=list)
    edits: dict[int, Edit] = field(default_factory=dict)
    """The edited copy that is judged in place of an item, by the item's row."""
    practice: list[StudyItem] = field(default_factory=list)

    @property
    def shown(self) -> list[StudyItem]:
        return self.items + self.learning + self.practice


@dataclass(frozen=True)
class Protocol(ABC):
    design: "Design"
    conditions: Sequence[str]
    seed: int = 0
    edits: EditSettings = field(default_factory=EditSettings)

    title: ClassVar[str]
    summary: ClassVar[str]
    own_question: ClassVar[str | None] = None
    """The main question, if the protocol asks its own in place of `design.questions`."""
    own_keys: ClassVar[dict[str, Any]] = {}
    """The keys of `[design]` that no other protocol takes, and their defaults."""
    defaults: ClassVar[dict[str, Any]] = {}
    """The protocol's own defaults for keys of `[design]` that all protocols take."""
    twin: ClassVar[dict[str, Any]] = {}
    """The keys of `[design]` that turn it from between subjects to within, or back, if any do."""
    shows_edits: ClassVar[bool] = False
    is_within: ClassVar[bool] = False
    unit: ClassVar[str] = "in each questionnaire and condition"
    """What the judgements of an item are counted in, as a phrase for the methods paragraph."""

    @classmethod
    def variant(cls, keys: Mapping[str, Any]) -> type["Protocol"]:
        """Return the class that lays out a design with these keys of `[design]`."""
        return cls

    @abstractmethod
    def seats(self, each: int) -> list[PlannedSeat]:
        """Return `each` seats for every questionnaire, in the order in which to fill them.

        The seats come in blocks with one for each questionnaire. Every prefix of the list is as
        balanced as it can be, and asking for more only adds to the end.
        """

    @abstractmethod
    def procedure(self, asked: str, shown: str) -> Iterator[str]:
        """Yield sentences for the methods paragraph, given what is asked and what is shown."""

    def viewing(self, shown: str) -> str:
        """Return the methods paragraph's sentence on what people saw of one item."""
        return f"With each item, people saw {shown}."

    @property
    def parts(self) -> list[Part]:
        return [Part(self.design.items)]

    @property
    def groups(self) -> dict[str, list[str]]:
        """For each value of a seat's `condition`, the conditions that the seat shows."""
        return {name: [name] for name in self.conditions}

    def displays(self, group: str) -> list[tuple[str, ...]]:
        """Return the conditions that can share one of a group's pages, in the order shown."""
        return [(name,) for name in self.groups[group]]

    @property
    def scored_conditions(self) -> Sequence[str]:
        """The conditions under which answers are exported and scored."""
        return self.conditions

    @property
    def overview(self) -> str:
        """The key of the phrase that tells annotators how the pages are arranged, if any does."""
        return ""

    @property
    def measures_reliance(self) -> bool:
        """Whether each item is answered alone, and then again after advice."""
        return False

    @property
    def count_phrase(self) -> str:
        """The key of the phrase that tells annotators how much there is to do."""
        if self.answers > self.trials:
            return "before_count_stages"
        is_all_judged = len(self.judged_parts) == len(self.parts)
        return "before_count_pages" if len(self.parts) > 1 and is_all_judged else "before_count"

    @property
    def effect(self) -> Effect:
        """The measure by which conditions are compared."""
        phases = {step.phase for part in self.judged_parts for step in part.steps}
        return "change" if "before" in phases else "score"

    @property
    def judged_parts(self) -> list[Part]:
        return [part for part in self.parts if not part.is_studied]

    @property
    def repeats_items(self) -> bool:
        """Whether a person judges the same item in more than one trial."""
        return self.trials > self.design.items

    @property
    def rotation(self) -> tuple[int, int]:
        """The size of a counterbalancing group, and its judgements per item and condition.

        A group is the people who share the same items.
        """
        return 1, 1

    @property
    def pool(self) -> int:
        """The number of items that are judged by at least one person."""
        return self.design.pool or self.design.items

    @property
    def rows_needed(self) -> int:
        return self.pool

    @property
    def pool_key(self) -> str:
        return "design.pool" if self.design.pool else "design.items"

    @property
    def annotators(self) -> int:
        """The number of seats in each questionnaire."""
        if not self.design.judgements:
            return self.design.annotators
        people, each = self.rotation
        return people * self.pool * self.design.judgements // (self.design.items * each)

    @property
    def trials(self) -> int:
        """The number of trials in which each participant judges an item."""
        return sum(part.count for part in self.judged_parts)

    @property
    def answers(self) -> int:
        """The number of answers from each participant."""
        return sum(part.count * len(part.steps) for part in self.judged_parts)

    @property
    def seats_are_alike(self) -> bool:
        """Whether any of a questionnaire's seats can stand in for another."""
        return self.pool == self.design.items and not self.is_within

    @property
    def explains_items(self) -> bool:
        """Whether an explanation stands beside the very items that are judged."""
        return any(part.is_explained for part in self.judged_parts)

    def judgements(self, annotators: int) -> tuple[int, int]:
        """Return the fewest and the most judgements of an item in a question and condition."""
        (people, each), items = self.rotation, self.design.items
        fewest = annotators // people * items // self.pool
        return each * fewest, each * math.ceil(math.ceil(annotators / people) * items / self.pool)

    def allotment(self, annotators: int) -> Iterator[str]:
        """Yield the methods paragraph's sentence on how often an item is judged, if any."""
        if not self.seats_are_alike:
            fewest, most = self.judgements(annotators)
            people = "person" if most == 1 else "people"
            often = f"{fewest:,} to " * (most > fewest) + f"{most:,} {people}"
            yield f"Each item was allotted to {often} {self.unit}."

    def item_set(self, number: int) -> list[int]:
        """Return one rotation's items. Rotations cycle through the pool, to use it evenly."""
        items = self.design.items
        return [(number * items + place) % self.pool for place in range(items)]

    def draw(self, candidates: Candidates) -> DrawnItems:
        return DrawnItems(self._sample(candidates, self.pool))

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
            needed = self.rotation[0] * math.ceil(pool / design.items)
            raise InputError(
                f"design.pool: {design.annotators} annotator(s) with {design.items} items each "
                f"cannot judge all {pool} in every condition. Set design.annotators to {needed} or "
                "more, or set design.judgements in its place."
            )
        if design.feedback and self.repeats_items:
            raise InputError(
                f"design.feedback: each person judges {design.items} items in {self.trials} "
                "trials, so feedback would give away the answers to later ones. Leave it out, or "
                "give feedback on practice items."
            )
        if self.is_within and (own := [n for n, c in conditions.items() if c.settings.middle]):
            raise InputError(
                f"conditions.{own[0]}.middle: each person has all {len(conditions)} conditions, so "
                "a page halfway cannot be for one of them. Use pages.middle."
            )
        for extra in design.extras:
            if extra.when == "learning" and not any(part.is_studied for part in self.parts):
                raise InputError(
                    f"design.extras: {extra.name!r} is asked while learning, but the protocol "
                    f'{design.protocol!r} has no learning. Give it when = "item".'
                )
            if extra.when == "middle" and self.trials < 2:
                raise InputError(f"design.extras: with one item, {extra.name!r} has no halfway.")
            if (
                extra.explained_only
                and extra.when in ("item", "middle")
                and not self.explains_items
            ):
                raise InputError(
                    f"design.extras: {extra.name!r} is about explanations, and none is shown with "
                    'a judged item or by halfway. Use "helpful_overall", or give it when = '
                    '"learning" or "end".'
                )

    def cautions(self, conditions: Mapping[str, Condition]) -> list[str]:
        """Return warnings about a design that is valid, but may not be what was intended."""
        if self.explains_items and not self.shows_edits:
            return []
        firsts: dict[str, str] = {}
        return [
            f"This protocol always shows the model's decision, so {first!r} and {name!r} look "
            "the same. Leave one of them out."
            for name, each in conditions.items()
            if (first := firsts.setdefault(each.settings.look_without_output(), name)) != name
        ]

    def _check_judgements(self, asked: int) -> None:
        design, pool, each = self.design, self.pool, self.rotation[1]
        if asked % (step := each * design.items // math.gcd(pool, design.items)):
            multiple = math.ceil(pool / design.items) * design.items
            raise InputError(
                f"design.judgements: no whole number of people with {design.items} items each "
                f"judges all {pool} exactly {asked} time(s) in every condition. Set it to a "
                f"multiple of {step}"
                + (f", or design.pool to {multiple}." if asked % each == 0 else ".")
            )
        said = f"{asked} of each of {pool} items take {self.annotators:,} people in each group"
        if self.annotators > MAX_ANNOTATORS:
            raise InputError(
                f"design.judgements: {said}, and {MAX_ANNOTATORS:,} is the most. Ask for fewer, "
                "or raise design.items."
            )
        if "annotators" in design.model_fields_set and design.annotators != self.annotators:
            raise InputError(
                f"design.judgements: {said}, but design.annotators is {design.annotators}. "
                "Leave one of the two out."
            )

    def _sample(self, candidates: Candidates, count: int) -> list[StudyItem]:
        rows = candidates.rows
        if self.design.sampling == "balanced" and candidates.outputs is not None:
            return balanced_sample(
                rows,
                count,
                self.seed,
                candidates.outputs,
                candidates.labels,
                key=self.pool_key,
                besides=count - self.pool,
            )
        return random_sample(rows, count, self.seed)
