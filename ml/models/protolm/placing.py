"""Between prototypes and training texts: where prototypes start, and which text names each."""

import warnings
from collections.abc import Callable, Sequence

import torch
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from torch.nn import functional

from ...data.examples import Example
from ...data.words import text_key
from ...progress import Progress, silent
from ..training.loop import chunks
from .network import PrototypeHead
from .states import States

_CLUSTERING_ROUNDS = 20
_ROWS_AT_ONCE = 4096
_SUREST_SHARE = 0.7
"""Of the texts that are classified rightly."""


@torch.no_grad()
def pooled(
    states: States,
    pool: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    batch_size: int,
    progress: Progress = silent,
) -> torch.Tensor:
    """One vector for each example, from its token states and their mask."""
    order = sorted(range(len(states.lengths)), key=states.lengths.__getitem__)
    vectors = []
    for positions in chunks(order, batch_size):
        vectors.append(pool(*states[positions]).cpu())
        progress("pooling", min(len(vectors) * batch_size, len(order)), len(order))
    return torch.cat(vectors)[torch.tensor(order).argsort()]


def mean_state(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (states * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True)


def class_directions(encodings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """A unit column towards the mean of each class."""
    return functional.normalize(encodings.T @ functional.one_hot(labels).float(), dim=0)


def distinct_by_class(examples: Sequence[Example], fitting: Sequence[int]) -> list[list[int]]:
    """For each class, the positions of its distinct texts."""
    return [
        list(
            {text_key(examples[p].texts): p for p in fitting if examples[p].label == label}.values()
        )
        for label in sorted({example.label for example in examples})
    ]


@torch.no_grad()
def typical(
    head: PrototypeHead, encodings: torch.Tensor, by_class: Sequence[list[int]]
) -> list[list[int]]:
    """Of each class, the texts that the head is surest of.

    A prototype that lies among another class's texts would vote against the model's decisions.
    """
    chosen = []
    for label, members in enumerate(by_class):
        parts = encodings[members].to(head.centre.device).split(_ROWS_AT_ONCE)
        chances = torch.cat([head.logits(head.squared_distances(p)).softmax(1) for p in parts])
        count = max(int((chances.argmax(1) == label).sum() * _SUREST_SHARE), head.per_class)
        surest = chances[:, label].argsort(descending=True, stable=True)[:count]
        chosen.append([members[index] for index in surest.tolist()])
    return chosen


@torch.no_grad()
def place(
    head: PrototypeHead, encodings: torch.Tensor, by_class: Sequence[list[int]], seed: int
) -> None:
    """Start each class's prototypes on some of these texts, one at the heart of each cluster.

    A cluster's centre would not do: it is an average, and many averages share one nearest text.
    """
    points = []
    for positions in by_class:
        members = encodings[positions].to(head.centre.device)
        clusters = KMeans(head.per_class, n_init=1, max_iter=_CLUSTERING_ROUNDS, random_state=seed)
        with warnings.catch_warnings():
            # Texts that the backbone cannot tell apart leave fewer clusters, which does no harm.
            warnings.simplefilter("ignore", ConvergenceWarning)
            distances = clusters.fit_transform(head.stretched(members).cpu().numpy())
        points.append(members[linear_sum_assignment(distances.T)[1].tolist()])
    head.start_from(torch.cat(points))


@torch.no_grad()
def project(head: PrototypeHead, encodings: torch.Tensor, labels: torch.Tensor) -> list[int]:
    """Equation 7: for each prototype, the position of the nearest example of its class."""
    parts = encodings.split(_ROWS_AT_ONCE)
    squared = torch.cat([head.squared_distances(p.to(head.centre.device)).cpu() for p in parts])
    other_class = labels.unsqueeze(1) != head.prototype_labels.cpu()
    return squared.masked_fill(other_class, torch.inf).argmin(0).tolist()
