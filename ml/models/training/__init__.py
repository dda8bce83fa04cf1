"""The settings, training loop and checkpoints shared by every kind of model that trains."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from ...data.examples import Example, stratified_sample
from ...data.words import text_key
from ...settings import Count
from ..base import BackboneKind

Rate = Annotated[float, Field(gt=0, le=1)]

_VALIDATION_SHARE = 0.1
_MIN_ROWS_TO_SPLIT = 200


class TrainedKind(BackboneKind):
    epochs: Count | None = None
    """The maximum number of epochs. Each kind has its own default."""
    patience: Count = 3
    """Training stops after this many epochs without a better validation loss."""
    validation: Annotated[float, Field(ge=0, le=0.5)] | None = None
    """The share of `[train]` held out. The default is a tenth, or nothing for a small set."""
    batch_size: Count = 32
    backbone_learning_rate: Rate = 2e-5
    mixed_precision: bool = True

    trains: ClassVar = True

    def split(
        self, examples: Sequence[Example], seed: int, keep: int = 1
    ) -> tuple[list[int], list[int]]:
        """Return the positions of the training examples and of the validation examples.

        Copies of a text stay on one side, and every class keeps at least `keep` distinct texts to
        train on.
        """
        share = self.validation
        if share is None:
            share = _VALIDATION_SHARE if len(examples) >= _MIN_ROWS_TO_SPLIT else 0
        keys = [text_key(example.texts) for example in examples]
        distinct = list(dict(zip(keys, examples, strict=True)).values())
        sample = stratified_sample(distinct, round(len(distinct) * share), seed)
        left, held_out = Counter(example.label for example in distinct), set()
        for example in sample:
            if left[example.label] > keep:
                left[example.label] -= 1
                held_out.add(text_key(example.texts))
        return (
            [position for position, key in enumerate(keys) if key not in held_out],
            [position for position, key in enumerate(keys) if key in held_out],
        )
