"""Kernel SHAP (Lundberg and Lee 2017), on the `shap` library.

The players are the words, and a coalition's value is the class's probability with every other word
deleted. The library's own text explainer is not used, since it gives Owen values of tokens.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from ..data.words import Texts, split_words
from ..models.base import Ability, Classifier
from ..progress import Progress
from ..settings import setting
from .base import Method
from .deletion import WordDeleter
from .faithfulness import MEASURES, PERCENTAGES
from .shapes import WordScores

_MIN_SAMPLES_PER_WORD = 6
"""Coalitions come in complementary pairs, so two for each word would barely determine the fit."""


class KernelShap(Method):
    samples: Annotated[int, Field(ge=2, le=100_000)] = setting(1024, "Coalitions to sample")
    """The number of coalitions. A long text gets more, and a short one has fewer in all."""

    name: ClassVar = "shap"
    needs: ClassVar = Ability.PREDICTIONS
    items_per_batch: ClassVar = 1
    items_per_job: ClassVar = 1

    def most_runs(self, texts: Texts) -> int:
        own = self._coalitions(len(split_words(texts))) + 2
        return own + 1 + len(PERCENTAGES) * len(MEASURES)

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[WordScores]:
        pairs = zip(inputs, targets, strict=True)
        return [self._explained(model, texts, target, progress) for texts, target in pairs]

    def _coalitions(self, words: int) -> int:
        """Return the number of coalitions to run, besides the empty one and the full one."""
        return min(max(self.samples, _MIN_SAMPLES_PER_WORD * words), 2**words - 2)

    def _explained(
        self, model: Classifier, texts: Texts, target: int, progress: Progress
    ) -> WordScores:
        from shap import KernelExplainer

        deleter, known = WordDeleter(model, texts), dict[Texts, float]()
        if not deleter.count:
            return deleter.scored(target, [], model_runs=0)

        def values(coalitions: np.ndarray) -> np.ndarray:
            varied = deleter.keeping(coalitions)
            if new := [each for each in dict.fromkeys(varied) if each not in known]:
                known.update(zip(new, model.predict(new, progress)[:, target], strict=True))
            return np.array([known[each] for each in varied])

        nothing, everything = np.zeros((1, deleter.count)), np.ones((1, deleter.count))
        base_value = float(values(np.vstack([nothing, everything]))[0])
        with _seeded(self.seed):
            # By default the library would set all but ten words' values to zero.
            (scores,) = KernelExplainer(values, nothing).shap_values(
                everything, nsamples=self._coalitions(deleter.count), l1_reg=False, silent=True
            )
        return deleter.scored(target, scores.tolist(), model_runs=len(known), base_value=base_value)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed numpy's global generator, which the library draws from, and restore it afterwards."""
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)
