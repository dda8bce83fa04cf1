"""Proto-lm: a classifier that decides by a text's similarity to learned prototypes.

From "Proto-lm: A Prototypical Network-Based Framework for Built-in Interpretability in Large
Language Models". docs/proto-lm.md lists where we depart from the paper.
"""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import Field, model_validator

from ...data.examples import Example
from ...data.labels import Labels
from ...data.words import text_key
from ...errors import InputError
from ...progress import Progress, silent
from ...settings import Count, setting
from ..base import Ability, Classifier, Evaluation
from ..huggingface.classes import match_classes
from ..training import Rate, TrainedKind

if TYPE_CHECKING:
    from ..reports.elements import ReportSection
    from ..runs import Run
    from .classifier import ProtoLMClassifier

_Weight = Annotated[float, Field(ge=0, le=1)]
_DEFAULT_MAX_PER_CLASS = 100


class ProtoLM(TrainedKind):
    kind: str = "protolm"
    prototypes: Count | None = None
    """The number of prototypes, N.

    The default is 100 per class, or half the size of the smallest class if that is fewer.
    """
    k: Count = 1
    lambdas: Annotated[list[_Weight], Field(min_length=3, max_length=3)] = [0.3, 0.35, 0.35]
    """The weights of cross-entropy, cohesion and separation."""
    learning_rate: Rate = 0.02
    stretch: bool = True
    """Whether distances give a learned extra weight to the directions that tell classes apart."""
    settling_steps: Annotated[int, Field(ge=0)] = 750
    """The number of steps in the second stage. With 0, prototypes stay as the first left them."""
    classes: list[str] | None = setting(
        None,
        "Classes in the order of the model’s outputs",
        "Give their values in the data. This is needed only if the order cannot be detected.",
    )
    """The labels in the order of the backbone's own outputs, if the baseline cannot infer it."""
    attention_layer: Literal["middle", "last"] | None = None
    """The layer that attention reads. The default is `middle`, or `last` when fine-tuning."""

    title: ClassVar = "Proto-lm"
    format1_values: ClassVar = {**TrainedKind.format1_values, "attention_layer": "last"}

    @property
    def reads_middle(self) -> bool:
        return self.attention_layer == "middle" or not (self.attention_layer or self.finetune)

    def significant_values(self) -> dict[str, Any]:
        """Identify the layer that attention reads, whether it was named or is the default."""
        values = super().significant_values()
        values.pop("attention_layer", None)
        return values | {"attention_layer": "middle"} if self.reads_middle else values

    @property
    def abilities(self) -> frozenset[Ability]:
        return super().abilities | {Ability.PROTOTYPES}

    @model_validator(mode="after")
    def _lambdas_sum_to_one(self) -> Self:
        if not math.isclose(sum(self.lambdas), 1, abs_tol=1e-6):
            raise ValueError(f"the three lambdas must sum to 1, not {sum(self.lambdas):g}.")
        return self

    def max_per_class(self, labels: Labels, train: Sequence[Example]) -> int:
        return _rarest(labels, train)[1]

    def per_class(self, labels: Labels, train: Sequence[Example]) -> int:
        """Return n, the number of prototypes in each class."""
        rarest, count = _rarest(labels, train)
        if self.prototypes is None:
            size = max(1, min(_DEFAULT_MAX_PER_CLASS, count // 2))
        elif self.prototypes % len(labels):
            raise InputError(
                f"model.prototypes: {self.prototypes} cannot be shared equally among "
                f"{len(labels)} classes. Use a multiple of {len(labels)}."
            )
        else:
            size = self.prototypes // len(labels)
        if count < size:
            advice = " or lower model.prototypes" if count else ""
            raise InputError(
                f"[train] has {count} distinct examples of {rarest!r}, too "
                f"few for {size} prototype(s) in each class. Add examples{advice}."
            )
        if self.k > size:
            raise InputError(
                f"model.k: {self.k} is more than the {size} prototypes of a class. Lower it to "
                f"{size} or less, or raise model.prototypes."
            )
        return size

    def check(self, labels: Labels, train: Sequence[Example]) -> None:
        self.per_class(labels, train)
        if self.classes is not None:
            match_classes(labels.values, labels, self.classes)

    def build(
        self,
        labels: Labels,
        train: Sequence[Example],
        seed: int,
        progress: Progress,
        checkpoints: Path | None = None,
    ) -> Classifier:
        from .training import train_protolm

        return train_protolm(self, labels, train, seed, progress, checkpoints)

    def load(self, folder: Path, labels: Labels) -> Classifier:
        from .classifier import load_protolm

        return load_protolm(folder, labels, self.max_length)

    def evaluate(
        self,
        model: Classifier,
        train: Sequence[Example],
        items: Sequence[Example],
        progress: Progress = silent,
    ) -> Evaluation:
        from .evaluation import evaluate

        return evaluate(self, cast("ProtoLMClassifier", model), train, items, progress)

    def sections(self, runs: "Sequence[Run]") -> "list[ReportSection]":
        from .report import sections

        return sections(runs)


def _rarest(labels: Labels, train: Sequence[Example]) -> tuple[str, int]:
    """Return the label with the fewest distinct texts, and the number of those texts."""
    counts = Counter({text_key(example.texts): example.label for example in train}.values())
    rarest = min(range(len(labels)), key=lambda label: counts[label])
    return labels.values[rarest], counts[rarest]
