"""Comprehensiveness and sufficiency (DeYoung et al. 2020), each with a random baseline."""

import math
from collections.abc import Sequence

import numpy as np

from ..data.words import Texts, delete_words, split_words
from ..hashing import digest
from ..models.base import Classifier
from ..models.llm.classifier import OneItemClassifier, PromptedClassifier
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
    *,
    is_selection: bool = False,
) -> list[dict[str, float] | None]:
    """Return the drop in each input's target probability, averaged over `PERCENTAGES`.

    Comprehensiveness deletes the top words, and sufficiency keeps only those. A selection has no
    ranking, so its words are taken all at once, against as many random draws as there are
    percentages. The result is None for an input without words.
    """
    perturbed = [
        _perturbed_inputs(texts, its, seed, is_selection)
        for texts, its in zip(inputs, scores, strict=True)
    ]
    if not (distinct := list(dict.fromkeys(texts for its in perturbed for texts in its))):
        return [None] * len(inputs)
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


def faithfulness_of_given(
    model: Classifier,
    texts: Texts,
    target: int,
    scores: Sequence[float | None],
    seed: int,
    progress: Progress = silent,
    *,
    is_selection: bool,
) -> dict[str, float] | None:
    """Return the faithfulness of scores that may have been made without regard to a length limit.

    The model decides which words are read. One that it reads, but that has no score, ranks last.
    Tied words are ranked at random, or coarse scores would be credited for the text's own order.
    """
    if isinstance(model, PromptedClassifier):
        texts, options = model.split(texts)
        model = OneItemClassifier(model, options)
    read = [
        (-math.inf if score is None else score) if is_read else None
        for score, is_read in zip(scores, model.words_read(texts), strict=True)
    ]
    ranking = read if is_selection else _untied(read, digest("ties", seed, texts))
    return faithfulness_of(
        model, [texts], [target], [ranking], seed, progress, is_selection=is_selection
    )[0]


def _untied(scores: Sequence[float | None], seed: str) -> list[float | None]:
    """Return each score's rank from the lowest up, with ties in a random order."""
    shuffled = np.random.default_rng(int(seed[:16], 16)).permutation(len(scores)).tolist()
    order = sorted(shuffled, key=lambda place: scores[place] or 0)
    ranks = {place: rank for rank, place in enumerate(order)}
    return [None if score is None else ranks[place] for place, score in enumerate(scores)]


def _perturbed_inputs(
    texts: Texts, scores: Sequence[float | None], seed: int, is_selection: bool
) -> list[Texts]:
    """Return the whole input, then one perturbed input for each percentage and measure."""
    read = [place for place, score in enumerate(scores) if score is not None]
    if not read:
        return []
    words = split_words(texts)
    ranked = sorted(read, key=lambda place: -(scores[place] or 0))
    selected = sum((score or 0) > 0 for score in scores)
    # The seed depends on the text, so every method is compared with the same random words.
    rng = np.random.default_rng(int(digest(seed, texts)[:16], 16))

    def keeping(kept: Sequence[int]) -> Texts:
        # Unread words are deleted too, or deleting others would bring them within the length limit.
        return delete_words(texts, words, set(range(len(words))) - set(kept))

    perturbed = [keeping(read)]
    for percent in PERCENTAGES:
        size = selected if is_selection else math.ceil(len(read) * percent / 100)
        for order in (ranked, rng.permutation(read).tolist()):
            perturbed += [keeping(order[size:]), keeping(order[:size])]
    return perturbed
