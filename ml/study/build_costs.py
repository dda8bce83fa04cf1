"""The cost model of a build: the arithmetic of training, predicting and each method.

Costs are in floating-point operations (FLOP). The constants were fitted to docs/benchmarks.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from ..data.words import Texts, split_words
from ..explain.base import Method
from ..explain.faithfulness import MEASURES, PERCENTAGES
from ..explain.lime import Lime
from ..explain.nearest import NearestExamples
from ..explain.plugins import Plugin
from ..models.base import Ability, BackboneKind
from ..models.llm import LLM
from ..models.mrd import MRD
from ..models.network_size import NetworkSize
from ..models.protolm import ProtoLM

GRU_SIZE = NetworkSize(1, 192, 0, 10_000)
"""A Transformer that takes about as long as MRD's GRU, whose time is not mostly arithmetic."""

_SAMPLED_TEXTS = 200
_BYTES_PER_TOKEN = 4.6
_SPECIAL_TOKENS = 2

# These are in forward passes over the whole text.
_GRADIENT_PASS = 2.7
_TRAINING_PASS = 3.5
_MRD_TRAINING_PASS = 14
FAITHFULNESS_PASSES = 11
"""Faithfulness runs 21 texts, of which each two add up to a whole one."""
_LARGE_BATCH_PASS = 0.7
"""A pass among hundreds over variants of one text, which batch better than distinct texts do."""
_FAITHFULNESS_RUNS = 1 + len(PERCENTAGES) * len(MEASURES)

_IG_FEWEST_STEPS = 10
_IG_STEPS_PER_TOKEN = 0.5
_IG_MOST_STEPS = 64
_LIME_FEWEST_RUNS = 200
_LIME_RUNS_AT_19_WORDS = 300
_LIME_GROWTH = 1.9
"""The power of the number of words by which the runs of `auto` grow."""
_LIME_SAMPLE_LENGTHS = {"library": 2.5, "token": 1.3, "delete": 0.9}
_LIME_SHARE_OF_RUNS = {"library": 1, "token": 0.6, "delete": 0.6}
_PROTOTYPE_STEP_FLOPS_PER_WIDTH = 1e6
_FEWEST_STEPS = 500


@dataclass(frozen=True)
class CostModel:
    """The costs of one model's work."""

    kind: BackboneKind
    size: NetworkSize

    def predicting(self, inputs: Sequence[Texts]) -> float:
        """Return the cost of one forward pass over each input."""
        if not inputs:
            return 0
        sample = inputs[:: math.ceil(len(inputs) / _SAMPLED_TEXTS)]
        return len(inputs) * fmean(self._flops(self._tokens(texts)) for texts in sample)

    def training(self, inputs: Sequence[Texts]) -> float:
        """Return the cost of training for all the epochs, which stopping early would lower."""
        kind, one_pass = self.kind, self.predicting(inputs)
        if not isinstance(kind, ProtoLM | MRD):
            return 0
        batches = math.ceil(len(inputs) / kind.batch_size)
        if isinstance(kind, MRD):
            epochs = kind.epochs or max(3 if kind.is_pretrained else 10, _FEWEST_STEPS / batches)
            return epochs * _MRD_TRAINING_PASS * one_pass
        epochs = kind.epochs or (3 if kind.finetune else max(5, _FEWEST_STEPS / batches))
        head = (epochs * batches + kind.settling_steps) * _PROTOTYPE_STEP_FLOPS_PER_WIDTH
        passes = 2 + epochs * _TRAINING_PASS if kind.finetune else 1
        return passes * one_pass + head * self.size.width

    def explaining(
        self, method: Method, inputs: Sequence[Texts], train: Sequence[Texts]
    ) -> float | None:
        """Return the cost of a method and of measuring its faithfulness, or None if unknown."""
        if isinstance(method, Plugin) or method.needs is Ability.WRITING:
            return None
        if isinstance(method, NearestExamples):
            compares_texts = method.similarity == "text" or isinstance(self.kind, LLM)
            return 0 if compares_texts else self.predicting(train) + self.predicting(inputs)
        if method.needs is Ability.PROTOTYPES:
            return self.predicting(inputs)
        own = sum(self._explaining(method, texts) for texts in inputs)
        return own + FAITHFULNESS_PASSES * self.predicting(inputs)

    def _explaining(self, method: Method, texts: Texts) -> float:
        tokens = self._tokens(texts)
        if isinstance(method, Lime):
            runs = _lime_runs(method, min(len(split_words(texts)), int(tokens)))
            length = _LIME_SAMPLE_LENGTHS[method.mask]
            return runs * _LARGE_BATCH_PASS * self._flops(length * tokens)
        if method.needs in (Ability.GRADIENTS, Ability.RECTIFIERS):
            steps = min(_IG_FEWEST_STEPS + _IG_STEPS_PER_TOKEN * tokens, _IG_MOST_STEPS)
            return (steps if method.name == "ig" else 1) * _GRADIENT_PASS * self._flops(tokens)
        runs = max(1, (method.most_runs(texts) or 0) - _FAITHFULNESS_RUNS)
        return runs * _LARGE_BATCH_PASS * self._flops(tokens)

    def _tokens(self, texts: Texts) -> float:
        tokens = max(len(split_words(texts)), len(" ".join(texts).encode()) / _BYTES_PER_TOKEN)
        return min(tokens + _SPECIAL_TOKENS, self._max_tokens)

    def _flops(self, tokens: float) -> float:
        if isinstance(self.kind, LLM):
            tokens += len(self.kind.answer_template) / _BYTES_PER_TOKEN
        return self.size.flops(min(tokens, self._max_tokens))

    @property
    def _max_tokens(self) -> int:
        return self.kind.max_length or self.size.max_tokens


def _lime_runs(method: Lime, words: int) -> float:
    """Return the typical number of LIME's model runs, which is at most its distinct samples."""
    distinct: float = method.samples
    if words < 100:
        sizes = range(1, words + 1)
        distinct = sum(min(math.comb(words, size), method.samples / words) for size in sizes)
    if method.precision == "fp32":
        return distinct
    typical = _LIME_RUNS_AT_19_WORDS * (words / 19) ** _LIME_GROWTH
    return min(distinct, _LIME_SHARE_OF_RUNS[method.mask] * max(_LIME_FEWEST_RUNS, typical))
