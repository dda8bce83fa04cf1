"""LIME (Ribeiro et al. 2016), on the `lime` library.

The library draws the samples, weighs them and fits its ridge model. It is given a stand-in text
with one placeholder for each word, from which we read off what each sample hides. That gives the
samples it would draw for the real text, and works for pairs and unspaced scripts too.
"""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from ..data.words import Texts, mask_words, split_words
from ..models.base import Ability, Classifier
from .base import Method, WordScores
from .lime_estimation import estimate_outputs

_MASK = "UNKWORDZ"
_PLACEHOLDER = "w"


class Lime(Method):
    samples: Annotated[int, Field(ge=2, le=100_000)] = 5000
    precision: Literal["auto", "fp32"] = "auto"
    """`fp32` runs the model on every distinct sample; `auto` on as many as fidelity needs."""

    name: ClassVar = "lime"
    needs: ClassVar = Ability.PREDICTIONS

    def run(self, model: Classifier, texts: Texts, target: int) -> WordScores:
        from lime.lime_text import LimeTextExplainer

        words, read = split_words(texts), np.flatnonzero(model.words_read(texts))
        scores: list[float | None] = [None] * len(words)
        if not read.size:
            return WordScores.of(texts, target, scores, model_runs=0)
        explainer = LimeTextExplainer(
            bow=False, split_expression=str.split, feature_selection="none", random_state=self.seed
        )
        runs = 0

        def run_model(samples: np.ndarray) -> np.ndarray:
            nonlocal runs
            runs += len(samples)
            inputs = [mask_words(texts, words, read[~kept], _MASK) for kept in samples]
            return model.predict(inputs)[:, target]

        def outputs(stand_ins: Sequence[str]) -> np.ndarray:
            kept = np.array([[w == _PLACEHOLDER for w in text.split()] for text in stand_ins])
            distinct, which, copies = np.unique(
                kept, axis=0, return_inverse=True, return_counts=True
            )
            if self.precision == "fp32":
                return run_model(distinct)[which, None]
            # The library's distance from the whole text: the cosine distance, times 100.
            weights = explainer.base.kernel_fn(100 * (1 - np.sqrt(distinct.mean(axis=1))))
            return estimate_outputs(distinct, copies, weights, run_model, self.seed)[which, None]

        explanation = explainer.explain_instance(
            " ".join([_PLACEHOLDER] * read.size), outputs, labels=[0], num_samples=self.samples
        )
        for feature, weight in explanation.local_exp[0]:
            scores[read[feature]] = float(weight)
        return WordScores.of(texts, target, scores, model_runs=runs)
