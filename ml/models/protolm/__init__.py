"""Proto-lm: a classifier that decides by a text's similarity to learned prototypes.

From "Proto-lm: A Prototypical Network-Based Framework for Built-in Interpretability in Large
Language Models". docs/methods.md lists where we depart from the paper.
"""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from ...data.examples import Example
from ...data.labels import Labels
from ...errors import InputError
from ...progress import Progress
from ...settings import Count
from ..base import Ability, BackboneKind, Classifier

_Weight = Annotated[float, Field(ge=0, le=1)]
_Rate = Annotated[float, Field(gt=0, le=1)]
_MOST_PER_CLASS = 100


class ProtoLM(BackboneKind):
    kind: str = "protolm"
    prototypes: Count | None = None
    """N. By default 100 for each class, or half of the smallest class if that is fewer."""
    k: Count = 1
    lambdas: Annotated[list[_Weight], Field(min_length=3, max_length=3)] = [0.3, 0.35, 0.35]
    """The weights of cross-entropy, cohesion and separation."""
    epochs: Count | None = None
    """By default 3, or with a frozen backbone as many as make 750 steps."""
    batch_size: Count = 32
    learning_rate: _Rate = 0.02
    backbone_learning_rate: _Rate = 2e-5

    trains: ClassVar = True
    abilities: ClassVar = frozenset(Ability)

    @model_validator(mode="after")
    def _lambdas_sum_to_one(self) -> Self:
        if not math.isclose(sum(self.lambdas), 1, abs_tol=1e-6):
            raise ValueError(f"the three lambdas must sum to 1, not {sum(self.lambdas):g}.")
        return self

    def per_class(self, labels: Labels, train: Sequence[Example]) -> int:
        """n, the number of prototypes in each class."""
        counts = Counter(example.label for example in train)
        rarest = min(range(len(labels)), key=lambda label: counts[label])
        if self.prototypes is None:
            size = max(1, min(_MOST_PER_CLASS, counts[rarest] // 2))
        elif self.prototypes % len(labels):
            raise InputError(
                f"model.prototypes: {self.prototypes} cannot be shared equally among "
                f"{len(labels)} classes. Use a multiple of {len(labels)}."
            )
        else:
            size = self.prototypes // len(labels)
        if counts[rarest] < size:
            advice = " or lower model.prototypes" if counts[rarest] else ""
            raise InputError(
                f"[train] has {counts[rarest]} examples of {labels.values[rarest]!r}, too few for "
                f"{size} prototype(s) in each class. Add examples{advice}."
            )
        if self.k > size:
            raise InputError(f"model.k: {self.k} is more than the {size} prototypes of a class.")
        return size

    def check(self, labels: Labels, train: Sequence[Example]) -> None:
        self.per_class(labels, train)

    def build(
        self, labels: Labels, train: Sequence[Example], seed: int, progress: Progress
    ) -> Classifier:
        from .training import train_protolm

        return train_protolm(self, labels, train, seed, progress)

    def load(self, folder: Path, labels: Labels) -> Classifier:
        from .classifier import load_protolm

        return load_protolm(folder, labels, self.max_length)

    def diagnose(
        self, model: Classifier, train: Sequence[Example], items: Sequence[Example]
    ) -> dict[str, float]:
        from .diagnostics import diagnose

        return diagnose(self, model, train, items)
