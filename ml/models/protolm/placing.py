"""Initialising prototypes from training texts, and projecting them back onto texts."""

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
_CHUNK_ROWS = 4096
_CONFIDENT_SHARE = 0.7
"""The share of a class's correctly classified texts on which its prototypes may start."""


@torch.no_grad()
def pooled(
    states: States,
    pool: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    batch_size: int,
    progress: Progress = silent,
) -> torch.Tensor:
    """Return one vector for each example, pooled from its token states and their mask."""
    order = sorted(range(len(states.lengths)), key=states.lengths.__getitem__)
    vectors = []
    for positions in chunks(order, batch_size):
        vectors.append(pool(*states[positions]).cpu())
        progress("pooling", min(len(vectors) * batch_size, len(order)), len(order))
    return torch.cat(vectors)[torch.tensor(order).argsort()]


def mean_state(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return (states * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True)


def class_directions(encodings: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Return a matrix with a unit column pointing towards the mean of each class."""
    return functional.normalize(encodings.T @ functional.one_hot(labels).float(), dim=0)


def distinct_by_class(examples: Sequence[Example], fitting: Sequence[int]) -> list[list[int]]:
    """Return the positions of each class's distinct texts."""
    return [
        list(
            {text_key(examples[p].texts): p for p in fitting if examples[p].label == label}.values()
        )
        for label in sorted({example.label for example in examples})
    ]


@torch.no_grad()
def most_confident_texts(
    head: PrototypeHead, encodings: torch.Tensor, by_class: Sequence[list[int]]
) -> list[list[int]]:
    """Return the positions of the texts in each class that the head is most confident about.

    A prototype that lies among another class's texts would vote against the model's decisions.
    """
    chosen = []
    for label, members in enumerate(by_class):
        parts = encodings[members].to(head.centre.device).split(_CHUNK_ROWS)
        probabilities = torch.cat(
            [head.logits(head.squared_distances(p)).softmax(1) for p in parts]
        )
        count = max(
            int((probabilities.argmax(1) == label).sum() * _CONFIDENT_SHARE), head.per_class
        )
        most_confident = probabilities[:, label].argsort(descending=True, stable=True)[:count]
        chosen.append([members[index] for index in most_confident.tolist()])
    return chosen


@torch.no_grad()
def initialise_prototypes(
    head: PrototypeHead, encodings: torch.Tensor, by_class: Sequence[list[int]], seed: int
) -> None:
    """Initialise each class's prototypes on its texts, one nearest to each cluster's centre.

    The centre itself would not do: it is an average, and many averages share one nearest text.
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
    """Return the position of each prototype's nearest example of its own class (equation 7)."""
    parts = encodings.split(_CHUNK_ROWS)
    squared = torch.cat([head.squared_distances(p.to(head.centre.device)).cpu() for p in parts])
    other_class = labels.unsqueeze(1) != head.prototype_labels.cpu()
    return squared.masked_fill(other_class, torch.inf).argmin(0).tolist()
