"""Training Proto-lm, and projecting its prototypes onto training texts."""

import copy
import math
import random
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from torch.nn import functional

from ...data.examples import Example, stratified_sample
from ...data.labels import Labels
from ...errors import InputError
from ...progress import Progress
from ..base import Prototype
from ..hub import device, load_encoder, load_tokenizer
from .classifier import ProtoLMClassifier
from .network import ProtoNetwork, PrototypeHead
from .states import CachedStates, LiveStates, States, chunks

if TYPE_CHECKING:
    from . import ProtoLM

_VALIDATION_SHARE = 0.1
_FEWEST_TO_SPLIT = 200
# Left to itself, cohesion draws a class's prototypes to one point. So they learn at a fraction of
# the last layer's rate, and more slowly still in a long run, to go no further than in a short one.
_PROTOTYPE_RATE = 0.005
_ATTENTION_RATE = 0.01
_FULL_RATE_STEPS = 750
_FEWEST_EPOCHS = 3


def train_protolm(
    settings: "ProtoLM", labels: Labels, examples: Sequence[Example], seed: int, progress: Progress
) -> ProtoLMClassifier:
    per_class = settings.per_class(labels, examples)
    progress("loading", 0, 1)
    torch.manual_seed(seed)
    backbone = load_encoder(settings.backbone).to(device())
    tokenizer = load_tokenizer(settings.backbone, backbone, settings.max_length)
    targets = torch.tensor([example.label for example in examples])

    cached = CachedStates(backbone, tokenizer, examples, progress)
    head = _starting_head(cached.means(), targets, len(labels), per_class, seed)
    network = ProtoNetwork(backbone, head.to(backbone.device))
    states = LiveStates(backbone, tokenizer, examples) if settings.finetune else cached
    _fit(network, states, examples, settings, seed, progress)

    model = ProtoLMClassifier(network, tokenizer, labels)
    model.prototypes = [
        Prototype(example.label, example.row, example.texts, model.attention(example.texts))
        for example in (examples[position] for position in project(head, states, targets))
    ]
    return model


def _starting_head(
    means: torch.Tensor, targets: torch.Tensor, classes: int, per_class: int, seed: int
) -> PrototypeHead:
    """A head whose prototypes are the cluster centres of each class, and so start apart."""
    head = PrototypeHead(means.shape[1], classes, per_class)
    head.centre.copy_(means.mean(0))
    encodings = functional.normalize(means - head.centre, dim=-1)
    with warnings.catch_warnings():
        # Repeated texts can leave fewer distinct clusters, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        clusters = [
            KMeans(per_class, n_init=1, random_state=seed).fit(encodings[targets == label].numpy())
            for label in range(classes)
        ]
    centres = torch.cat([torch.from_numpy(cluster.cluster_centers_) for cluster in clusters])
    head.prototypes.data.copy_(functional.normalize(centres, dim=-1))
    return head


def _fit(
    network: ProtoNetwork,
    states: States,
    examples: Sequence[Example],
    settings: "ProtoLM",
    seed: int,
    progress: Progress,
) -> None:
    """Train, and keep the epoch with the least cross-entropy on rows held out from training."""
    head = network.head
    targets = torch.tensor([example.label for example in examples], device=head.centre.device)
    fitting, validation = _split(examples, seed)
    trained = network if settings.finetune else head
    rng = random.Random(seed)
    steps = math.ceil(len(fitting) / settings.batch_size)
    fewest_steps = 0 if settings.finetune else _FULL_RATE_STEPS
    epochs = settings.epochs or max(_FEWEST_EPOCHS, math.ceil(fewest_steps / steps))
    optimiser = _optimiser(network, settings, epochs * steps)
    best_loss, best_weights = math.inf, None
    for epoch in range(epochs):
        trained.train()
        rng.shuffle(fitting)
        for step, positions in enumerate(chunks(fitting, settings.batch_size), 1):
            reading = head(*states[positions])
            loss = head.loss(reading, targets[positions], settings.k, settings.lambdas)
            if not loss.isfinite():
                raise InputError("Training diverged. Lower model.learning_rate.")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            progress("training", epoch * steps + step, epochs * steps)
        trained.eval()
        if validation:
            with torch.no_grad():
                logits = torch.cat([head(*states[chunk]).logits for chunk in chunks(validation)])
            if (held_out := functional.cross_entropy(logits, targets[validation])) < best_loss:
                best_loss, best_weights = float(held_out), copy.deepcopy(trained.state_dict())
    if best_weights is not None:
        trained.load_state_dict(best_weights)


def _split(examples: Sequence[Example], seed: int) -> tuple[list[int], list[int]]:
    """The positions to fit and to validate on. A small set has none to spare."""
    size = round(len(examples) * _VALIDATION_SHARE) if len(examples) >= _FEWEST_TO_SPLIT else 0
    held_out = set(stratified_sample(examples, size, seed))
    return (
        [position for position, example in enumerate(examples) if example not in held_out],
        [position for position, example in enumerate(examples) if example in held_out],
    )


def _optimiser(network: ProtoNetwork, settings: "ProtoLM", steps: int) -> torch.optim.Optimizer:
    slowing = min(1, _FULL_RATE_STEPS / steps)
    head, rate = network.head, settings.learning_rate
    groups = [
        {"params": [head.w_h], "lr": rate},
        {"params": [*head.psi.parameters(), head.w_nu], "lr": rate * _ATTENTION_RATE},
        {"params": [head.prototypes], "lr": rate * _PROTOTYPE_RATE * slowing},
    ]
    if settings.finetune:
        backbone = list(network.backbone.parameters())
        groups.append({"params": backbone, "lr": settings.backbone_learning_rate})
    return torch.optim.Adam(groups)


@torch.no_grad()
def project(head: PrototypeHead, states: States, targets: torch.Tensor) -> list[int]:
    """Equation 7: for each prototype, the position of the nearest example of its class."""
    everything = chunks(range(len(targets)))
    squared = torch.cat([head(*states[chunk]).squared_distances.cpu() for chunk in everything])
    other_class = targets.unsqueeze(1) != head.prototype_labels.cpu()
    return squared.masked_fill(other_class, torch.inf).argmin(0).tolist()
