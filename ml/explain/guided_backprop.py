"""Guided Backprop (Springenberg et al. 2015), on Captum.

Captum's own class hooks only `nn.ReLU`, so on a GELU model it is the plain gradient. We apply
the guided rule at every rectifier that the model runs, and let Captum take the gradient. On
Transformers the signs of gradient × input are noise, so by default a score is the gradient's norm.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

from ..data.words import Texts
from ..errors import InputError
from ..models.base import Ability, Classifier
from ..progress import Progress
from ..settings import setting
from .base import Method
from .shapes import UnsignedScores, WordScores

if TYPE_CHECKING:
    from ..models.tokens import Alignment, Batch
    from ..models.transformer import TransformerClassifier

_RECTIFIERS = ("relu", "gelu", "silu", "mish")


class GuidedBackprop(Method):
    signed: bool = setting(False, "Score words for and against the output")
    """Whether a score is the guided gradient × input, instead of the guided gradient's norm."""

    name: ClassVar = "gb"
    needs: ClassVar = Ability.RECTIFIERS
    format1_values: ClassVar = {"signed": True}

    @property
    def is_unsigned(self) -> bool:
        return not self.signed

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[WordScores]:
        from captum import attr

        transformer = cast("TransformerClassifier", model)
        activations = 0

        def by_token(positions: list[int], batch: "Batch") -> Any:
            nonlocal activations
            classes = [targets[position] for position in positions]
            embeddings = transformer.embed(batch.inputs["input_ids"]).requires_grad_()
            log_odds = partial(transformer.log_odds, batch=batch, targets=classes)
            with guided_rule() as guided:
                if self.signed:
                    scores = attr.InputXGradient(log_odds).attribute(embeddings).sum(-1)
                else:
                    scores = attr.Saliency(log_odds).attribute(embeddings).norm(dim=-1)
            if not (activations := len(guided)):
                raise InputError(
                    "Guided Backprop needs a model with ReLU, GELU, SiLU or Mish activations, and "
                    "this one has none. Leave out 'gb'."
                )
            return scores

        rows = transformer.in_batches(by_token, inputs, progress, gradients=True)
        results = []
        for texts, target, row in zip(inputs, targets, rows, strict=True):
            alignment, tokens = transformer.tokenizer.align(texts), row.tolist()
            scores = alignment.word_scores(tokens) if self.signed else _largest(alignment, tokens)
            kind = WordScores if self.signed else UnsignedScores
            results.append(kind.of(texts, target, scores, activations=activations))
        return results


def _largest(alignment: "Alignment", norms: Sequence[float]) -> list[float | None]:
    """Return the largest norm among each word's tokens. A sum would favour words of many tokens."""
    largest = [0.0] * len(alignment.read)
    for word, token, _ in alignment.shares:
        largest[word] = max(largest[word], norms[token])
    return [norm if read else None for norm, read in zip(largest, alignment.read, strict=True)]


@contextmanager
def guided_rule() -> Iterator[list[Any]]:
    """Let only positive gradients back through rectifiers, and only where their input was positive.

    Yields the rectifiers that ran. The hook is global, since some models (DistilBERT's head)
    make theirs inside `forward`; it leaves other threads alone.
    """
    from torch.nn.modules.module import register_module_forward_pre_hook

    guided: list[Any] = []
    thread = threading.get_ident()

    def guide(module: Any, args: tuple[Any, ...]) -> Any:
        name = type(module).__name__.lower()
        is_rectifier = any(word in name for word in _RECTIFIERS) and not any(module.children())
        if not is_rectifier or threading.get_ident() != thread or not args[0].requires_grad:
            return None
        # The input is cloned so that the rule does not affect other paths from the same tensor.
        entering = args[0].clone()
        active = entering > 0
        entering.register_hook(lambda gradient: gradient.clamp(min=0) * active)
        guided.append(module)
        return (entering, *args[1:])

    with register_module_forward_pre_hook(guide):
        yield guided
