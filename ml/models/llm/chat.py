"""Turning a conversation into a local model's tokens, with its chat template if it has one."""

import re
from collections.abc import Sequence
from typing import Any

from ...errors import InputError, first_line
from .prompts import CONTROL_TOKENS, defused
from .replies import Conversation

_CUE = "\nAnswer:"


class ChatFormat:
    def __init__(self, tokenizer: Any, *, is_seq2seq: bool) -> None:
        self.tokenizer, self._is_seq2seq = tokenizer, is_seq2seq
        self.has_template = bool(tokenizer.chat_template)
        added = [
            token.content
            for token in tokenizer.added_tokens_decoder.values()
            if len(token.content) > 1 and (token.special or token.content[0] in "<[")
        ]
        own = map(re.escape, sorted(added, key=len, reverse=True))
        self._control_tokens = re.compile("|".join([*own, CONTROL_TOKENS.pattern]))

    def defuse(self, text: str) -> str:
        return defused(text, self._control_tokens)

    def text(self, messages: Conversation) -> str:
        """Return the text after which the model writes its reply."""
        if not self.has_template:
            turns = (
                f"{_CUE} {each['content']}"
                if each["role"] == "assistant"
                else f"\n\n{each['content']}"
                for each in messages
            )
            return "".join(turns).removeprefix("\n\n") + _CUE * (not self._is_seq2seq)
        try:
            text = self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
        # A template is a program of the model's authors, which may raise anything.
        except Exception as error:
            hint = " Leave out model.system." * (messages[0]["role"] == "system")
            raise InputError(
                f"The model's chat template refused the prompt: {first_line(error)}{hint}"
            ) from None
        # Some templates always open the model's thinking, and a choice belongs after its end.
        return text + "</think>\n\n" * text.rstrip().endswith("<think>")

    def encode(self, text: str) -> Any:
        """Return the encoding of what `text` returned. It has token ids and their offsets."""
        special = not self.has_template
        return self.tokenizer(text, add_special_tokens=special, truncation=False).encodings[0]

    def reply_ids(self, spellings: Sequence[str], end: int | None) -> list[list[int]]:
        """Return the tokens of each possible reply.

        If one reply begins another, each is closed, or the shorter would always be the likelier.
        """
        space = " " * (not self.has_template and not self._is_seq2seq)
        replies = [self.ids_of(space + spelling) for spelling in spellings]
        if any(len(a) < len(b) and a == b[: len(a)] for a in replies for b in replies):
            closing = self.ids_of("\n") if space or end is None else [end]
            replies = [reply + closing for reply in replies]
        return replies

    def ids_of(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]
