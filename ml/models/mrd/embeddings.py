"""The GRU's word embeddings: learned from the training set, or a Hugging Face model's own."""

from collections.abc import Sequence
from string import punctuation

import torch
from torch import nn

from ...data.words import Texts, split_words
from ...errors import InputError
from ..hub import load_encoder
from ..tokens import Tokenizer

_LEARNED_WIDTH = 100
_LEARNED_SCALE = 0.3
_PRETRAINED_SCALE = 0.5
_MIN_KNOWN_SHARE = 0.5


def learned_embeddings(vocabulary: int) -> nn.Embedding:
    embeddings = nn.Embedding(vocabulary, _LEARNED_WIDTH, padding_idx=0)
    embeddings.weight.data *= _LEARNED_SCALE
    return embeddings


def pretrained_table(source: str) -> torch.Tensor:
    """Return a model's input embeddings, centred and at the scale that the GRU expects.

    After centring, the zeros that replace a removed word are the average token.
    """
    try:
        table = load_encoder(source).get_input_embeddings().weight.detach()
    except InputError as error:
        raise InputError(
            f'embeddings: {error} To train MRD without a download, set embeddings = "learned".'
        ) from None
    centred = table - table.mean(0)
    return centred * (_PRETRAINED_SCALE / centred.std())


def vocabulary_warnings(tokenizer: Tokenizer, inputs: Sequence[Texts]) -> list[str]:
    """Return a warning if few words have an embedding of their own, as in another language."""
    words = [word.text.strip(punctuation) for texts in inputs for word in split_words(texts)]
    words = [word for word in words if word.isalpha()]
    known = sum(map(tokenizer.has_token, words))
    if known >= _MIN_KNOWN_SHARE * len(words):
        return []
    return [
        f"Only {known / len(words):.0%} of the items' words have a pretrained embedding of their "
        'own. Name a model of their language in `embeddings`, or set `embeddings = "learned"`.'
    ]
