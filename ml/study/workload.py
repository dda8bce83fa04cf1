"""Estimating each participant's workload. Pay is the same for all, so the longest seat counts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from ..data.words import split_words
from ..explain.given import ExplanationFile
from ..explain.stored import words_added
from ..pages.blocks.base import Block
from ..pages.questions.base import SECONDS_PER_WORD
from .cards import PlannedCard
from .plan import Plan
from .protocols.base import DrawnItems, Protocol
from .schema import StudyFile

_SECONDS_TO_BEGIN = 120
"""The time for the consent page and our instructions, however few the items."""
_SECONDS_PER_PAGE = 18
_SECONDS_PER_LATER_PAGE = 8
"""The time for a second answer to the item just read, or for feedback on it."""


@dataclass(frozen=True)
class Workload:
    texts: int
    """The number of pages that annotators see counted as texts or examples."""
    minutes: int


class TextLengths(NamedTuple):
    """The words that people read for one item."""

    item: float
    added: Mapping[str, float]
    """The words that each condition adds."""


class ShownItem(NamedTuple):
    """The parts of a built item that a workload estimate needs."""

    texts: Sequence[str]
    options: Sequence[str]
    is_learning: bool
    cards: Mapping[str, Sequence[Block]]
    """The blocks of each condition."""


def shown_items(drawn: DrawnItems, cards: Mapping[str, Sequence[PlannedCard]]) -> list[ShownItem]:
    """Return the drawn items, given each condition's cards in the order of `drawn.shown`."""
    learning = {item.row for item in drawn.learning}
    return [
        ShownItem(
            drawn.edits.get(item.row, item).texts,
            item.options,
            item.row in learning,
            {name: own[at].blocks for name, own in cards.items()},
        )
        for at, item in enumerate(drawn.shown)
    ]


def counted_texts(protocol: Protocol, attention_checks: int) -> int:
    """Return the number of texts that the consent page and the instructions announce."""
    return sum(part.count for part in protocol.parts) + attention_checks


def estimate_workload(file: StudyFile, protocol: Protocol, lengths: TextLengths) -> Workload:
    parts, practice = protocol.parts, file.practice_count
    pages = sum(part.count for part in parts) + practice
    explained = sum(part.count for part in parts if part.is_explained)
    explained += practice * protocol.explains_items
    added = max(fmean(lengths.added[name] for name in names) for names in protocol.groups.values())
    added *= len(protocol.displays(next(iter(protocol.groups)))[0])
    own_pages = [file.pages.consent, file.pages.instructions, file.pages.middle, file.pages.debrief]
    own = (f"{c.instructions or ''} {c.middle or ''}" for c in file.conditions.values())
    own_pages.append(max(own, key=len, default=""))
    words = pages * lengths.item * (2 if protocol.shows_edits else 1) + explained * added
    words += count_words(text for text in own_pages if text)
    times_asked = {"item": protocol.answers, "learning": pages - practice - protocol.trials}
    questions = sum(e.seconds() * times_asked.get(e.when, 1) for e in file.design.extras)
    seconds = pages * _SECONDS_PER_PAGE + words * SECONDS_PER_WORD + questions
    later_pages = protocol.answers - protocol.trials + protocol.trials * bool(file.design.feedback)
    seconds += later_pages * _SECONDS_PER_LATER_PAGE
    seconds += _SECONDS_TO_BEGIN + len(file.checks.comprehension) * _SECONDS_PER_PAGE
    minutes = math.ceil(round(seconds / 60, 6))
    return Workload(counted_texts(protocol, file.checks.attention), minutes)


def built_workload(file: StudyFile, protocol: Protocol, items: Sequence[ShownItem]) -> Workload:
    return estimate_workload(file, protocol, built_lengths(protocol, items))


def built_lengths(protocol: Protocol, items: Sequence[ShownItem]) -> TextLengths:
    """Measure the cards that people will see."""
    explained = [item for item in items if item.is_learning or protocol.explains_items]
    copies = 2 if protocol.shows_edits else 1

    def added_words(condition: str) -> float:
        return fmean(
            max(
                0,
                sum(b.word_count() for b in item.cards[condition])
                - copies * count_words(item.texts),
            )
            for item in explained
        )

    item_words = fmean(count_words([*item.texts, *item.options]) for item in items)
    return TextLengths(item_words, {name: added_words(name) for name in protocol.conditions})


def planned_lengths(plan: Plan) -> TextLengths:
    """Estimate the lengths before the model has run.

    A prototype is assumed to be as long as a typical training text.
    """
    # These do not depend on the draw, so that designs of every size are judged by the same lengths.
    study, shown = plan.study, plan.study.items[:1000]
    example_words = fmean([count_words(example.texts) for example in study.train[:1000]] or [0])

    def added_words(condition: str) -> float:
        methods = plan.conditions[condition].settings.methods
        words = sum(getattr(study.methods[name], "count", 0) * example_words for name in methods)
        for source in (
            study.supplied[condition].sources.values() if condition in study.supplied else ()
        ):
            if isinstance(source, ExplanationFile):
                words += fmean(map(words_added, source.explanations.values()))
            else:
                words += source.mean_words
        return words

    item_words = fmean(count_words([*item.texts, *item.options]) for item in shown)
    return TextLengths(item_words, {name: added_words(name) for name in plan.conditions})


def count_words(texts: Iterable[str]) -> int:
    return len(split_words(list(texts)))
