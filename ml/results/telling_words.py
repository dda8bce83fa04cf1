"""A leakage rule for written explanations: going by the one word that best tells the output."""

import re
from collections.abc import Sequence

import numpy as np

from ..pages.blocks.base import LeakRule

_FEWEST_USES = 3
_MOST_WORDS = 500


def telling_word_rule(explanations: Sequence[str], outputs: Sequence[str]) -> LeakRule:
    """Guess each output by whether its explanation has one word, chosen on the other items.

    This finds a synonym or a stock phrase that stands in for a class whose name is hidden.
    """
    words = [set(re.findall(r"\w+", explanation.casefold())) for explanation in explanations]
    vocabulary, uses = np.unique([word for own in words for word in own], return_counts=True)
    common = vocabulary[[i for i in np.argsort(-uses, kind="stable") if uses[i] >= _FEWEST_USES]]
    guesses: list[str | None] = [None] * len(outputs)
    if len(common):
        has = np.array([[word in own for word in common[:_MOST_WORDS]] for own in words], dtype=int)
        names, classes = np.unique(outputs, return_inverse=True)
        # For each word, these count the items of each class that lack it and that have it.
        sides = np.eye(2, dtype=int)[has]
        counts = np.stack([sides[classes == c].sum(0) for c in range(len(names))], axis=-1)
        for item, own in enumerate(classes):
            others = counts.copy()
            others[:, :, own] -= sides[item]
            best = others.max(2).sum(1).argmax()
            guesses[item] = str(names[others[best, has[item, best]].argmax()])
    return LeakRule("go by one telling word in the explanation", guesses, is_fitted=True)
