"""Random word scores, as a placebo for the methods that shade words for and against a decision.

The scores depend only on the text and the seed. Their distribution is set so that pages have about
as much shading of each strength and side as LIME's: see docs/benchmarks.md.
"""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from ..data.words import Texts, split_words
from ..hashing import digest
from ..models.base import Classifier
from ..models.llm.classifier import PromptedClassifier
from ..progress import Progress
from .base import Method
from .shapes import WordScores

_DEGREES_OF_FREEDOM = 1.5
"""Sizes follow Student's t, whose heavy tail lets a few words stand out, as in LIME."""
_SHARE_AGAINST = 0.3


class RandomWords(Method):
    name: ClassVar = "random_words"
    needs: ClassVar = None

    def most_runs(self, texts: Texts) -> int:
        return 0

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[WordScores]:
        return list(map(self._drawn, inputs, targets, map(model.words_read, inputs)))

    def run_without_model(
        self, inputs: Sequence[Texts], targets: Sequence[int]
    ) -> list[WordScores]:
        read = (np.ones(len(split_words(texts)), dtype=bool) for texts in inputs)
        return list(map(self._drawn, inputs, targets, read))

    def prompted_records(
        self,
        model: PromptedClassifier,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        faithfulness: bool,
        progress: Progress,
    ) -> Iterator[dict[str, Any]]:
        """Leave out faithfulness at an endpoint, where measuring chance would cost money."""
        is_measured = faithfulness and not model.kind.endpoint
        return super().prompted_records(model, inputs, targets, is_measured, progress)

    def _drawn(self, texts: Texts, target: int, read: np.ndarray) -> WordScores:
        # With the name in the seed, the words differ from those that faithfulness draws at random.
        rng = np.random.default_rng(int(digest(self.name, self.seed, texts), 16))
        sizes = np.abs(rng.standard_t(_DEGREES_OF_FREEDOM, len(read))) * read
        # The strongest word of a real explanation nearly always speaks for the decision.
        is_against = (rng.random(len(read)) < _SHARE_AGAINST) & (sizes < sizes.max(initial=0))
        drawn = np.where(is_against, -sizes, sizes).tolist()
        scores = [score if is_read else None for score, is_read in zip(drawn, read, strict=True)]
        return WordScores.of(texts, target, scores)
