"""Putting a pilot's prompts to a language model, through the client that a study's model uses."""

from collections.abc import Callable, Sequence

from ..models.llm.access import endpoint_access
from ..models.llm.prompts import defused
from ..models.llm.replies import LanguageReply, user
from ..progress import Progress

_LOCAL_REPLY_TOKENS = 64

_Keep = Callable[[int, LanguageReply], None]


def ask_endpoint(name: str, prompts: Sequence[str], keep: _Keep, progress: Progress) -> None:
    from ..models.llm.endpoint import endpoint_for

    access, conversations = endpoint_access(), [[user(defused(prompt))] for prompt in prompts]
    endpoint_for(access.settings(), name).ask(conversations, keep, access.ledger, progress)


def ask_local_model(source: str, prompts: Sequence[str], keep: _Keep, progress: Progress) -> None:
    from ..models.llm.local import local_model

    model = local_model(source)
    conversations = [[user(model.defuse(prompt))] for prompt in prompts]
    for index, reply in enumerate(model.write(conversations, _LOCAL_REPLY_TOKENS, progress)):
        keep(index, reply)
