"""The GRU's word embeddings: learned from the training set, or a Hugging Face model's own."""

from collections import Counter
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
_SAMPLED_TEXTS = 200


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


def knows_most_words(tokenizer: Tokenizer, inputs: Sequence[Texts]) -> bool:
    """Return whether at least half of the words in a sample have a token of their own."""
    sample = inputs[:: max(1, len(inputs) // _SAMPLED_TEXTS)]
    words = [word.text.strip(punctuation) for texts in sample for word in split_words(texts)]
    uses = Counter(filter(None, words))
    return (
        2 * sum(count for word, count in uses.items() if tokenizer.has_token(word)) >= uses.total()
    )
