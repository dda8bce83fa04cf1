"""The Proto-lm classifier, and how it is saved and loaded."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from ...data.labels import Labels
from ...data.words import Texts, split_words
from ...errors import InputError, first_line
from ...progress import Progress, silent
from ..base import Ability, Prototype
from ..hub import load_encoder, load_tokenizer
from ..tokens import Tokenizer
from ..transformer import TransformerClassifier
from .network import ProtoNetwork, PrototypeHead

_HEAD = "head.safetensors"
_PROTOTYPES = "prototypes.json"
_LISTING = TypeAdapter(list[Prototype])


class ProtoLMClassifier(TransformerClassifier):
    abilities = TransformerClassifier.abilities | {Ability.PROTOTYPES}

    def __init__(self, network: ProtoNetwork, tokenizer: Tokenizer, labels: Labels) -> None:
        super().__init__(network, tokenizer, labels)
        self.prototypes: list[Prototype] = []
        self.starting_means: torch.Tensor | None = None
        """The mean states from before training, so that the baseline need not encode again.

        They are not saved with the model.
        """

    def distances(self, inputs: Sequence[Texts], progress: Progress = silent) -> np.ndarray:
        return self._run(
            lambda b: self.optimized_network.read(b).squared_distances.sqrt(), inputs, progress
        )

    def attention(self, texts: Texts) -> tuple[float | None, ...]:
        """Return each word's share of attention, or None for a word beyond the length limit."""
        return self.attentions([texts])[0]

    def attentions(
        self, inputs: Sequence[Texts], progress: Progress = silent
    ) -> list[tuple[float | None, ...]]:
        rows = self.in_batches(lambda _, b: self.network.read(b).attention, inputs, progress)
        return [
            tuple(self.tokenizer.align(texts).word_scores(alpha.tolist()))
            for texts, alpha in zip(inputs, rows, strict=True)
        ]

    def identity(self) -> object:
        return [asdict(prototype) for prototype in self.prototypes]

    def save(self, folder: Path) -> None:
        self.network.backbone.save_pretrained(folder)
        self.tokenizer.save(folder)
        save_file(self.network.head.state_dict(), folder / _HEAD)
        listing = json.dumps([asdict(prototype) for prototype in self.prototypes])
        (folder / _PROTOTYPES).write_text(listing, encoding="utf-8")


def load_protolm(folder: Path, labels: Labels, max_length: int | None) -> ProtoLMClassifier:
    try:
        weights = load_file(folder / _HEAD)
        count, width = weights["prototypes"].shape
        head = PrototypeHead(
            width, len(labels), count // len(labels), reads_middle="middle_centre" in weights
        )
        # A model saved without a stretch uses the plain distance, which a zero stretch gives.
        head.load_state_dict({"stretch": head.stretch} | weights)
        prototypes = _LISTING.validate_json((folder / _PROTOTYPES).read_bytes())
        if [p.label for p in prototypes] != head.prototype_labels.tolist() or any(
            len(p.attention) != len(split_words(p.texts)) for p in prototypes
        ):
            raise ValueError(f"{_PROTOTYPES} does not fit {_HEAD}")
    except (OSError, KeyError, RuntimeError, ValueError, SafetensorError) as error:
        raise InputError(f"{folder}: the saved model is damaged: {first_line(error)}") from None
    backbone = load_encoder(str(folder))
    tokenizer = load_tokenizer(str(folder), backbone, max_length)
    model = ProtoLMClassifier(ProtoNetwork(backbone, head), tokenizer, labels)
    model.prototypes = prototypes
    return model
