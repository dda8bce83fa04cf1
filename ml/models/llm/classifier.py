"""A language model with a prompt, as a classifier.

An input is the item's texts, followed by its own options if the study's items have any.
"""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...data.labels import Labels
from ...data.words import Texts, split_words
from ...errors import InputError
from ...progress import Progress, silent
from ..base import Classifier
from .backend import LanguageModel
from .choices import ChoicePrompt, OfferedChoices, PromptedAnswer
from .prompts import OPTIONS, FilledPrompt, fill, placeholders
from .replies import Conversation, LanguageReply, Message, assistant, user

if TYPE_CHECKING:
    from . import LLM

EXAMPLES_FILE = "examples.json"
NO_PROBABILITIES = "The endpoint gives no log-probabilities, so the model has no confidence"

WorkedExample = tuple[Texts, int]
"""An input with its right answer, which the prompt shows before the item."""


class PromptedClassifier(Classifier):
    def __init__(
        self, model: LanguageModel, kind: "LLM", labels: Labels, examples: Sequence[WorkedExample]
    ) -> None:
        self.model, self.kind, self.labels = model, kind, labels
        self.examples = [(tuple(texts), label) for texts, label in examples]
        self.abilities = kind.abilities

    @cached_property
    def hash(self) -> str:
        return self.kind.prompted_hash(self.model.hash, self.labels, self.examples)

    def save(self, folder: Path) -> None:
        self.model.save(folder)
        (folder / EXAMPLES_FILE).write_text(json.dumps(self.examples), encoding="utf-8")

    def split(self, texts: Texts) -> tuple[Texts, Texts]:
        """Return an input's texts and its options."""
        inputs = self.kind.inputs
        if len(texts) != inputs.texts + inputs.options:
            options = f" and then {inputs.options} options" * bool(inputs.options)
            raise InputError(
                f"The model's prompt takes {inputs.texts} text(s){options}, and was given "
                f"{len(texts)} in all."
            )
        if inputs.options and sum(map(bool, texts[inputs.texts :])) < 2:
            raise InputError("An item needs at least two options that are not empty.")
        return texts[: inputs.texts], texts[inputs.texts :]

    def choices(self, texts: Texts, *, is_reversed: bool = False) -> OfferedChoices:
        options = self.split(texts)[1]
        return OfferedChoices.of(
            options or self.labels.names, is_lettered=bool(options), is_reversed=is_reversed
        )

    def question(self, texts: Texts, choices: OfferedChoices, template: str) -> FilledPrompt:
        defuse, fields = self.model.defuse, self.kind.fields
        values = fields.values(self.split(texts)[0], defuse) | {OPTIONS: defuse(choices.listing())}
        return fill(fields.expand(template), values)

    @property
    def opening(self) -> Conversation:
        system: Message = {"role": "system", "content": self.kind.system or ""}
        return [system] if self.kind.system else []

    def prompt(self, texts: Texts, *, is_reversed: bool = False) -> ChoicePrompt:
        """Return the conversation that asks for an answer, after the worked examples."""
        messages = self.opening
        for shown, label in [*self.examples, (texts, None)]:
            choices = self.choices(shown, is_reversed=is_reversed)
            messages.append(user(self.question(shown, choices, self.kind.answer_template).text))
            if label is not None:
                messages.append(assistant(choices.name_of(label)))
        return ChoicePrompt(messages, choices)

    def answers(
        self, inputs: Sequence[Texts], progress: Progress = silent, *, is_reversed: bool = False
    ) -> list[PromptedAnswer]:
        prompts = [self.prompt(texts, is_reversed=is_reversed) for texts in inputs]
        return self.model.choose(prompts, self.kind.max_tokens, progress)

    def write(self, prompts: Sequence[Conversation], progress: Progress) -> list[LanguageReply]:
        return self.model.write(prompts, self.kind.max_tokens, progress)

    def predict(self, inputs: Sequence[Texts], progress: Progress = silent) -> np.ndarray:
        """Return class probabilities. The row of an input without an answer is all NaN."""
        answers = self.answers(inputs, progress)
        rows = np.full((len(inputs), len(self.labels)), np.nan)
        for row, texts, answer in zip(rows, inputs, answers, strict=True):
            if answer.probabilities:
                row[:] = 0
                row[list(self.choices(texts).classes)] = answer.probabilities
        if np.isnan(rows).all() and any(answer.output is not None for answer in answers):
            raise InputError(f"{NO_PROBABILITIES}, and no word scores can be made for it.")
        return rows

    def words_read(self, texts: Texts) -> np.ndarray:
        """Return whether each word is in a field that the prompt has."""
        fields = self.kind.fields
        asked = placeholders(fields.expand(self.kind.answer_template))
        words = split_words(texts[: fields.count])
        return np.array([fields.names[word.segment] in asked for word in words], dtype=bool)


class OneItemClassifier(Classifier):
    """A prompted model with one item's options fixed, for methods that vary the item's words."""

    def __init__(self, prompted: PromptedClassifier, options: Texts) -> None:
        self.prompted, self.options = prompted, options
        self.labels, self.abilities = prompted.labels, prompted.abilities
        self.unanswered = 0
        """The number of varied inputs to which the model gave no answer."""

    @property
    def hash(self) -> str:
        return self.prompted.hash

    def predict(self, inputs: Sequence[Texts], progress: Progress = silent) -> np.ndarray:
        """Return class probabilities, which are equal for an input without an answer."""
        rows = self.prompted.predict([texts + self.options for texts in inputs], progress)
        is_missing = np.isnan(rows).any(1)
        is_offered = np.array([bool(text) for text in self.options or self.labels.names])
        rows[is_missing] = is_offered / is_offered.sum()
        self.unanswered += int(is_missing.sum())
        return rows

    def words_read(self, texts: Texts) -> np.ndarray:
        return self.prompted.words_read(texts)

    def save(self, folder: Path) -> None:
        self.prompted.save(folder)
