"""Batching texts as tokens, and converting token scores to word scores."""

import inspect
import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..data.words import Texts, split_words
from ..errors import InputError

_FALLBACK_LIMIT = 512
_TOKENS_PER_BATCH = {"cpu": 1536, "cuda": 16384}
_TEXTS_PER_CALL = 2048


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, torch.Tensor]
    """The keyword arguments for a Hugging Face model."""
    text_mask: torch.Tensor
    """A mask that is true at the tokens of the text, and false at special tokens and padding."""

    def part(self, rows: slice) -> "Batch":
        return Batch({k: value[rows] for k, value in self.inputs.items()}, self.text_mask[rows])


@dataclass(frozen=True)
class Alignment:
    """The mapping from one input's tokens to its words."""

    shares: list[tuple[int, int, float]]
    """Triples of a word, a token, and the fraction of the token's score that goes to the word."""
    read: np.ndarray

    def word_scores(self, token_scores: Sequence[float]) -> list[float | None]:
        """Return each word's sum of token scores, or None for a word beyond the length limit."""
        sums = [0.0] * len(self.read)
        for word, token, share in self.shares:
            sums[word] += share * float(token_scores[token])
        return [total if read else None for total, read in zip(sums, self.read, strict=True)]


class Tokenizer:
    """A Hugging Face tokenizer, fitted to what one model accepts."""

    def __init__(self, tokenizer: Any, model: Any, max_length: int | None) -> None:
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
        if getattr(model.config, "pad_token_id", None) is None:
            model.config.pad_token_id = tokenizer.pad_token_id
        tokenizer.truncation_side = "right"
        self._tokenizer = tokenizer
        self._has_segments = (
            "token_type_ids" in tokenizer.model_input_names
            and "token_type_ids" in inspect.signature(model.forward).parameters
        )
        self.pad_id: int = model.config.pad_token_id
        starts = tokenizer.bos_token_id, tokenizer.eos_token_id, self.pad_id
        self._empty_text_id = next(token for token in starts if token is not None)
        self._end_id = getattr(model.config, "eos_token_id", None)
        # GPT-2's unknown token is its end token, which means something else.
        is_distinct = tokenizer.unk_token_id not in (self.pad_id, tokenizer.eos_token_id)
        self.unknown_token: str | None = tokenizer.unk_token if is_distinct else None
        limit = min(tokenizer.model_max_length, _positions(model))
        self.max_length: int = min(limit, max_length or limit)
        if self.max_length < (least := tokenizer.num_special_tokens_to_add(pair=True) + 2):
            raise InputError(f"model.max_length: this backbone needs at least {least}.")

    def save(self, folder: Path) -> None:
        self._tokenizer.save_pretrained(folder)

    def identity(self) -> object:
        """Return the rules that determine tokenisation, as a JSON-serialisable value."""
        rules = json.loads(self._tokenizer.backend_tokenizer.to_str())
        return [rules | {"truncation": None, "padding": None}, self.max_length]

    def lengths(self, inputs: Sequence[Texts]) -> list[int]:
        """Return the number of tokens in each input, after truncation."""
        return [
            len(encoding)
            for offset in range(0, len(inputs), _TEXTS_PER_CALL)
            for encoding in self._encode(inputs[offset : offset + _TEXTS_PER_CALL])
        ]

    def has_token(self, word: str) -> bool:
        """Return whether a word is read as one token, other than the unknown token."""
        ids = self._tokenizer.encode(f" {word}", add_special_tokens=False)
        return len(ids) == 1 and ids[0] != self._tokenizer.unk_token_id

    def batch(self, inputs: Sequence[Texts], device: torch.device) -> Batch:
        return self._pad(self._encode(inputs), device)

    def batches(
        self, inputs: Sequence[Texts], device: torch.device, padding: float = 1
    ) -> Iterator[tuple[list[int], Batch]]:
        """Yield each batch with its inputs' positions, grouping similar lengths to limit padding.

        `padding` is the most padding allowed, as a share of a full batch's tokens.
        """
        budget = _TOKENS_PER_BATCH.get(device.type, _TOKENS_PER_BATCH["cpu"])
        for offset in range(0, len(inputs), _TEXTS_PER_CALL):
            encodings = self._encode(inputs[offset : offset + _TEXTS_PER_CALL])
            # BART's and T5's heads refuse inputs with different numbers of end tokens.
            ends = [encoding.ids.count(self._end_id) for encoding in encodings]
            for count in set(ends):
                lengths = {i: len(e) for i, e in enumerate(encodings) if ends[i] == count}
                for chosen in _by_length(lengths, budget, budget * padding):
                    batch = self._pad([encodings[i] for i in chosen], device)
                    yield [offset + i for i in chosen], batch

    def align(self, texts: Texts) -> Alignment:
        words = split_words(texts)
        encoding = self._encode([texts])[0]
        ends = [(word.segment, word.end) for word in words]
        shares, reached = [], [0] * len(texts)
        for token, (segment, (start, end)) in enumerate(_token_spans(encoding)):
            if segment is None:
                continue
            reached[segment] = max(reached[segment], end)
            first = last = bisect_right(ends, (segment, start))
            if first == len(words):
                continue
            # A token of pure whitespace overlaps no word, and goes to the one that follows.
            while last + 1 < len(words) and (
                (words[last + 1].segment, words[last + 1].start) < (segment, end)
            ):
                last += 1
            shares += [(word, token, 1 / (last - first + 1)) for word in range(first, last + 1)]
        is_whole = len(encoding) < self.max_length
        read = [is_whole or word.start < reached[word.segment] for word in words]
        return Alignment(shares, np.array(read, dtype=bool))

    def _encode(self, inputs: Sequence[Texts]) -> list[Any]:
        texts = [each[0] if len(each) == 1 else each for each in inputs]
        encodings = self._tokenizer(texts, truncation=True, max_length=self.max_length).encodings
        for encoding in encodings:
            # GPT-2's tokenizer adds no special tokens, and no model can run on none at all.
            encoding.pad(1, pad_id=self._empty_text_id)
        return encodings

    def _pad(self, encodings: Sequence[Any], device: torch.device) -> Batch:
        def stack(rows: list[list[int]], fill: int = 0) -> torch.Tensor:
            tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
            return pad_sequence(tensors, batch_first=True, padding_value=fill).to(device)

        inputs = {
            "input_ids": stack([e.ids for e in encodings], self.pad_id),
            "attention_mask": stack([[1] * len(e) for e in encodings]),
        }
        if self._has_segments:
            inputs["token_type_ids"] = stack([e.type_ids for e in encodings])
        is_text = stack([[s is not None for s in e.sequence_ids] for e in encodings])
        return Batch(inputs, is_text.bool())


def _by_length(lengths: dict[int, int], tokens: int, padding: float) -> Iterator[list[int]]:
    """Yield the keys, longest first, in groups of at most `tokens` tokens and `padding` padding."""
    order = sorted(lengths, key=lambda key: -lengths[key])
    while order:
        width = lengths[order[0]]
        wasted = np.cumsum(
            [width - lengths[key] for key in order[: max(1, tokens // (width or 1))]]
        )
        size = int((wasted <= padding).sum())
        yield order[:size]
        order = order[size:]


def _token_spans(encoding: Any) -> Iterator[tuple[int | None, tuple[int, int]]]:
    return zip(encoding.sequence_ids, encoding.offsets, strict=True)


def _positions(model: Any) -> int:
    """Return the model's maximum number of tokens.

    RoBERTa's positions start after its padding index.
    """
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return positions - (0 if padding is None else padding + 1) if positions > 0 else _FALLBACK_LIMIT
