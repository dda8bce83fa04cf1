"""A bidirectional GRU and its word tokenizer, with the interface of a Transformer."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import tokenizers
import torch
import transformers
from torch import nn

from ...data.words import UNSPACED, Texts
from ...errors import InputError, first_line

_SPECIAL = _PAD, _UNKNOWN, _SEPARATOR = "[PAD]", "[UNK]", "[SEP]"
_MAX_VOCABULARY = 50_000
# Rarer words are read as unknown, which teaches the model what to do with an unknown word.
_MIN_FREQUENCY = 2
_LETTER = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{N}}\p{{M}}])"
_TOKEN = rf"{_LETTER}+(?:[\p{{P}}\p{{S}}]{_LETTER}+)*|\S"


class GruBackbone(nn.Module):
    def __init__(self, embeddings: nn.Embedding, hidden_size: int, max_length: int | None) -> None:
        super().__init__()
        self.config = SimpleNamespace(
            hidden_size=2 * hidden_size,
            pad_token_id=0,
            is_encoder_decoder=False,
            max_position_embeddings=max_length,
        )
        self.embeddings = embeddings
        self.forwards = nn.GRU(embeddings.embedding_dim, hidden_size, batch_first=True)
        self.backwards = nn.GRU(embeddings.embedding_dim, hidden_size, batch_first=True)

    @property
    def base_model(self) -> Self:
        return self

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings

    def train(self, mode: bool = True) -> Self:
        """Stay in training mode, which cuDNN needs for gradients. The GRU has no dropout."""
        return super().train(True)

    def forward(self, inputs_embeds: torch.Tensor, attention_mask: torch.Tensor) -> Any:
        # Each text is reversed within its own length, so that padding is always read last.
        places = torch.arange(attention_mask.shape[1], device=attention_mask.device)
        lengths = attention_mask.sum(1, keepdim=True)
        mirror = torch.where(places < lengths, lengths - 1 - places, places)
        rows = torch.arange(len(mirror), device=mirror.device).unsqueeze(1)
        order = (mirror + rows * len(places)).flatten()

        def reverse(values: torch.Tensor) -> torch.Tensor:
            return values.flatten(0, 1).index_select(0, order).view_as(values)

        ahead = self.forwards(inputs_embeds)[0]
        behind = self.backwards(reverse(inputs_embeds))[0]
        states = torch.cat([ahead, reverse(behind)], dim=-1)
        return SimpleNamespace(last_hidden_state=states)


def word_tokenizer(inputs: Iterable[Texts]) -> Any:
    """Build a tokenizer of these inputs' words, ignoring case, accents and outer punctuation."""
    normaliser = tokenizers.normalizers.BertNormalizer()
    splitter = tokenizers.pre_tokenizers.Split(tokenizers.Regex(_TOKEN), "removed", invert=True)
    uses = Counter(
        token
        for texts in inputs
        for text in texts
        for token, _ in splitter.pre_tokenize_str(normaliser.normalize_str(text))
    )
    common = [
        token for token, count in uses.most_common(_MAX_VOCABULARY) if count >= _MIN_FREQUENCY
    ]
    numbers = {token: number for number, token in enumerate([*_SPECIAL, *common])}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(numbers, _UNKNOWN))
    core.normalizer, core.pre_tokenizer = normaliser, splitter
    core.post_processor = tokenizers.processors.TemplateProcessing(
        single=f"$A {_SEPARATOR}",
        pair=f"$A {_SEPARATOR} $B {_SEPARATOR}",
        special_tokens=[(_SEPARATOR, numbers[_SEPARATOR])],
    )
    return _wrapped(core)


def saved_word_tokenizer(folder: Path) -> Any:
    try:
        return _wrapped(tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")))
    # The tokenizers library raises a plain Exception.
    except Exception as error:
        raise InputError(f"{folder}: tokenizer.json is damaged: {first_line(error)}") from None


def _wrapped(core: tokenizers.Tokenizer) -> Any:
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token=_PAD, unk_token=_UNKNOWN, sep_token=_SEPARATOR
    )
