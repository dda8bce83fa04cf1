"""The interface of a language model, and the one that is reached at the operator's endpoint."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from ...hashing import digest
from ...progress import Progress
from .access import endpoint_access
from .choices import ChoicePrompt, PromptedAnswer
from .prompts import defused
from .replies import Conversation, Exchange, LanguageReply


class LanguageModel(ABC):
    is_local: bool

    @property
    @abstractmethod
    def hash(self) -> str:
        """Return a digest of what determines the replies, apart from the prompts."""

    @abstractmethod
    def write(
        self, prompts: Sequence[Conversation], max_tokens: int | None, progress: Progress
    ) -> list[LanguageReply]:
        """Return the greedy reply to each prompt. No prompt is ever truncated."""

    @abstractmethod
    def choose(
        self, prompts: Sequence[ChoicePrompt], max_tokens: int | None, progress: Progress
    ) -> list[PromptedAnswer]:
        """Return the answer to each prompt, among its choices."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what is needed to open the same model again."""

    def defuse(self, text: str) -> str:
        """Return a text in a form that cannot end a turn or start another."""
        return defused(text)


class EndpointModel(LanguageModel):
    """A model at the operator's endpoint. Each reply is kept in the ledger, and paid for once."""

    is_local = False

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def hash(self) -> str:
        return digest("endpoint", self.name)

    def save(self, folder: Path) -> None:
        """Write nothing, since the settings have the model's name, and the address is private."""

    def write(
        self, prompts: Sequence[Conversation], max_tokens: int | None, progress: Progress
    ) -> list[LanguageReply]:
        return self._replies(prompts, max_tokens, progress, wants_odds=False)

    def choose(
        self, prompts: Sequence[ChoicePrompt], max_tokens: int | None, progress: Progress
    ) -> list[PromptedAnswer]:
        def answer(prompt: ChoicePrompt, reply: LanguageReply) -> PromptedAnswer:
            choices = prompt.choices
            position = choices.position_in(reply.text) if reply.status == "answered" else None
            exchange = Exchange.of(prompt.messages, reply, is_readable=position is not None)
            if position is None:
                return PromptedAnswer(exchange)
            probabilities = choices.probabilities_from(reply.odds, position)
            return PromptedAnswer.of(exchange, choices, position, probabilities)

        replies = self._replies([p.messages for p in prompts], max_tokens, progress, True)
        return list(map(answer, prompts, replies))

    def reply_key(self, prompt: Conversation, wants_odds: bool) -> str:
        """Return the key of a finished reply. A higher limit on tokens would not change it."""
        return digest(self.name, prompt, wants_odds)

    def _replies(
        self,
        prompts: Sequence[Conversation],
        max_tokens: int | None,
        progress: Progress,
        wants_odds: bool,
    ) -> list[LanguageReply]:
        access = endpoint_access()
        settings, ledger = access.settings(), access.ledger
        limit = max_tokens or settings.reply_tokens
        by_key = {self.reply_key(prompt, wants_odds): prompt for prompt in prompts}
        cut_off_keys = {key: digest(key, limit) for key in by_key}
        stored = ledger.stored([*by_key, *cut_off_keys.values()])
        replies = {
            key: reply
            for key in by_key
            if (reply := stored.get(key, stored.get(cut_off_keys[key])))
        }
        missing = [key for key in by_key if key not in replies]

        def keep(index: int, reply: LanguageReply) -> None:
            replies[key := missing[index]] = reply
            # A rejected call cost nothing, and may succeed once the endpoint has been set right.
            if reply.tokens_used is not None:
                ledger.store(cut_off_keys[key] if reply.status == "cut off" else key, reply)

        if missing:
            from .endpoint import endpoint_for

            endpoint_for(settings, self.name).ask(
                [by_key[key] for key in missing],
                keep,
                ledger,
                progress,
                max_tokens=limit,
                wants_odds=wants_odds,
            )
        return [replies[self.reply_key(prompt, wants_odds)] for prompt in prompts]
