"""How much a study asks of each person."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from ..data.words import split_words
from .protocols.base import Protocol

_SECONDS_PER_PAGE = 18
_SECONDS_PER_WORD = 0.3
_SECONDS_PER_EXTRA = {"scale": 4, "text": 30}


@dataclass(frozen=True)
class Workload:
    texts: int
    """Each time that one is shown, practice included."""
    minutes: int


def workload_of(protocol: Protocol, practice: int, words: float) -> Workload:
    """`words` are those of a typical item."""
    texts = sum(part.count for part in protocol.parts) + practice
    read = texts * words * (2 if protocol.shows_edits else 1)
    extras = sum(
        _SECONDS_PER_EXTRA[extra.kind] * (protocol.answers if extra.when == "item" else 1)
        for extra in protocol.design.extras
    )
    seconds = texts * _SECONDS_PER_PAGE + read * _SECONDS_PER_WORD + extras
    return Workload(texts, max(2, math.ceil(round(seconds / 60, 6))))


def mean_words(items: Sequence[Sequence[str]]) -> float:
    return fmean(len(split_words(texts)) for texts in items)
