"""Integrated Gradients (Sundararajan et al. 2017), on Captum.

The path runs from padding in place of every word to the text itself. A fixed number of steps
often misses a sharp turn in the model's output, so the path is integrated in stretches, and
the stretch that is furthest from complete is halved until the whole is within tolerance.
"""

from typing import TYPE_CHECKING, Annotated, ClassVar, NamedTuple, cast

import numpy as np
from pydantic import Field

from ..data.words import Texts
from ..models.base import Ability, Classifier
from .base import Method, WordScores

if TYPE_CHECKING:
    from ..models.transformer import TransformerClassifier

_STEPS_PER_STRETCH = 16
_TOKENS_PER_PASS = 1024


class _Stretch(NamedTuple):
    start: float
    end: float
    attributions: np.ndarray
    change: float
    """The output at its end less the output at its start, which the attributions should sum to."""

    @property
    def error(self) -> float:
        return abs(float(self.attributions.sum()) - self.change)


class IntegratedGradients(Method):
    tolerance: Annotated[float, Field(gt=0, le=1)] = 0.01
    max_steps: Annotated[int, Field(ge=_STEPS_PER_STRETCH)] = 1024

    name: ClassVar = "ig"
    needs: ClassVar = Ability.GRADIENTS

    def run(self, model: Classifier, texts: Texts, target: int) -> WordScores:
        from captum import attr

        model = cast("TransformerClassifier", model)
        batch = model.tokenizer.batch([texts], model.device)
        ids = batch.inputs["input_ids"]
        text = model.embed(ids)
        baseline = model.embed(ids.masked_fill(batch.text_mask, model.tokenizer.pad_id))
        captum = attr.IntegratedGradients(lambda points: model.log_odds(points, batch, target))

        def integrate(start: float, end: float) -> _Stretch:
            first, last = baseline.lerp(text, start), baseline.lerp(text, end)
            attributions = captum.attribute(
                last,
                baselines=first,
                n_steps=_STEPS_PER_STRETCH,
                internal_batch_size=max(1, _TOKENS_PER_PASS // ids.shape[1]),
            )
            change = model.log_odds(last, batch, target) - model.log_odds(first, batch, target)
            by_token = attributions[0].detach().double().sum(-1).cpu().numpy()
            return _Stretch(start, end, by_token, float(change))

        stretches = [integrate(0.0, 1.0)]
        whole = abs(stretches[0].change)
        # Errors are added without their signs, so that two wrong stretches cannot cancel.
        while (
            sum(stretch.error for stretch in stretches) > self.tolerance * whole
            and (len(stretches) + 1) * _STEPS_PER_STRETCH <= self.max_steps
        ):
            stretches.sort(key=lambda stretch: stretch.error)
            start, end, *_ = stretches.pop()
            stretches += [integrate(start, (start + end) / 2), integrate((start + end) / 2, end)]

        tokens = np.sum([stretch.attributions for stretch in stretches], axis=0)
        gap = abs(tokens.sum() - sum(stretch.change for stretch in stretches))
        return WordScores.of(
            texts,
            target,
            model.tokenizer.align(texts).word_scores(tokens),
            steps=len(stretches) * _STEPS_PER_STRETCH,
            completeness_error=float(gap / max(whole, 1e-9)),
        )
