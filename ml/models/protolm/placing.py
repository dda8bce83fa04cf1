"""Between prototypes and training texts: where prototypes start, and which text names each."""

import warnings
from collections.abc import Callable, Sequence

import torch
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ...data.examples import Example
from ...data.words import text_key
from ...progress import Progress, silent
from ..training.loop import chunks
from .network import PrototypeHead
from .states import States

_CLUSTERING_ROUNDS = 20
_ROWS_AT_ONCE = 4096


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


def starting_points(
    encodings: torch.Tensor,
    examples: Sequence[Example],
    fitting: Sequence[int],
    per_class: int,
    seed: int,
) -> torch.Tensor:
    """For each class in turn, the encodings of distinct texts, one at the heart of each cluster.

    A cluster's centre would not do: it is an average, and many averages share one nearest text.
    """
    points = []
    for label in sorted({example.label for example in examples}):
        distinct = {text_key(examples[p].texts): p for p in fitting if examples[p].label == label}
        members = encodings[list(distinct.values())]
        with warnings.catch_warnings():
            # Texts that the backbone cannot tell apart leave fewer clusters, which does no harm.
            warnings.simplefilter("ignore", ConvergenceWarning)
            clusters = KMeans(per_class, n_init=1, max_iter=_CLUSTERING_ROUNDS, random_state=seed)
            distances = clusters.fit_transform(members.numpy())
        points.append(members[linear_sum_assignment(distances.T)[1]])
    return torch.cat(points)


@torch.no_grad()
def project(head: PrototypeHead, encodings: torch.Tensor, labels: torch.Tensor) -> list[int]:
    """Equation 7: for each prototype, the position of the nearest example of its class."""
    parts = encodings.split(_ROWS_AT_ONCE)
    squared = torch.cat([head.squared_distances(p.to(head.centre.device)).cpu() for p in parts])
    other_class = labels.unsqueeze(1) != head.prototype_labels.cpu()
    return squared.masked_fill(other_class, torch.inf).argmin(0).tolist()
