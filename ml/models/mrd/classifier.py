"""The MRD classifier (a selector and its predictor), and how it is saved and loaded."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from ...data.labels import Labels
from ...data.words import Texts
from ...errors import InputError, first_line
from ...progress import Progress, silent
from ..base import Ability, Selection
from ..hub import load_encoder, load_tokenizer
from ..tokens import Batch, Tokenizer
from ..transformer import TransformerClassifier
from .embeddings import learned_embeddings
from .gru import GruBackbone, saved_word_tokenizer
from .network import MrdNetwork, Predictor, Selector, WordBatch

if TYPE_CHECKING:
    from . import MRD

_WEIGHTS = "mrd.safetensors"
_TABLE = "selector.backbone.embeddings.weight"
_PREDICTOR_TABLE = "predictor.backbone.embeddings.weight"
"""Only a GRU that learned its embeddings has this table. Pretrained ones are shared."""


class MrdClassifier(TransformerClassifier):
    abilities = TransformerClassifier.abilities | {Ability.RATIONALES}

    @property
    def has_learned_embeddings(self) -> bool:
        return _PREDICTOR_TABLE in dict(self.network.named_parameters())

    def select(self, inputs: Sequence[Texts], progress: Progress = silent) -> list[Selection]:
        rows = self._on_words(self.network.selector, inputs, progress)
        return [
            [
                bool(word < len(row) and row[word]) if read else None
                for word, read in enumerate(self.words_read(texts))
            ]
            for texts, row in zip(inputs, rows, strict=True)
        ]

    def predict_parts(
        self, inputs: Sequence[Texts], progress: Progress = silent
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the classes predicted from each highlight and from each complement.

        This is the highlight pass. It is used only for metrics, so it runs without gradients.
        """

        def both(batch: WordBatch) -> torch.Tensor:
            selection = self.network.selector(batch)
            reads = [self.network.on_highlight, self.network.on_complement]
            return torch.column_stack([read(batch, selection).argmax(1) for read in reads])

        outputs = np.array(self._on_words(both, inputs, progress))
        return outputs[:, 0], outputs[:, 1]

    def save(self, folder: Path) -> None:
        self.tokenizer.save(folder)
        if not isinstance(self.network.backbone, GruBackbone):
            self.network.backbone.save_pretrained(folder)
        save_file(_own_weights(self.network), folder / _WEIGHTS)

    def _on_words(
        self,
        function: Callable[[WordBatch], torch.Tensor],
        inputs: Sequence[Texts],
        progress: Progress,
    ) -> list[np.ndarray]:
        def run(positions: list[int], tokens: Batch) -> torch.Tensor:
            alignments = [self.tokenizer.align(inputs[position]) for position in positions]
            return function(WordBatch.of(tokens, alignments))

        return self.in_batches(run, inputs, progress)


def gru_network(settings: "MRD", words: Any, classes: int) -> tuple[MrdNetwork, Tokenizer]:
    """Return a GRU network that learns embeddings for the tokenizer `words`, and its Tokenizer."""
    network = _two_grus(settings, lambda: learned_embeddings(len(words)), classes)
    return network, Tokenizer(words, network.backbone, settings.max_length)


def pretrained_gru_network(
    settings: "MRD", source: str, table: torch.Tensor, classes: int
) -> tuple[MrdNetwork, Tokenizer]:
    """Return a network whose GRUs share one frozen embedding table, and `source`'s tokenizer."""
    shared = nn.Embedding.from_pretrained(table, freeze=True)
    network = _two_grus(settings, lambda: shared, classes)
    return network, load_tokenizer(source, network.backbone, settings.max_length)


def _two_grus(settings: "MRD", embeddings: Callable[[], nn.Embedding], classes: int) -> MrdNetwork:
    first, second = (
        GruBackbone(embeddings(), settings.hidden_size, settings.max_length) for _ in range(2)
    )
    predictor = Predictor(
        second, classes, settings.dropout, pools_removed=settings.pooling == "all"
    )
    return MrdNetwork(Selector(first, settings.dropout), predictor)


def transformer_network(settings: "MRD", source: str, classes: int) -> tuple[MrdNetwork, Tokenizer]:
    """Return a network with new heads on a pretrained backbone, and its tokenizer.

    The selector and the predictor share a frozen backbone, and have one each when fine-tuning.
    """
    backbone = load_encoder(source).requires_grad_(settings.finetune)
    tokenizer = load_tokenizer(source, backbone, settings.max_length)
    selector = Selector(copy.deepcopy(backbone) if settings.finetune else backbone)
    return MrdNetwork(selector, Predictor(backbone, classes)), tokenizer


def load_mrd(settings: "MRD", folder: Path, labels: Labels) -> MrdClassifier:
    source, classes = str(folder), len(labels)
    try:
        weights = load_file(folder / _WEIGHTS)
        if settings.is_pretrained:
            network, tokenizer = transformer_network(settings, source, classes)
        elif _PREDICTOR_TABLE not in weights:
            network, tokenizer = pretrained_gru_network(settings, source, weights[_TABLE], classes)
        else:
            network, tokenizer = gru_network(settings, saved_word_tokenizer(folder), classes)
        if weights.keys() != _own_weights(network).keys():
            raise RuntimeError(f"{_WEIGHTS} holds the weights of another model")
        network.load_state_dict(weights, strict=False)
    except (KeyError, OSError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{folder}: the saved model is damaged: {first_line(error)}") from None
    return MrdClassifier(network, tokenizer, labels)


def _own_weights(network: MrdNetwork) -> dict[str, torch.Tensor]:
    """Return all weights but those of the predictor's Transformer, which is saved separately."""
    pretrained = not isinstance(network.backbone, GruBackbone)
    elsewhere = {id(weight) for weight in network.backbone.parameters()} if pretrained else set()
    return {
        name: weight.detach().cpu().clone()
        for name, weight in network.named_parameters()
        if id(weight) not in elsewhere
    }
