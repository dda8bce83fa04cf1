"""Occlusion, or leave-one-out (Li et al. 2016): what deleting each word alone does."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ..data.words import Texts, split_words
from ..models.base import Ability, Classifier
from ..progress import Progress
from .base import Method
from .deletion import WordDeleter
from .faithfulness import MEASURES, PERCENTAGES
from .shapes import WordScores


class Occlusion(Method):
    name: ClassVar = "occlusion"
    needs: ClassVar = Ability.PREDICTIONS
    items_per_batch: ClassVar = 8
    items_per_job: ClassVar = 8

    def most_runs(self, texts: Texts) -> int:
        return len(split_words(texts)) + 2 + len(PERCENTAGES) * len(MEASURES)

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[WordScores]:
        deleters = [WordDeleter(model, texts) for texts in inputs]
        # Each input's first row keeps every word, and each later row lacks one.
        varied = [each.keeping(1 - np.eye(each.count + 1, each.count, -1)) for each in deleters]
        distinct = list(dict.fromkeys(texts for its in varied for texts in its))
        outputs = dict(zip(distinct, model.predict(distinct, progress), strict=True))
        results = []
        for deleter, its, target in zip(deleters, varied, targets, strict=True):
            whole, *parts = (float(outputs[texts][target]) for texts in its)
            drops = [whole - part for part in parts]
            results.append(deleter.scored(target, drops, model_runs=len(set(its))))
        return results
