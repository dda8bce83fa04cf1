"""Prototypes as explanations: the nearest ones, and random ones as their control."""

import random
from collections.abc import Iterable
from typing import ClassVar, cast

from ..data.words import Texts, split_words
from ..hashing import digest
from ..models.base import Ability, Classifier, HasPrototypes, Prototype
from ..settings import Count
from .base import Examples, Method, ShownExample


class _Prototypes(Method):
    count: Count = 5

    needs: ClassVar = Ability.PROTOTYPES

    def ranked(self, model: HasPrototypes, texts: Texts) -> list[Prototype]:
        raise NotImplementedError

    def run(self, model: Classifier, texts: Texts, target: int) -> Examples:
        ranked = self.ranked(cast(HasPrototypes, model), texts)
        # An item that is also a prototype would be shown beside its own gold label.
        others = [p for p in _distinct(ranked) if _letters(p.texts) != _letters(texts)]
        shown = [
            ShownExample(
                texts=list(prototype.texts),
                label=prototype.label,
                words=[word.text for word in split_words(prototype.texts)],
                attention=list(prototype.attention),
            )
            for prototype in others[: self.count]
        ]
        return Examples(target, shown)


class NearestPrototypes(_Prototypes):
    name: ClassVar = "pe"

    def ranked(self, model: HasPrototypes, texts: Texts) -> list[Prototype]:
        return [model.prototypes[i] for i in model.distances([texts])[0].argsort(kind="stable")]


class RandomPrototypes(_Prototypes):
    name: ClassVar = "random"

    def ranked(self, model: HasPrototypes, texts: Texts) -> list[Prototype]:
        pool = _distinct(model.prototypes)
        return random.Random(digest(self.seed, texts)).sample(pool, len(pool))


def _distinct(prototypes: Iterable[Prototype]) -> list[Prototype]:
    first: dict[str, Prototype] = {}
    for prototype in prototypes:
        first.setdefault(_letters(prototype.texts), prototype)
    return list(first.values())


def _letters(texts: Texts) -> str:
    """A text without the case, spacing and punctuation in which copies of it differ."""
    joined = "".join(texts).casefold()
    return "".join(filter(str.isalnum, joined)) or joined
