"""Comprehensiveness and sufficiency of word scores (DeYoung et al.

2020), with a random baseline.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..data.words import Texts, delete_words, split_words
from ..hashing import digest
from ..models.base import Classifier
from ..progress import Progress, silent

PERCENTAGES = (1, 5, 10, 20, 50)
MEASURES = ("comprehensiveness", "sufficiency", "random_comprehensiveness", "random_sufficiency")


def faithfulness_of(
    model: Classifier,
    inputs: Sequence[Texts],
    targets: Sequence[int],
    scores: Sequence[Sequence[float | None]],
    seed: int = 0,
    progress: Progress = silent,
) -> list[dict[str, float] | None]:
    """Return the drop in each input's target probability, averaged over `PERCENTAGES`.

    Comprehensiveness deletes the top words, and sufficiency keeps only those. The result is None
    for an input without words.
    """
    perturbed = [
        _perturbed_inputs(texts, its, seed) for texts, its in zip(inputs, scores, strict=True)
    ]
    distinct = list(dict.fromkeys(texts for its in perturbed for texts in its))
    outputs = dict(zip(distinct, model.predict(distinct, progress), strict=True))
    results: list[dict[str, float] | None] = []
    for its, target in zip(perturbed, targets, strict=True):
        if not its:
            results.append(None)
            continue
        whole, *parts = (outputs[texts][target] for texts in its)
        drops = whole - np.reshape(parts, (len(PERCENTAGES), len(MEASURES))).mean(0)
        results.append(dict(zip(MEASURES, drops.tolist(), strict=True)))
    return results


def _perturbed_inputs(texts: Texts, scores: Sequence[float | None], seed: int) -> list[Texts]:
    """Return the whole input, then one perturbed input for each percentage and measure."""
    read = [place for place, score in enumerate(scores) if score is not None]
    if not read:
        return []
    words = split_words(texts)
    ranked = sorted(read, key=lambda place: -(scores[place] or 0))
    # The seed depends on the text, so every method is compared with the same random words.
    rng = np.random.default_rng(int(digest(seed, texts)[:16], 16))

    def keeping(kept: Sequence[int]) -> Texts:
        # Unread words are deleted too, or deleting others would bring them within the length limit.
        return delete_words(texts, words, set(range(len(words))) - set(kept))

    perturbed = [keeping(read)]
    for percent in PERCENTAGES:
        size = math.ceil(len(read) * percent / 100)
        for order in (ranked, rng.permutation(read).tolist()):
            perturbed += [keeping(order[size:]), keeping(order[:size])]
    return perturbed
