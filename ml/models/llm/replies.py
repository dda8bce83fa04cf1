"""What is sent to a language model, what it replies, and the record that is kept of both."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from typing_extensions import TypedDict

from ...data.storable import storable

Status = Literal["answered", "refused", "cut off", "too long", "unreadable"]
"""The outcome of one prompt. `too long` is said of the prompt, and `cut off` of the reply."""

TokenOdds = tuple[str, dict[str, float]]
"""A written token, and the log-probabilities of the likeliest tokens in its place."""

_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 8
_THINKING_START = re.compile(r"<(?:think|thinking|thought)>")
_THINKING_END = re.compile(r"</(?:think|thinking|thought)>")


class Message(TypedDict):
    role: str
    content: str


Conversation = list[Message]


@dataclass(frozen=True)
class LanguageReply:
    """One reply. Its text counts for nothing unless its status is `answered`."""

    status: Status
    text: str = ""
    thinking: str = ""
    """What a reasoning model wrote before its reply."""
    detail: str = ""
    """Why there is no answer, in the endpoint's words if it gave any."""
    decoding: dict[str, Any] = field(default_factory=dict)
    """The decoding settings that were really used."""
    revision: str = ""
    """The commit of a model from the Hub, or the version that an endpoint reported."""
    odds: Sequence[TokenOdds] = ()
    tokens_used: int | None = None
    """The tokens that an endpoint charged for. It is None if the call was rejected."""


@dataclass(frozen=True)
class Exchange:
    """The record of one prompt and its reply. It is stored in databases and bundles."""

    messages: Conversation
    status: Status
    reply: str = ""
    thinking: str = ""
    detail: str = ""
    decoding: dict[str, Any] = field(default_factory=dict)
    revision: str = ""

    @classmethod
    def of(cls, messages: Conversation, reply: LanguageReply, *, is_readable: bool) -> "Exchange":
        status = reply.status
        if status == "answered" and not is_readable:
            status = "refused" if is_refusal(reply.text) else "unreadable"
        texts = reply.text, reply.thinking, reply.detail
        return cls(messages, status, *texts, reply.decoding, reply.revision)

    @property
    def prompt(self) -> str:
        """The messages as one text, with their roles if there are several."""
        if len(self.messages) == 1:
            return self.messages[0]["content"]
        return "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in self.messages)

    @property
    def problem(self) -> str:
        """The status with the model's or the endpoint's words, for a message."""
        said = " ".join((self.detail or self.reply).split())
        return self.status + f" ({said[:160]!r})" * bool(said)


_REFUSAL = re.compile(
    r"(?:(?:i['’]m |i am )?sorry|i apologi[sz]e|unfortunately|as an ai[^,]{0,40})?\W{0,3}(?:but )?"
    r"i(?: can['’]?t| cannot| won['’]t| will not|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:help|assist|comply|provide|fulfil|engage|continue|do that|answer that)",
    re.IGNORECASE,
)


def is_refusal(text: str) -> bool:
    """Return whether an English reply opens by declining the request."""
    return bool(_REFUSAL.match(text))


def split_thinking(written: str) -> tuple[str, str]:
    """Return a reasoning model's thinking and its reply.

    A chat template may open the thinking itself, so that only its end is marked in the text.
    """
    *thoughts, reply = _THINKING_END.split(storable(written))
    reply, *unfinished = _THINKING_START.split(reply)
    thinking = _THINKING_START.sub("", "\n".join([*thoughts, *unfinished]))
    return thinking.strip(), reply.strip()


def user(content: str) -> Message:
    return {"role": "user", "content": content}


def assistant(content: str) -> Message:
    return {"role": "assistant", "content": content}


def estimated_tokens(messages: Conversation) -> int:
    """Estimate a prompt's tokens from its length, since an endpoint's tokenizer is unknown."""
    size = sum(len(message["content"].encode(errors="replace")) for message in messages)
    return math.ceil(size / _BYTES_PER_TOKEN) + _TOKENS_PER_MESSAGE * len(messages)
