"""The choices that one prompt offers, and the model's answer."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Self

from .parsing import Mention, answer_in
from .replies import Conversation, Exchange, TokenOdds

_DECORATION = " \n\t*\"'`([“‘▁Ġ"


@dataclass(frozen=True)
class OfferedChoices:
    """A prompt's choices, in the order offered."""

    classes: tuple[int, ...]
    texts: tuple[str, ...]
    is_lettered: bool
    """Whether the model replies with a letter, as it does for an item's own options."""

    @classmethod
    def of(cls, texts: Sequence[str], *, is_lettered: bool, is_reversed: bool = False) -> Self:
        """Offer each text that is not empty."""
        classes = [index for index, text in enumerate(texts) if text][:: -1 if is_reversed else 1]
        return cls(tuple(classes), tuple(texts[index] for index in classes), is_lettered)

    @property
    def names(self) -> tuple[str, ...]:
        """What the model replies for each choice."""
        return tuple(ascii_uppercase[: len(self.texts)]) if self.is_lettered else self.texts

    @property
    def spellings(self) -> list[list[str]]:
        """The spellings of each name whose probabilities are added, such as `yes` and `Yes`."""
        if self.is_lettered:
            return [[name] for name in self.names]
        return [list(dict.fromkeys([n, n.lower(), n[0].upper() + n[1:]])) for n in self.names]

    def listing(self) -> str:
        if not self.is_lettered:
            return ", ".join(self.texts)
        return "\n".join(f"{n}. {text}" for n, text in zip(self.names, self.texts, strict=True))

    def name_of(self, label: int) -> str:
        return self.names[self.classes.index(label)]

    def position_in(self, reply: str) -> int | None:
        """Return the position of the choice that a reply gives, or None if it gives none."""
        found = self._answer_in(reply)
        return None if found is None else found.choice

    def _answer_in(self, reply: str) -> Mention | None:
        return answer_in(reply, self.texts, self.names if self.is_lettered else ())

    def probabilities_from(self, odds: Sequence[TokenOdds], chosen: int) -> list[float] | None:
        """Return each choice's probability, from the alternatives to a reply's tokens.

        An alternative counts for the choices that it could begin. The result is None if the
        endpoint listed no alternatives, or if the reply does not spell the chosen name.
        """
        written = "".join(token for token, _ in odds)
        if (answer := self._answer_in(written)) is None or answer.choice != chosen:
            return None
        name = re.escape(self.names[chosen]).replace("_", "[_ ]")
        spelling = re.compile(rf"(?a)(?<![^\W_]){name}(?![^\W_])", 0 if self.is_lettered else re.I)
        if (found := spelling.search(written, answer.start, answer.end + 1)) is None:
            return None
        mass, path, said, end = [0.0] * len(self.names), 1.0, "", 0
        for token, alternatives in odds:
            if (end := end + len(token)) <= found.start():
                continue
            if len(alternatives) < 2 or token not in alternatives:
                return None
            for other, log_probability in alternatives.items():
                for position in (begun := self._begun_by(said + other) if other != token else []):
                    mass[position] += path * math.exp(min(0, log_probability)) / len(begun)
            said, path = said + token, path * math.exp(min(0, alternatives[token]))
            if len(self._begun_by(said)) < 2:
                break
        mass[chosen] += path
        return [each / sum(mass) for each in mass] if mass[chosen] else None

    def _begun_by(self, said: str) -> list[int]:
        said = said.lstrip(_DECORATION).replace("_", " ").casefold()
        names = [name.replace("_", " ").casefold() for name in self.names]
        return [
            position
            for position, name in enumerate(names)
            if (said and name.startswith(said))
            or (said.startswith(name) and not said[len(name)].isalnum())
        ]


@dataclass(frozen=True)
class ChoicePrompt:
    messages: Conversation
    choices: OfferedChoices


@dataclass(frozen=True)
class PromptedAnswer:
    """A model's answer to one prompt. It is stored as JSON."""

    exchange: Exchange
    output: int | None = None
    """The chosen class, or None unless the exchange's status is `answered`."""
    probabilities: list[float] | None = None
    """The probability of each offered choice, in the order offered, if the model gives them."""
    confidence: float | None = None

    @classmethod
    def of(
        cls,
        exchange: Exchange,
        choices: OfferedChoices,
        position: int,
        probabilities: list[float] | None,
    ) -> Self:
        confidence = probabilities[position] if probabilities else None
        return cls(exchange, choices.classes[position], probabilities, confidence)
