"""Evaluating whether a Proto-lm is worth explaining, in one pass over the items."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...data.examples import Example, accuracy
from ...data.labels import Labels
from ...data.words import text_key
from ...errors import InputError
from ...progress import Progress
from ..base import Evaluation
from ..hardware import Precision, device, report_out_of_memory
from ..hub import load_encoder, load_tokenizer
from ..huggingface.classifier import open_classifier
from . import measures
from .classifier import ProtoLMClassifier
from .network import similarities
from .placing import mean_state, pooled
from .states import LiveStates

if TYPE_CHECKING:
    from . import ProtoLM

_MAX_PLANES = 3
_BASELINES = {
    "head": "The baseline is the pretrained backbone, with its own classification head.",
    "probe": "The baseline is a linear probe on the mean states of the pretrained backbone, which "
    "has no head for these classes.",
}
_VOTE = (
    "Vote agreement is how often the most frequent class of an item's five nearest prototypes is "
    "the model's output. Where it is low, the prototypes do not explain the model."
)


def evaluate(
    settings: "ProtoLM",
    model: ProtoLMClassifier,
    train: Sequence[Example],
    items: Sequence[Example],
    progress: Progress,
) -> Evaluation:
    head = model.network.head
    squared = torch.from_numpy(model.distances([item.texts for item in items], progress)) ** 2
    outputs = head.logits(squared.to(model.device)).argmax(1).cpu().numpy()
    near = similarities(squared).double().numpy()
    weights = head.w_h.cpu().double().numpy() / head.per_class
    classes = [prototype.label for prototype in model.prototypes]
    gold = np.array([item.label for item in items])
    source, baseline = baseline_accuracy(
        settings, model.labels, train, items, model.starting_means, progress
    )
    figures = {
        "accuracy": accuracy(outputs.tolist(), items),
        "baseline_accuracy": baseline,
        "unique_prototypes": measures.unique_share([text_key(p.texts) for p in model.prototypes]),
        "vote_agreement": measures.vote_agreement(near, classes, outputs),
    }
    details = {
        "prototypes": [asdict(prototype) for prototype in model.prototypes],
        "nearest_to": np.bincount(near.argmax(1), minlength=len(classes)).tolist(),
        "faithfulness": list(measures.faithfulness(near, weights)),
        "planes": list(islice(measures.planes(near, classes, gold, outputs), _MAX_PLANES)),
    }
    return Evaluation(
        outputs.tolist(),
        figures,
        details,
        measures.quality_warnings(figures),
        [_BASELINES[source], _VOTE],
    )


@report_out_of_memory("Lower model.batch_size or model.max_length")
def baseline_accuracy(
    settings: "ProtoLM",
    labels: Labels,
    train: Sequence[Example],
    items: Sequence[Example],
    train_means: torch.Tensor | None,
    progress: Progress,
) -> tuple[str, float]:
    """Return the kind and the accuracy of the baseline on the unmodified backbone.

    The kind is `head` if the backbone has a head for these classes, and otherwise a linear `probe`.
    """

    def as_baseline(activity: str, done: int, total: int) -> None:
        progress("the baseline", done, total)

    try:
        own = open_classifier(
            settings.backbone, labels, settings.classes, settings.max_length, by_order=False
        )
    except InputError:
        if settings.classes:
            raise
    else:
        outputs = own.predict([item.texts for item in items], as_baseline).argmax(1)
        return "head", accuracy(outputs.tolist(), items)
    backbone = load_encoder(settings.backbone).to(device())
    tokenizer = load_tokenizer(settings.backbone, backbone, settings.max_length)

    def means(examples: Sequence[Example]) -> torch.Tensor:
        states = LiveStates(backbone, tokenizer, examples, Precision(device(), mixed=False))
        return pooled(states, mean_state, settings.batch_size, as_baseline)

    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
    seen = means(train) if train_means is None else train_means
    probe.fit(seen.numpy(), [example.label for example in train])
    return "probe", accuracy(probe.predict(means(items).numpy()).tolist(), items)
