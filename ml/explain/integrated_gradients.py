"""Integrated Gradients (Sundararajan et al. 2017), with adaptive steps.

The path runs from a blank in place of every word to the text itself. A fixed number of steps often
misses a sharp turn in the model's output, and wastes most of them where it is flat. Each step gives
the output as well as its gradient, so the completeness error of every interval is known. The worst
intervals are halved, reusing the steps already taken, until the total is within tolerance.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, cast

import numpy as np
from pydantic import Field

from ..data.words import Texts
from ..models.base import Ability, Classifier
from ..models.llm.classifier import OneItemClassifier
from ..progress import Progress
from ..settings import setting
from .base import Method
from .shapes import WordScores

if TYPE_CHECKING:
    import torch

    from ..models.tokens import Alignment, Batch
    from ..models.transformer import TransformerClassifier

_FIRST_STEPS = np.linspace(0, 1, 9).tolist()


class IntegratedGradients(Method):
    tolerance: Annotated[float, Field(gt=0, le=1)] = setting(0.01, "Completeness tolerance")
    max_steps: Annotated[int, Field(ge=16)] = setting(1024, "Most integration steps")
    baseline: Literal["auto", "token", "mean"] = setting(
        "auto",
        "Baseline for an absent word",
        choices={"auto": "Automatic", "token": "A special token", "mean": "The mean embedding"},
    )
    """What stands for an absent word: the model's blank token, or its mean embedding.

    `auto` takes the token, unless its embedding is zero and feeds a normalisation layer.
    """

    format1_values: ClassVar = {"baseline": "token"}
    name: ClassVar = "ig"
    needs: ClassVar = Ability.GRADIENTS
    items_per_batch: ClassVar = 16
    items_per_job: ClassVar = 5

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[WordScores]:
        from ..models.blank_embeddings import choose_blank

        if isinstance(model, OneItemClassifier):
            pairs = zip(inputs, targets, strict=True)
            return [self._through_prompt(model, *pair, progress) for pair in pairs]
        model = cast("TransformerClassifier", model)
        used, blank = choose_blank(
            self.baseline,
            model.network.backbone.get_input_embeddings(),
            model.tokenizer.pad_id,
            model.optimized_network,
            partial(_run_on_blanks, model),
        )
        paths = [_Path(tokens) for tokens in model.tokenizer.lengths(inputs)]
        while steps := [
            (item, place)
            for item, path in enumerate(paths)
            for place in path.next_steps(self.tolerance, self.max_steps)
        ]:
            step = partial(_step, model, blank, [(targets[item], place) for item, place in steps])
            texts_of_steps = [inputs[item] for item, _ in steps]
            rows = model.in_batches(step, texts_of_steps, progress, gradients=True)
            for (item, place), row in zip(steps, rows, strict=True):
                paths[item].add(place, row)
        return [
            path.word_scores(texts, target, model.tokenizer.align(texts), used)
            for texts, target, path in zip(inputs, targets, paths, strict=True)
        ]

    def _through_prompt(
        self, model: OneItemClassifier, texts: Texts, target: int, progress: Progress
    ) -> WordScores:
        from ..models.llm.gradients import PromptPath

        prompt = PromptPath(model, texts, target, self.baseline)
        path = _Path(prompt.tokens)
        while places := path.next_steps(self.tolerance, self.max_steps):
            for place, row in zip(places, prompt.rows(places, progress), strict=True):
                path.add(place, row)
        return path.word_scores(texts, target, prompt.alignment, prompt.baseline_used)


def convergence_advice(settings: Mapping[str, Any]) -> str:
    """Return what could help an explanation with these recorded settings to reach its tolerance."""
    # Halving an interval takes two steps.
    if settings["steps"] + 2 > settings["max_steps"]:
        return "Raise explain.ig.max_steps, or explain.ig.tolerance."
    # The intervals at fault were already as narrow as they can be.
    if settings.get("baseline_used") != "mean":
        return 'The output jumps, so more steps cannot help. Set explain.ig.baseline = "mean".'
    return "The output jumps, so more steps cannot help. Leave out 'ig', or raise its tolerance."


def _run_on_blanks(model: "TransformerClassifier", blank: "torch.Tensor") -> None:
    def outputs(positions: list[int], batch: "Batch") -> "torch.Tensor":
        return model.log_odds(_with_blanks(model, batch, blank), batch, [0])

    model.in_batches(outputs, [("a",)])


def _with_blanks(
    model: "TransformerClassifier", batch: "Batch", blank: "torch.Tensor"
) -> "torch.Tensor":
    return model.embed(batch.inputs["input_ids"]).where(~batch.text_mask.unsqueeze(-1), blank)


def _step(
    model: "TransformerClassifier",
    blank: "torch.Tensor",
    steps: Sequence[tuple[int, float]],
    positions: list[int],
    batch: "Batch",
) -> Any:
    """Return a row for each step on a path: the output, then each token's part of the slope."""
    import torch

    targets, places = zip(*(steps[position] for position in positions), strict=True)
    baseline = _with_blanks(model, batch, blank)
    span = model.embed(batch.inputs["input_ids"]) - baseline
    points = (baseline + span * span.new_tensor(places)[:, None, None]).requires_grad_()
    outputs = model.log_odds(points, batch, targets)
    (gradients,) = torch.autograd.grad(outputs.sum(), points)
    return torch.column_stack([outputs, (gradients * span).sum(-1)])


class _Path:
    """One input's integration path.

    Each interval has three steps, at its ends and middle, for Simpson's rule.
    """

    def __init__(self, tokens: int) -> None:
        self.steps: dict[float, np.ndarray] = {}
        self._tokens = tokens

    def add(self, place: float, row: np.ndarray) -> None:
        self.steps[place] = row[: 1 + self._tokens].astype(float)

    def next_steps(self, tolerance: float, max_steps: int) -> list[float]:
        if not self.steps:
            return _FIRST_STEPS
        places = np.array(sorted(self.steps))
        rows = np.array([self.steps[place] for place in places])
        widths, slopes = np.diff(places[::2]), rows[:, 1:]
        self.integrals = widths[:, None] / 6 * (slopes[:-1:2] + 4 * slopes[1::2] + slopes[2::2])
        self._changes = np.diff(rows[::2, 0])
        # Absolute errors are summed, so that errors in two intervals cannot cancel.
        errors = np.abs(self.integrals.sum(1) - self._changes) * slopes.any()
        order = errors.argsort(kind="stable")
        too_many = errors[order].cumsum() > tolerance * abs(self._changes.sum())
        halved = order[too_many & (widths[order] > 1e-6)][::-1][: (max_steps - len(places)) // 2]
        return [places[2 * i] + widths[i] * quarter for i in halved for quarter in (0.25, 0.75)]

    def word_scores(
        self, texts: Texts, target: int, alignment: "Alignment", baseline_used: str
    ) -> WordScores:
        scores, error = alignment.word_scores(self.integrals.sum(0)), self.completeness_error()
        return WordScores.of(
            texts,
            target,
            scores,
            steps=len(self.steps),
            completeness_error=error,
            baseline_used=baseline_used,
        )

    def completeness_error(self) -> float:
        """Return the gap between the scores' sum and the output's change, relative to that."""
        if not self.integrals.any():
            return 0.0
        change = self._changes.sum()
        return float(abs(self.integrals.sum() - change) / max(abs(change), 1e-9))
