"""A selector with its predictor, and their files."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from ...data.labels import Labels
from ...data.words import Texts
from ...errors import InputError, first_line
from ...progress import Progress, silent
from ..base import Ability, Selection
from ..hardware import fitting_in_memory
from ..hub import load_encoder, load_tokenizer
from ..tokens import Alignment, Tokenizer
from ..transformer import TransformerClassifier
from .gru import GruBackbone, saved_word_tokenizer
from .network import MrdNetwork, Predictor, Selector, WordBatch

if TYPE_CHECKING:
    from . import MRD

_WEIGHTS = "mrd.safetensors"


class MrdClassifier(TransformerClassifier):
    abilities = TransformerClassifier.abilities | {Ability.RATIONALES}

    def select(self, inputs: Sequence[Texts], progress: Progress = silent) -> list[Selection]:
        found: dict[int, Selection] = {}
        with torch.no_grad(), fitting_in_memory():
            for positions, alignments, batch in self._word_batches(inputs):
                rows = self.network.selector(batch).bool().tolist()
                for position, alignment, row in zip(positions, alignments, rows, strict=True):
                    found[position] = [
                        (word < len(row) and row[word]) if read else None
                        for word, read in enumerate(alignment.read)
                    ]
                progress("selecting", len(found), len(inputs))
        return [found[position] for position in range(len(inputs))]

    def predict_parts(
        self, inputs: Sequence[Texts], progress: Progress = silent
    ) -> tuple[np.ndarray, np.ndarray]:
        """The class predicted from each highlight, and from each complement.

        This is the highlight pass. It is only ever measured, so it runs outside the graph.
        """
        outputs, done = np.zeros((2, len(inputs)), dtype=int), 0
        with torch.no_grad(), fitting_in_memory():
            for positions, _, batch in self._word_batches(inputs):
                selection = self.network.selector(batch)
                for row, read in enumerate([self.network.on_highlight, self.network.on_complement]):
                    outputs[row, positions] = read(batch, selection).argmax(1).cpu().numpy()
                progress("reading the parts", done := done + len(positions), len(inputs))
        return outputs[0], outputs[1]

    def save(self, folder: Path) -> None:
        self.tokenizer.save(folder)
        if not isinstance(self.network.backbone, GruBackbone):
            self.network.backbone.save_pretrained(folder)
        save_file(_own_weights(self.network), folder / _WEIGHTS)

    def _word_batches(
        self, inputs: Sequence[Texts]
    ) -> Iterator[tuple[list[int], list[Alignment], WordBatch]]:
        for positions, tokens in self.tokenizer.batches(inputs, self.device):
            alignments = [self.tokenizer.align(inputs[position]) for position in positions]
            yield positions, alignments, WordBatch.of(tokens, alignments)


def gru_network(settings: "MRD", words: Any, classes: int) -> tuple[MrdNetwork, Tokenizer]:
    """A new network over the vocabulary of the tokenizer `words`."""
    first, second = (
        GruBackbone(len(words), settings.hidden_size, settings.max_length) for _ in range(2)
    )
    network = MrdNetwork(Selector(first), Predictor(second, classes))
    return network, Tokenizer(words, second, settings.max_length)


def transformer_network(settings: "MRD", source: str, classes: int) -> tuple[MrdNetwork, Tokenizer]:
    """New heads on a pretrained backbone: one that both share if it is frozen, else one each."""
    backbone = load_encoder(source).requires_grad_(settings.finetune)
    tokenizer = load_tokenizer(source, backbone, settings.max_length)
    selector = Selector(copy.deepcopy(backbone) if settings.finetune else backbone)
    return MrdNetwork(selector, Predictor(backbone, classes)), tokenizer


def load_mrd(settings: "MRD", folder: Path, labels: Labels) -> MrdClassifier:
    if settings.is_pretrained:
        network, tokenizer = transformer_network(settings, str(folder), len(labels))
    else:
        network, tokenizer = gru_network(settings, saved_word_tokenizer(folder), len(labels))
    try:
        weights = load_file(folder / _WEIGHTS)
        if weights.keys() != _own_weights(network).keys():
            raise RuntimeError(f"{_WEIGHTS} holds the weights of another model")
        network.load_state_dict(weights, strict=False)
    except (OSError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{folder}: the saved model is damaged: {first_line(error)}") from None
    return MrdClassifier(network, tokenizer, labels)


def _own_weights(network: MrdNetwork) -> dict[str, torch.Tensor]:
    """All but those of the predictor's Transformer, which has files of its own."""
    pretrained = not isinstance(network.backbone, GruBackbone)
    elsewhere = {id(weight) for weight in network.backbone.parameters()} if pretrained else set()
    return {
        name: weight.detach().cpu().clone()
        for name, weight in network.named_parameters()
        if id(weight) not in elsewhere
    }
