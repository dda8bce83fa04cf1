"""An adapter from a Hugging Face sequence classifier to the `Classifier` interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ...data.labels import Labels
from ...errors import InputError
from ..hub import load_classifier, load_tokenizer
from ..tokens import Batch
from ..transformer import TransformerClassifier
from .classes import match_classes, output_names


class _Network(nn.Module):
    reads_first_token = True
    """The head reads only the first token in every model family that has a lean encoder."""

    def __init__(self, backbone: Any, order: list[int]) -> None:
        super().__init__()
        self.backbone = backbone
        self.order = order

    def forward(self, batch: Batch) -> torch.Tensor:
        logits = self.backbone(**batch.inputs).logits
        if logits.shape[1] == 1:
            # The softmax of these two logits equals the sigmoid of the single logit.
            logits = torch.cat([-logits / 2, logits / 2], dim=1)
        return logits[:, self.order]


class HuggingFaceClassifier(TransformerClassifier):
    @property
    def head(self) -> list[str]:
        """Return the model's own names for its outputs, in its own order."""
        return output_names(self.network.backbone.config.id2label)

    def identity(self) -> object:
        return self.network.order

    def save(self, folder: Path) -> None:
        self.network.backbone.save_pretrained(folder)
        self.tokenizer.save(folder)


def open_classifier(
    source: str,
    labels: Labels | None,
    classes: Sequence[str] | None,
    max_length: int | None,
    *,
    by_order: bool = True,
    is_saved: bool = False,
) -> HuggingFaceClassifier:
    """Load a classifier. One that `is_saved` was accepted once, and a study may depend on it."""
    if (model := load_classifier(source)) is None:
        raise InputError(
            f"The model {source!r} has no trained classification head, so its outputs would be "
            "noise. Name a fine-tuned classifier, or train on this one with kind = 'protolm'."
        )
    problem = model.config.problem_type
    if model.config.num_labels > 1 and problem in ("multi_label_classification", "regression"):
        raise InputError(
            f"The model {source!r} is for {problem}, so it does not choose one class for a text. "
            "Name one that does, or bring your own predictions with kind = 'external'."
        )
    if problem == "regression" and not is_saved:
        raise InputError(
            f"The model {source!r} is for regression: its one output is a score, and not the "
            "log-odds of a class. Name a classifier, or turn its scores into classes yourself and "
            "bring them with kind = 'external'."
        )
    head = output_names(model.config.id2label)
    if labels is None:
        values = tuple(str(index) for index in range(max(len(head), 2)))
        labels = Labels(values, tuple(head) if len(head) > 1 else values)
        order = list(range(len(labels)))
    else:
        order = match_classes(head, labels, classes, by_order=by_order)
    tokenizer = load_tokenizer(source, model, max_length)
    return HuggingFaceClassifier(_Network(model, order), tokenizer, labels)
