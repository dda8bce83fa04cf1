"""The words that an MRD model selects, as spans."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, cast

from ..data.words import Texts
from ..models.base import Ability, Classifier, SelectsWords
from ..progress import Progress
from .base import Method
from .shapes import Spans


class Rationale(Method):
    name: ClassVar = "mrd"
    result_shape: ClassVar = "spans"
    needs: ClassVar = Ability.RATIONALES

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[Spans]:
        selections = cast(SelectsWords, model).select(inputs, progress)
        reached = {"learned_embeddings": getattr(model, "has_learned_embeddings", False)}
        spans = map(Spans.of, inputs, targets, selections)
        return [replace(each, reached=reached) for each in spans]
