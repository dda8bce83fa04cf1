"""LIME (Ribeiro et al. 2016), with the samples, kernel and ridge model of the `lime` library."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from ...data.words import Texts, split_words
from ...models.base import Ability, Classifier
from ...progress import Progress
from ...settings import setting
from ..base import Method
from ..faithfulness import MEASURES, PERCENTAGES
from ..shapes import WordScores
from .estimation import estimate
from .masks import EFFORTS, Mask, Masker
from .samples import draw, fit

_PRECISION_CHECK_SAMPLES = 16
_MAX_HALF_PRECISION_ERROR = 0.04
"""The largest error allowed in half precision, as a share of the outputs' standard deviation."""


class Lime(Method):
    samples: Annotated[int, Field(ge=2, le=100_000)] = setting(5000, "Perturbed samples")
    precision: Literal["auto", "fp32"] = setting(
        "auto",
        "Precision",
        choices={"auto": "Automatic (faster)", "fp32": "Exactly as the lime library"},
    )
    """`fp32` runs the model on every distinct sample; `auto` on as many as fidelity needs."""
    mask: Mask = setting(
        "library",
        "How a word is hidden",
        choices={
            "library": "As the lime library does",
            "token": "With a special token (faster)",
            "delete": "By deleting it",
        },
    )

    name: ClassVar = "lime"
    format1_values: ClassVar = {"mask": "library"}
    needs: ClassVar = Ability.PREDICTIONS
    items_per_batch: ClassVar = 4
    items_per_job: ClassVar = 1

    def most_runs(self, texts: Texts) -> int:
        runs = self.samples + 1 + len(PERCENTAGES) * len(MEASURES)
        return min(runs, 2 * 2 ** len(split_words(texts)))

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[WordScores]:
        items = [
            _Item(self, model, texts, target, progress)
            for texts, target in zip(inputs, targets, strict=True)
        ]
        # Inputs that need the model's output on every sample are batched together.
        in_full = [item.masked(item.distinct) if item.runs_every_sample else [] for item in items]
        outputs = model.predict([texts for its in in_full for texts in its], progress)
        ends = np.cumsum([len(its) for its in in_full])
        # Between its calls, numpy's threads would spin on the cores that torch needs.
        with threadpool_limits(1, "blas"):
            return [
                item.fitted(its) if item.runs_every_sample else item.estimated()
                for item, its in zip(items, np.split(outputs, ends[:-1]), strict=True)
            ]


class _Item:
    def __init__(
        self, method: Lime, model: Classifier, texts: Texts, target: int, progress: Progress
    ) -> None:
        self.method, self.model, self.progress = method, model, progress
        self.texts, self.target = texts, target
        self.words, self.read = split_words(texts), np.flatnonzero(model.words_read(texts))
        self.masker = Masker(method.mask, model, texts, self.read)
        self.kept = draw(len(self.read), method.samples, method.seed)
        self.distinct, self.which = np.unique(self.kept, axis=0, return_inverse=True)
        self.effort = EFFORTS[method.mask]
        min_runs = max(1.5 * self.effort.min_runs, 4 * len(self.read))
        self.runs_every_sample = method.precision == "fp32" or len(self.distinct) <= min_runs
        self.runs = 0
        self.half_precision_dtype: str | None = None

    def masked(self, kept: np.ndarray) -> list[Texts]:
        return [self.masker.keeping(row) for row in kept]

    def fitted(self, outputs: np.ndarray) -> WordScores:
        self.runs = len(outputs)
        return self._scores(fit(self.kept, outputs[self.which, self.target]))

    def estimated(self) -> WordScores:
        self.half_precision_dtype = self.model.half_precision_dtype
        samples, seed = self.method.samples, self.method.seed
        return self._scores(estimate(self.distinct, samples, self._outputs, seed, self.effort))

    def _outputs(self, kept: np.ndarray) -> np.ndarray:
        """Return the model's outputs on these samples, in half precision while that is accurate.

        Accuracy is checked on the first samples.
        """
        inputs, is_first = self.masked(kept), not self.runs
        if self.half_precision_dtype:
            outputs = self._predict(inputs, half_precision=True)
            if np.isfinite(outputs).all() and (
                not is_first or self._is_half_precision_accurate(inputs, outputs)
            ):
                return outputs
            self.half_precision_dtype = None
        return self._predict(inputs)

    def _is_half_precision_accurate(self, inputs: list[Texts], half_outputs: np.ndarray) -> bool:
        tried = half_outputs.argsort()[
            np.linspace(0, len(half_outputs) - 1, _PRECISION_CHECK_SAMPLES, dtype=int)
        ]
        errors = self._predict([inputs[place] for place in tried]) - half_outputs[tried]
        return bool(np.sqrt((errors**2).mean()) <= _MAX_HALF_PRECISION_ERROR * half_outputs.std())

    def _predict(self, inputs: list[Texts], *, half_precision: bool = False) -> np.ndarray:
        self.runs += len(inputs)
        predict = self.model.predict_half_precision if half_precision else self.model.predict
        return predict(inputs, self.progress)[:, self.target]

    def _scores(self, weights: np.ndarray) -> WordScores:
        by_word = dict(zip(self.read.tolist(), weights.tolist(), strict=True))
        scores = [by_word.get(place) for place in range(len(self.words))]
        reached: dict[str, float | str] = {
            "model_runs": self.runs,
            "dtype": self.half_precision_dtype or "float32",
        }
        return WordScores(self.target, [word.text for word in self.words], scores, reached)
