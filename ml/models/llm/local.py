"""A Hugging Face language model that runs on this machine."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from transformers import GenerationConfig

from ...errors import InputError, quoted
from ...hashing import digest
from ...progress import Progress
from .. import hardware
from ..hub import hub_revision, load_generative_model
from ..resident import resident_model
from .backend import LanguageModel
from .chat import ChatFormat
from .choices import ChoicePrompt, OfferedChoices, PromptedAnswer
from .replies import Conversation, Exchange, LanguageReply, split_thinking
from .scoring import ChoiceScorer, TokenizedChoices, by_length

LOCAL_REPLY_TOKENS = 256
_MAX_TOKENS = 4096
"""The token limit for a model that has none of its own. Memory grows with its square."""
_WRITING_BATCH_SCALE = 4
_ORIGIN_FILE = "origin.json"


class LocalModel(LanguageModel):
    """A model that is loaded when it is first run, so that saving it needs no device."""

    is_local = True

    def __init__(self, source: str, max_length: int | None = None) -> None:
        self._source, self._max_length = source, max_length

    @cached_property
    def _origin(self) -> dict[str, str]:
        """The hash of the weights as published, whatever precision they are run in."""
        if (path := Path(self._source) / _ORIGIN_FILE).is_file():
            return json.loads(path.read_text(encoding="utf-8"))
        network, tokenizer = load_generative_model(self._source, "auto")
        weights = hashlib.sha256()
        for _, weight in sorted(network.state_dict().items()):
            weights.update(weight.contiguous().flatten().view(torch.uint8).numpy().data)
        vocabulary = sorted(tokenizer.get_vocab().items())
        found = digest(weights.hexdigest(), vocabulary, tokenizer.chat_template)
        return {"hash": found, "revision": hub_revision(self._source) or f"sha256:{found}"}

    @property
    def hash(self) -> str:
        return digest(self._origin["hash"], self._max_length)

    def save(self, folder: Path) -> None:
        origin = self._origin
        network, tokenizer = load_generative_model(self._source, "auto")
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        (folder / _ORIGIN_FILE).write_text(json.dumps(origin), encoding="utf-8")

    @cached_property
    def _loaded(self) -> tuple[Any, ChatFormat]:
        device = hardware.device()
        dtype = hardware.training_half_dtype(device) or torch.float32
        network, tokenizer = load_generative_model(self._source, dtype)
        with self.memory_errors():
            network.to(device).requires_grad_(False)
        # A checkpoint's own sampling and penalties would count against the labels in the prompt.
        own = network.generation_config
        ends = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]
        ends = [e for e in dict.fromkeys([tokenizer.eos_token_id, *ends]) if e is not None]
        network.generation_config = GenerationConfig(
            eos_token_id=ends or None,
            pad_token_id=next(e for e in [tokenizer.pad_token_id, *ends, 0] if e is not None),
            decoder_start_token_id=own.decoder_start_token_id,
            # On a GPU, some models would be compiled, which needs Triton and a C compiler.
            disable_compile=True,
        )
        return network, ChatFormat(tokenizer, is_seq2seq=network.config.is_encoder_decoder)

    @property
    def network(self) -> Any:
        return self._loaded[0]

    @property
    def chat(self) -> ChatFormat:
        return self._loaded[1]

    @cached_property
    def scorer(self) -> ChoiceScorer:
        return ChoiceScorer(self.network)

    @contextmanager
    def memory_errors(self) -> Iterator[None]:
        with hardware.report_out_of_memory("Choose a smaller model or shorter texts"):
            yield

    def defuse(self, text: str) -> str:
        return self.chat.defuse(text)

    def tokenized(self, prompt: ChoicePrompt) -> tuple[TokenizedChoices, list[int]]:
        """Return a prompt's tokens, and the position of the choice that each reply spells."""
        replies, positions = self._replies_of(prompt.choices)
        ids = self.chat.encode(self.chat.text(prompt.messages)).ids
        return TokenizedChoices(ids, replies), positions

    def choose(
        self, prompts: Sequence[ChoicePrompt], max_tokens: int | None, progress: Progress
    ) -> list[PromptedAnswer]:
        tokenized = list(map(self.tokenized, prompts))
        fitting = [
            index
            for index, (item, _) in enumerate(tokenized)
            if self._room(item.prompt) >= max(map(len, item.replies))
        ]
        with self.memory_errors():
            found = self.scorer.score(
                [tokenized[index][0] for index in fitting],
                lambda done: progress("answering", done, len(fitting)),
            )
        scores, decoding = dict(zip(fitting, found, strict=True)), self._decoding("scored choices")

        def answer(index: int, prompt: ChoicePrompt) -> PromptedAnswer:
            if index not in scores:
                reply = self._too_long(tokenized[index][0].prompt, decoding)
                return PromptedAnswer(Exchange.of(prompt.messages, reply, is_readable=False))
            probabilities = np.bincount(tokenized[index][1], softmax(scores[index]))
            if not np.isfinite(probabilities).all():
                raise InputError("The model's numbers overflowed. Set SECONDGUESS_DEVICE to cpu.")
            position = int(probabilities.argmax())
            reply = self._reply("answered", prompt.choices.names[position], decoding)
            exchange = Exchange.of(prompt.messages, reply, is_readable=True)
            return PromptedAnswer.of(exchange, prompt.choices, position, probabilities.tolist())

        return [answer(index, prompt) for index, prompt in enumerate(prompts)]

    def write(
        self, prompts: Sequence[Conversation], max_tokens: int | None, progress: Progress
    ) -> list[LanguageReply]:
        limit = max_tokens or LOCAL_REPLY_TOKENS
        decoding = self._decoding("greedy") | {"max_tokens": limit}
        ids = [self.chat.encode(self.chat.text(prompt)).ids for prompt in prompts]
        replies = {
            i: self._too_long(own, decoding) for i, own in enumerate(ids) if not self._room(own)
        }
        fitting = [index for index in range(len(ids)) if self._room(ids[index]) >= limit]
        sizes, device = [len(ids[index]) + limit for index in fitting], self.network.device.type
        batches = [
            [fitting[i] for i in own] for own in by_length(sizes, device, _WRITING_BATCH_SCALE)
        ]
        # A prompt that leaves less room than the limit goes alone, so that it shortens no other.
        batches += [[i] for i in range(len(ids)) if 0 < self._room(ids[i]) < limit]
        for batch in batches:
            most = min(limit, self._room(ids[batch[0]]))
            written = self._generate(
                [ids[index] for index in batch],
                most,
                lambda: progress("writing", len(replies), len(prompts)),
            )
            for index, (text, has_ended) in zip(batch, written, strict=True):
                replies[index] = self._reply("answered" if has_ended else "cut off", text, decoding)
        return [replies[index] for index in range(len(prompts))]

    @torch.inference_mode()
    def _generate(
        self, prompts: list[list[int]], most: int, on_token: Any
    ) -> list[tuple[str, bool]]:
        """Return each reply's text, and whether the model ended it."""
        network, tokenizer = self.network, self.chat.tokenizer
        config, is_seq2seq = network.generation_config, network.config.is_encoder_decoder
        ends, width = set(config.eos_token_id or ()), max(map(len, prompts))
        start = 1 if is_seq2seq else width
        # A model without a chat template has no end of turn, and goes on to make up more prompts.
        ends_at_a_blank_line = not (is_seq2seq or self.chat.has_template)

        def padded(rows: list[list[int]], fill: int) -> torch.Tensor:
            gaps = ([fill] * (width - len(row)) for row in rows)
            both = zip(rows, gaps, strict=True)
            filled = [row + gap if is_seq2seq else gap + row for row, gap in both]
            return torch.tensor(filled, device=network.device)

        def reply_in(row: list[int]) -> tuple[str, bool]:
            end = next((at for at, token in enumerate(row) if token in ends), None)
            text = tokenizer.decode(row[:end], skip_special_tokens=True).lstrip()
            if ends_at_a_blank_line and "\n\n" in text:
                return text.partition("\n\n")[0], True
            return text, end is not None

        def has_ended(rows: torch.Tensor, scores: Any, **options: Any) -> torch.Tensor:
            on_token()
            flags = [ends_at_a_blank_line and reply_in(row)[1] for row in rows[:, start:].tolist()]
            return torch.tensor(flags, device=rows.device)

        with self.memory_errors():
            rows = network.generate(
                padded(prompts, config.pad_token_id),
                attention_mask=padded([[1] * len(prompt) for prompt in prompts], 0),
                max_new_tokens=most,
                stopping_criteria=[has_ended],
            )
        return [reply_in(row) for row in rows[:, start:].tolist()]

    def _replies_of(self, choices: OfferedChoices) -> tuple[list[list[int]], list[int]]:
        spelt = [(at, self.defuse(s)) for at, own in enumerate(choices.spellings) for s in own]
        end = (self.network.generation_config.eos_token_id or [None])[0]
        replies = self.chat.reply_ids([spelling for _, spelling in spelt], end)
        positions: dict[tuple[int, ...], int] = {}
        for (position, _), reply in zip(spelt, replies, strict=True):
            if not reply or positions.setdefault(tuple(reply), position) != position:
                raise InputError(
                    f"The model's tokenizer cannot tell the choices {quoted(choices.names)} "
                    "apart. Choose a model that knows their language, or rename them in [labels]."
                )
        return list(map(list, positions)), list(positions.values())

    @cached_property
    def _limit(self) -> int:
        config = self.network.config.get_text_config()
        limit = getattr(config, "max_position_embeddings", 0) or self._max_length or _MAX_TOKENS
        return min(limit, self._max_length or limit)

    def _room(self, prompt: list[int]) -> int:
        """Return the number of tokens that can follow a prompt."""
        if self.network.config.is_encoder_decoder:
            return self._limit * (len(prompt) <= self._limit)
        return max(0, self._limit - len(prompt))

    def _decoding(self, method: str) -> dict[str, Any]:
        return {"method": method, "dtype": str(self.network.dtype).removeprefix("torch.")}

    def _reply(self, status: Any, written: str, decoding: dict[str, Any]) -> LanguageReply:
        thinking, text = split_thinking(written)
        return LanguageReply(status, text, thinking, "", decoding, self._origin["revision"])

    def _too_long(self, prompt: list[int], decoding: dict[str, Any]) -> LanguageReply:
        detail = f"The prompt has {len(prompt):,} tokens, and the model reads {self._limit:,}."
        return LanguageReply("too long", "", "", detail, decoding, self._origin["revision"])


def local_model(source: str) -> LocalModel:
    """Return a local model. Each worker keeps the most recent one in memory."""
    return resident_model(source, lambda: LocalModel(source))
