"""The base class of methods that ask a language model for an explanation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, ClassVar

from ...data.words import Texts, split_words
from ...models.base import Ability
from ...models.llm import PromptText
from ...models.llm.choices import OfferedChoices
from ...models.llm.classifier import PromptedClassifier
from ...models.llm.replies import Conversation, Exchange, assistant, user
from ...progress import Progress
from ..base import Method
from ..shapes import Result

_OPENING_WORDS = 4
_LETTER_REFERENCE = re.compile(
    r"(?:\b(?:[Oo]ption:?|[Cc]hoice:?|[Aa]nswer)\s+\**"
    r"|\b(?:[Aa]nswer|[Oo]ption|[Cc]hoice|one)\**(?: is:?|:| would be)[\s*]+"
    r"(?![AI] (?!because|since|is\b)\w)"
    r"|(?<![\w)])(?=\([A-Z]\))|\*\*(?=[A-Z]\.?\*\*)|(?:^|(?<=\n))[ *-]*(?=[A-Z][.)](?:\s|$))"
    r"|\b(?=[A-Z] is (?:the |not )?(?:correct|incorrect|right|wrong|best|answer)\b))"
    r"(?P<written>\((?P<bracketed>[A-Z])\)|(?P<bare>[A-Z])(?![\w'’-]))"
)
"""A mention of an option by its letter, such as `option B`, `(B)`, or `B.` opening a line."""


class PromptedMethod(Method):
    prompt: PromptText
    """The request that follows the question. It has no placeholders."""

    needs: ClassVar = Ability.WRITING
    items_per_batch: ClassVar = 16

    def most_runs(self, texts: Texts) -> int:
        return 1

    def ask(
        self,
        model: PromptedClassifier,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        progress: Progress,
    ) -> list[tuple[Result, Exchange]]:
        """Return each input's explanation, which is empty unless its exchange was answered."""
        raise NotImplementedError

    def messages(self, model: PromptedClassifier, texts: Texts, target: int) -> Conversation:
        """Return the conversation in which the model has answered, and is then asked for more."""
        asked = model.prompt(texts)
        return [*asked.messages, assistant(asked.choices.name_of(target)), user(self.prompt)]

    def prompted_records(
        self,
        model: PromptedClassifier,
        inputs: Sequence[Texts],
        targets: Sequence[int],
        faithfulness: bool,
        progress: Progress,
    ) -> Iterator[dict[str, Any]]:
        for result, exchange in self.ask(model, inputs, targets, progress):
            outcome = {"status": exchange.status, "exchange": asdict(exchange)}
            yield self._record(model, result) | outcome


def with_options_spelt_out(text: str, choices: OfferedChoices) -> str:
    """Replace each option's letter by its text, since annotators see the options unlettered."""

    def spelt_out(reference: re.Match[str]) -> str:
        if (letter := reference["bracketed"] or reference["bare"]) not in choices.names:
            return reference[0]
        option = choices.texts[choices.names.index(letter)]
        before = text[reference.start() : reference.start("written")]
        return f"{before}“{option}”"

    if not choices.is_lettered:
        return text
    for letter, option in zip(choices.names, choices.texts, strict=True):
        # A letter that its option follows is only dropped.
        words = (re.escape(word.text) for word in split_words([option])[:_OPENING_WORDS])
        opening = r"\s*".join(words)
        text = re.sub(rf"(?<![\w(])(?:\({letter}\)|{letter}[.):])\s+(?=[\"“]?{opening})", "", text)
    return _LETTER_REFERENCE.sub(spelt_out, text)
