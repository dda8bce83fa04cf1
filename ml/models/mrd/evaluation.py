"""Evaluating an MRD model: the words selected in the items, and the predictions from them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...data.examples import Example, accuracy
from ...progress import Progress
from ..base import Evaluation
from . import LEARNED_INSTEAD
from .classifier import MrdClassifier
from .selections import collapse_warnings, no_effect_warnings, overlap, selected_share

if TYPE_CHECKING:
    from . import MRD

_PARTS = (
    "Accuracy is the predictor's on the full text. The highlight is the selected words alone, and "
    "the complement is the text without them."
)


def evaluate(
    settings: "MRD", model: MrdClassifier, items: Sequence[Example], progress: Progress
) -> Evaluation:
    inputs = [item.texts for item in items]
    outputs = model.predict(inputs, progress).argmax(1).tolist()
    selections = model.select(inputs, progress)
    from_highlight, from_complement = model.predict_parts(inputs, progress)
    figures = {
        "accuracy": accuracy(outputs, items),
        "selected": selected_share(selections),
    }
    if found := overlap(selections, [item.rationale for item in items]):
        figures |= {"f1": found.f1, "precision": found.precision, "recall": found.recall}
    figures |= {
        "highlight_accuracy": accuracy(from_highlight.tolist(), items),
        "complement_accuracy": accuracy(from_complement.tolist(), items),
    }
    warnings = collapse_warnings(selections, settings.sparsity)
    if settings.objective == "mrd" and not warnings:
        warnings = no_effect_warnings(outputs, from_complement.tolist())
    if settings.has_pretrained_embeddings and model.has_learned_embeddings:
        warnings.append(LEARNED_INSTEAD)
    return Evaluation(outputs, figures, {"selections": selections}, warnings, [_PARTS])
