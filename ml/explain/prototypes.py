"""Prototypes as explanations: the nearest ones, and random ones as their control."""

import random
from collections.abc import Iterable, Sequence
from typing import ClassVar, cast

from ..data.words import Texts, split_words, text_key
from ..errors import InputError
from ..hashing import digest
from ..models.base import Ability, Classifier, HasPrototypes, Prototype
from ..progress import Progress
from .example_method import ExampleMethod
from .shapes import Examples, ShownExample


class _Prototypes(ExampleMethod):
    needs: ClassVar = Ability.PROTOTYPES

    def ranked(self, model: HasPrototypes, inputs: Sequence[Texts]) -> list[list[Prototype]]:
        raise NotImplementedError

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[Examples]:
        rankings = self.ranked(cast(HasPrototypes, model), inputs)
        return list(map(self._first, inputs, targets, rankings))

    def _first(self, texts: Texts, target: int, ranked: list[Prototype]) -> Examples:
        hidden = self.hidden_keys(texts)
        if not (others := [p for p in _distinct(ranked) if text_key(p.texts) not in hidden]):
            raise InputError(
                "Every prototype is one of the items, and would give its label away. Train on "
                "other rows than the items."
            )
        shown = [
            ShownExample(
                texts=list(prototype.texts),
                label=prototype.label,
                words=[word.text for word in split_words(prototype.texts)],
                attention=list(prototype.attention),
            )
            for prototype in others[: self.count]
        ]
        return Examples(target, shown, {"available": len(others)})


class NearestPrototypes(_Prototypes):
    name: ClassVar = "pe"

    def ranked(self, model: HasPrototypes, inputs: Sequence[Texts]) -> list[list[Prototype]]:
        orders = model.distances(inputs).argsort(kind="stable")
        return [[model.prototypes[index] for index in order] for order in orders]


class RandomPrototypes(_Prototypes):
    name: ClassVar = "random"

    def ranked(self, model: HasPrototypes, inputs: Sequence[Texts]) -> list[list[Prototype]]:
        pool = _distinct(model.prototypes)
        return [random.Random(digest(self.seed, texts)).sample(pool, len(pool)) for texts in inputs]


def _distinct(prototypes: Iterable[Prototype]) -> list[Prototype]:
    first: dict[str, Prototype] = {}
    for prototype in prototypes:
        first.setdefault(text_key(prototype.texts), prototype)
    return list(first.values())
