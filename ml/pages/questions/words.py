"""The words of the item that the annotator marks, such as those behind their answer."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ...data.words import split_words
from ...stats.agreement import krippendorff_alpha
from ..phrases import Phrases
from .base import FormData, Question, ScriptedInput, Statistic


class WordInput(NamedTuple):
    value: str
    text: str
    is_checked: bool
    has_space_after: bool


class WordGroup(NamedTuple):
    text: str
    words: list[WordInput]


class MarkedWords(Question):
    """An answer has a 1 or a 0 for each word, which is how `items.rationale` reads a rationale."""

    needs_item = True
    is_rationale = True
    missing_key = "mark_words"

    def describe(self) -> str:
        return "by marking words"

    def seconds(self) -> float:
        return 15

    def template_context(self, form: FormData, say: Phrases) -> dict[str, Any]:
        words = split_words(form.texts)
        checked, groups = set(form.indices(self.name, len(words))), []
        for segment, members in groupby(enumerate(words), lambda pair: pair[1].segment):
            text = form.texts[segment]
            inputs = [
                WordInput(str(at), word.text, at in checked, text[word.end :][:1].isspace())
                for at, word in members
            ]
            groups.append(WordGroup(text, inputs))
        return {"groups": groups}

    def parse(self, form: FormData) -> list[int] | None:
        count = len(split_words(form.texts))
        if not (checked := set(form.indices(self.name, count))) and self.required:
            return None
        return [int(position in checked) for position in range(count)]

    def is_answer(self, value: Any) -> bool:
        return isinstance(value, list) and bool(value) and all(flag in (0, 1) for flag in value)

    def scripted_answer(self, script: ScriptedInput) -> list[int] | None:
        """A script marks the longest word and a few others, so scripts agree in part."""
        if not (lengths := [len(word.text) for word in split_words(script.texts)]):
            return None
        marks = [int(script.rng.random() < 0.15) for _ in lengths]
        marks[lengths.index(max(lengths))] = 1
        return marks

    def cells(self, answer: list[int]) -> list[Any]:
        return [" ".join(map(str, answer))]

    def summarise(self, answers: Sequence[list[int]]) -> list[Statistic]:
        return [
            Statistic("mean", fmean(map(sum, answers)), "words marked"),
            Statistic("share", fmean(map(fmean, answers)), "of the words marked"),
        ]

    def agreement(self, by_item: Sequence[Sequence[list[int]]]) -> list[Statistic]:
        """Each word is a unit that people mark or do not."""
        votes = [
            (sum(flags), len(flags) - sum(flags))
            for answers in by_item
            for flags in zip(*answers, strict=False)
        ]
        return [Statistic("Krippendorff's alpha", krippendorff_alpha(np.array(votes)), "by word")]
