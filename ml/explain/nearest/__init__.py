"""The training examples that are most like the item (Caruana et al. 1999), for any model."""

from collections.abc import Sequence
from itertools import islice
from typing import ClassVar, Literal, Self

from ...data.examples import Example
from ...data.words import Texts, split_words, text_key
from ...errors import InputError
from ...hashing import digest
from ...models.base import Classifier
from ...models.llm.classifier import OneItemClassifier
from ...progress import Progress, silent
from ...settings import setting
from ..example_method import ExampleMethod
from ..shapes import Examples, ShownExample
from .search import search_of


class NearestExamples(ExampleMethod):
    similarity: Literal["auto", "text"] = setting(
        "auto",
        "Measure of similarity",
        choices={"auto": "The model’s own, if it has one", "text": "Of the texts"},
    )
    """`auto` compares the model's own representations, and the texts only where it has none."""
    train_hash: str = ""
    """A digest of the training rows, so that other rows do not reuse stored explanations."""
    _train: Sequence[Example] = ()

    name: ClassVar = "nearest"
    needs: ClassVar = None
    reads_training_rows: ClassVar = True
    items_per_job: ClassVar = 100_000
    """A study has one job, so that only one worker encodes the training rows."""

    def with_training_rows(self, rows: Sequence[Example]) -> Self:
        ordered = sorted(rows, key=lambda example: example.row)
        copy = self.model_copy(update={"train_hash": digest([(e.texts, e.label) for e in ordered])})
        copy._train = ordered
        return copy

    def most_runs(self, texts: Texts) -> int:
        """Return 0, since no prompt is sent. Encoding the item is one run of a local network."""
        return 0

    def run(
        self, model: Classifier, inputs: Sequence[Texts], targets: Sequence[int], progress: Progress
    ) -> list[Examples]:
        is_prompted = isinstance(model, OneItemClassifier)
        if isinstance(model, OneItemClassifier) and model.options:
            raise InputError(
                f"The method {self.name!r} cannot explain items with their own options."
            )
        encoder = None if is_prompted or self.similarity == "text" else model
        return self._nearest(encoder, inputs, targets, progress)

    def run_without_model(self, inputs: Sequence[Texts], targets: Sequence[int]) -> list[Examples]:
        return self._nearest(None, inputs, targets, silent)

    def _nearest(
        self,
        encoder: Classifier | None,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        progress: Progress,
    ) -> list[Examples]:
        if not self._train:
            raise InputError(
                f"The method {self.name!r} needs training examples. Give them as "
                "train=[(text, label), …]."
            )
        search = search_of(encoder, self._train, self.train_hash, progress)
        rankings, results = search.rankings(encoder, inputs, progress), []
        for texts, target, ranked in zip(inputs, targets, rankings, strict=True):
            hidden = self.hidden_keys(texts)
            others = (example for example in ranked if text_key(example.texts) not in hidden)
            if not (shown := [_shown(e, encoder) for e in islice(others, self.count)]):
                raise InputError(
                    "Every training example is one of the items, and would give its label away. "
                    "Give other rows than the items."
                )
            results.append(Examples(target, shown))
        return results


def _shown(example: Example, encoder: Classifier | None) -> ShownExample:
    words = [word.text for word in split_words(example.texts)]
    read = encoder.words_read(example.texts).tolist() if encoder else [True] * len(words)
    return ShownExample(
        list(example.texts), example.label, words, [0.0 if r else None for r in read]
    )
