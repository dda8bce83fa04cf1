"""What the rest of the project may ask of a model."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from ..data.examples import Example
from ..data.labels import Labels
from ..data.words import Texts
from ..errors import InputError
from ..hashing import folder_digest
from ..progress import Progress, silent
from ..settings import Count, Settings


class Ability(Enum):
    """Something an explanation method needs from a model. The values are for messages."""

    PREDICTIONS = "a model that can be run on new texts"
    GRADIENTS = "a model with gradients"
    PROTOTYPES = "a model with prototypes"


class Classifier(ABC):
    labels: Labels
    abilities: ClassVar[frozenset[Ability]]

    @abstractmethod
    def predict(self, inputs: Sequence[Texts], progress: Progress = silent) -> np.ndarray:
        """Class probabilities, one row for each input."""

    @abstractmethod
    def words_read(self, texts: Texts) -> np.ndarray:
        """For each of `split_words(texts)`, whether it is within the model's length limit."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write everything that the kind's `load` needs, as safetensors and JSON."""

    def decide(self, texts: Texts) -> int:
        return int(self.predict([texts])[0].argmax())


@dataclass(frozen=True)
class Prototype:
    """The training text that names a prototype, with the attention on each of its words."""

    label: int
    row: int
    texts: Texts
    attention: tuple[float | None, ...]


@runtime_checkable
class HasPrototypes(Protocol):
    prototypes: list[Prototype]

    def distances(self, inputs: Sequence[Texts], progress: Progress = silent) -> np.ndarray:
        """From each input (rows) to each prototype (columns)."""


class ModelKind(Settings):
    """A study file's `[model]` table. Each kind is a subclass, listed in `registry`."""

    kind: str

    trains: ClassVar[bool] = False
    abilities: ClassVar[frozenset[Ability]] = frozenset()

    def check(self, labels: Labels, train: Sequence[Example]) -> None:
        """Refuse data that this model cannot be built from, before any work starts."""

    def located(self, folder: Path) -> "ModelKind":
        """These settings with their paths taken as relative to `folder`."""
        return self

    def identity(self) -> dict[str, object]:
        """What decides the model, apart from its data and seed."""
        return self.model_dump()

    def build(
        self, labels: Labels, train: Sequence[Example], seed: int, progress: Progress
    ) -> Classifier:
        raise InputError(f"A model of kind {self.kind!r} has nothing to train or save.")

    def load(self, folder: Path, labels: Labels) -> Classifier:
        raise InputError(f"{folder}: a model of kind {self.kind!r} cannot be loaded.")

    def diagnose(
        self, model: Classifier, train: Sequence[Example], items: Sequence[Example]
    ) -> dict[str, float]:
        """Figures to report beside accuracy."""
        return {}


class BackboneKind(ModelKind):
    """A kind that starts from a Hugging Face model."""

    backbone: str
    finetune: bool = False
    max_length: Count | None = None

    def located(self, folder: Path) -> "BackboneKind":
        local = folder / os.path.expanduser(self.backbone)
        if self.backbone and local.is_dir():
            return self.model_copy(update={"backbone": str(local.resolve())})
        if not self.backbone or self.backbone.startswith((".", "/", "~")):
            raise InputError(f"model.backbone: there is no folder {str(local)!r}.")
        return self

    def identity(self) -> dict[str, object]:
        folder = Path(self.backbone)
        source = folder_digest(folder) if folder.is_absolute() else self.backbone
        return super().identity() | {"backbone": source}
