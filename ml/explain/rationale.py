"""The words that an MRD model selects, as spans."""

from itertools import groupby
from typing import ClassVar, cast

from ..data.words import Texts, split_words
from ..models.base import Ability, Classifier, SelectsWords
from .base import Method, Spans


class Rationale(Method):
    name: ClassVar = "mrd"
    needs: ClassVar = Ability.RATIONALES

    def run(self, model: Classifier, texts: Texts, target: int) -> Spans:
        words, selection = split_words(texts), cast(SelectsWords, model).select([texts])[0]
        spans = []
        for (_, chosen), run in groupby(
            range(len(words)), lambda i: (words[i].segment, selection[i])
        ):
            if chosen:
                positions = list(run)
                spans.append([positions[0], positions[-1] + 1])
        scores = [None if chosen is None else int(chosen) for chosen in selection]
        return Spans(target, [word.text for word in words], scores, spans)
