"""The operator's endpoint, and the ledger that keeps its replies and its spending."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields

from pydantic import PositiveFloat, PositiveInt, TypeAdapter, ValidationError

from ...errors import InputError
from .replies import LanguageReply

ENDPOINT_REPLY_TOKENS = 4096
"""The default limit on a reply, which leaves a reasoning model room to think."""


class EndpointError(InputError):
    """The endpoint cannot be used at present, whatever the prompt."""


@dataclass(frozen=True)
class EndpointSettings:
    url: str | None
    """The endpoint's base URL, up to `/chat/completions`."""
    model: str = ""
    key: str = field(default="", repr=False)
    timeout: PositiveFloat = 120
    concurrency: PositiveInt = 4
    reply_tokens: PositiveInt = ENDPOINT_REPLY_TOKENS

    def check(self) -> None:
        if not self.url:
            raise EndpointError(
                "SECONDGUESS_LLM_URL: set it to an OpenAI-compatible endpoint, such as "
                "http://localhost:8080/v1, for the server and for its workers."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise EndpointError("SECONDGUESS_LLM_KEY: holds a character that no key does.")


class Ledger:
    """A ledger that keeps replies in memory and has no cap. An installation has its own."""

    def __init__(self) -> None:
        self._replies: dict[str, LanguageReply] = {}

    def stored(self, keys: Sequence[str]) -> dict[str, LanguageReply]:
        return {key: self._replies[key] for key in keys if key in self._replies}

    def store(self, key: str, reply: LanguageReply) -> None:
        self._replies[key] = reply

    def reserve(self, tokens: int) -> Callable[[int], None]:
        """Count a call of at most this many tokens, and return a function to give its true count.

        Raise EndpointError if the call could pass the operator's cap.
        """
        return lambda used: None


class EndpointAccess:
    """How this process reaches the endpoint. A Python program reads the environment."""

    def __init__(self) -> None:
        self.ledger = Ledger()

    def settings(self) -> EndpointSettings:
        given = {
            each.name: value
            for each in fields(EndpointSettings)
            if (value := os.environ.get(f"SECONDGUESS_LLM_{each.name.upper()}", "").strip())
        }
        try:
            return TypeAdapter(EndpointSettings).validate_python({"url": None} | given)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0]).upper()
            raise EndpointError(f"SECONDGUESS_LLM_{name}: {fault['msg']}.") from None


_access = EndpointAccess()


def endpoint_access() -> EndpointAccess:
    return _access


def install_endpoint_access(access: EndpointAccess) -> None:
    """Replace the process's access, as an installation does when it starts."""
    global _access
    _access = access
