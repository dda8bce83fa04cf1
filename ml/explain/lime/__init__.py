"""LIME (Ribeiro et al. 2016), with the samples, kernel and ridge model of the `lime` library."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from ...data.words import Texts, mask_words, split_words
from ...models.base import Ability, Classifier
from ...progress import Progress
from ..base import Method
from ..shapes import WordScores
from .estimation import FEWEST_RUNS, estimate
from .samples import draw, fit

_MASK = "UNKWORDZ"
_TRIED_BOTH_WAYS = 16
_ROUGHEST = 0.04
"""The error allowed to fewer bits, as a share of the spread of an input's outputs."""


class Lime(Method):
    samples: Annotated[int, Field(ge=2, le=100_000)] = 5000
    precision: Literal["auto", "fp32"] = "auto"
    """`fp32` runs the model on every distinct sample; `auto` on as many as fidelity needs."""

    name: ClassVar = "lime"
    needs: ClassVar = Ability.PREDICTIONS
    items_together: ClassVar = 4
    items_a_job: ClassVar = 1

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[WordScores]:
        items = [
            _Item(self, model, texts, target, progress)
            for texts, target in zip(inputs, targets, strict=True)
        ]
        # Inputs on all of whose samples the model runs share their batches.
        in_full = [item.masked(item.distinct) if item.is_in_full else [] for item in items]
        outputs = model.predict([texts for its in in_full for texts in its], progress)
        ends = np.cumsum([len(its) for its in in_full])
        # Between its calls, numpy's threads would spin on the cores that torch needs.
        with threadpool_limits(1, "blas"):
            return [
                item.fitted(its) if item.is_in_full else item.estimated()
                for item, its in zip(items, np.split(outputs, ends[:-1]), strict=True)
            ]


class _Item:
    def __init__(
        self, method: Lime, model: Classifier, texts: Texts, target: int, progress: Progress
    ) -> None:
        self.method, self.model, self.progress = method, model, progress
        self.texts, self.target = texts, target
        self.words, self.read = split_words(texts), np.flatnonzero(model.words_read(texts))
        self.kept = draw(len(self.read), method.samples, method.seed)
        self.distinct, self.which = np.unique(self.kept, axis=0, return_inverse=True)
        fewest = max(1.5 * FEWEST_RUNS, 4 * len(self.read))
        self.is_in_full = method.precision == "fp32" or len(self.distinct) <= fewest
        self.runs = 0
        self.half_precision_dtype: str | None = None

    def masked(self, kept: np.ndarray) -> list[Texts]:
        return [mask_words(self.texts, self.words, self.read[~row], _MASK) for row in kept]

    def fitted(self, outputs: np.ndarray) -> WordScores:
        self.runs = len(outputs)
        return self._scores(fit(self.kept, outputs[self.which, self.target]))

    def estimated(self) -> WordScores:
        self.half_precision_dtype = self.model.half_precision_dtype
        return self._scores(
            estimate(self.distinct, self.method.samples, self._outputs, self.method.seed)
        )

    def _outputs(self, kept: np.ndarray) -> np.ndarray:
        """In fewer bits for as long as that holds up, which the first samples are tried for."""
        inputs, is_first = self.masked(kept), not self.runs
        if self.half_precision_dtype:
            outputs = self._predict(inputs, roughly=True)
            if np.isfinite(outputs).all() and (not is_first or self._holds(inputs, outputs)):
                return outputs
            self.half_precision_dtype = None
        return self._predict(inputs)

    def _holds(self, inputs: list[Texts], rough: np.ndarray) -> bool:
        tried = rough.argsort()[np.linspace(0, len(rough) - 1, _TRIED_BOTH_WAYS, dtype=int)]
        errors = self._predict([inputs[place] for place in tried]) - rough[tried]
        return bool(np.sqrt((errors**2).mean()) <= _ROUGHEST * rough.std())

    def _predict(self, inputs: list[Texts], *, roughly: bool = False) -> np.ndarray:
        self.runs += len(inputs)
        predict = self.model.predict_half_precision if roughly else self.model.predict
        return predict(inputs, self.progress)[:, self.target]

    def _scores(self, weights: np.ndarray) -> WordScores:
        by_word = dict(zip(self.read.tolist(), weights.tolist(), strict=True))
        scores = [by_word.get(place) for place in range(len(self.words))]
        reached: dict[str, float | str] = {
            "model_runs": self.runs,
            "dtype": self.half_precision_dtype or "float32",
        }
        return WordScores(self.target, [word.text for word in self.words], scores, reached)
