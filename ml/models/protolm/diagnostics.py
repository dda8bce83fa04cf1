"""Figures that show whether a Proto-lm is worth explaining."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...data.examples import Example, accuracy
from ...data.labels import Labels
from ...errors import InputError
from ...progress import silent
from ..base import Classifier, HasPrototypes, Prototype
from ..hub import device, load_encoder, load_tokenizer
from ..huggingface.classifier import open_classifier
from .states import CachedStates

if TYPE_CHECKING:
    from . import ProtoLM

_VOTERS = 5


def diagnose(
    settings: "ProtoLM", model: Classifier, train: Sequence[Example], items: Sequence[Example]
) -> dict[str, float]:
    if not isinstance(model, HasPrototypes):
        raise TypeError("Only a model with prototypes can be diagnosed.")
    inputs = [item.texts for item in items]
    nearest = model.distances(inputs).argsort(axis=1, kind="stable")[:, :_VOTERS]
    # In a tie, most_common keeps the class that came first, which is the nearer one.
    votes = [
        Counter(model.prototypes[i].label for i in row).most_common(1)[0][0] for row in nearest
    ]
    return {
        "baseline_accuracy": _baseline_accuracy(settings, model.labels, train, items),
        "unique_prototypes": unique_share(model.prototypes),
        "vote_agreement": float((model.predict(inputs).argmax(1) == votes).mean()),
    }


def unique_share(prototypes: Sequence[Prototype]) -> float:
    """The share of prototypes whose text names no other prototype."""
    uses = Counter(prototype.texts for prototype in prototypes)
    return fmean(uses[prototype.texts] == 1 for prototype in prototypes)


def _baseline_accuracy(
    settings: "ProtoLM", labels: Labels, train: Sequence[Example], items: Sequence[Example]
) -> float:
    """The backbone's own head where it has one for these classes, else a linear probe."""
    try:
        own = open_classifier(settings.backbone, labels, None, settings.max_length, by_order=False)
    except InputError:
        backbone = load_encoder(settings.backbone).to(device())
        tokenizer = load_tokenizer(settings.backbone, backbone, settings.max_length)
        seen, unseen = (
            CachedStates(backbone, tokenizer, examples, silent).means().numpy()
            for examples in (train, items)
        )
        probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
        return accuracy(probe.fit(seen, [e.label for e in train]).predict(unseen).tolist(), items)
    return accuracy(own.predict([item.texts for item in items]).argmax(1).tolist(), items)
