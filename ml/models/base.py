"""The interfaces through which the rest of the project uses a model."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np
from pydantic import Field, model_validator

from ..data.examples import Example, accuracy
from ..data.labels import Labels
from ..data.words import Texts, Word, mask_words
from ..errors import InputError
from ..hashing import folder_digest
from ..progress import Progress, silent
from ..settings import Count, Settings, setting
from .sources import check_revision, fold_revision, split_revision

if TYPE_CHECKING:
    from .reports.elements import ReportSection
    from .runs import Run


class Ability(Enum):
    """A capability that an explanation method needs from a model. The values appear in messages."""

    PREDICTIONS = "a model that can be run on new texts"
    GRADIENTS = "a model with gradients"
    RECTIFIERS = "a model with gradients through ReLU, GELU, SiLU or Mish activations"
    PROTOTYPES = "a model with prototypes"
    RATIONALES = "a model that selects words"
    WRITING = "a language model that writes its own explanations"


TRANSFORMER_ABILITIES = frozenset({Ability.PREDICTIONS, Ability.GRADIENTS, Ability.RECTIFIERS})


class Classifier(ABC):
    labels: Labels
    abilities: frozenset[Ability]
    history: Sequence[dict[str, float]] = ()
    """Each training epoch's validation metrics, and whether its weights were `kept`."""

    @property
    @abstractmethod
    def hash(self) -> str:
        """Return a SHA-256 of all that determines the outputs and explanations.

        It does not depend on where the model was loaded from.
        """

    @property
    def half_precision_dtype(self) -> str | None:
        """Return the dtype of `predict_half_precision`, or None if `predict` is as fast."""
        return None

    def predict_half_precision(
        self, inputs: Sequence[Texts], progress: Progress = silent
    ) -> np.ndarray:
        """Return class probabilities, in half precision if that is faster on this hardware."""
        return self.predict(inputs, progress)

    @abstractmethod
    def predict(self, inputs: Sequence[Texts], progress: Progress = silent) -> np.ndarray:
        """Return class probabilities, one row for each input."""

    @abstractmethod
    def words_read(self, texts: Texts) -> np.ndarray:
        """Return whether each of `split_words(texts)` is within the model's length limit."""

    def with_unknown_words(
        self, texts: Texts, words: Sequence[Word], hidden: Collection[int]
    ) -> Texts:
        """Return the texts with one unknown token in place of each word at the given positions.

        A model that has no such token reads a blank, which is one token in common vocabularies.
        """
        return mask_words(texts, words, hidden, "_")

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write everything that the kind's `load` needs, as safetensors and JSON."""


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
        """Return the distance from each input (rows) to each prototype (columns)."""


Selection = list[bool | None]
"""A flag for each word: whether it is selected, or None beyond the model's length limit."""


@runtime_checkable
class SelectsWords(Protocol):
    def select(self, inputs: Sequence[Texts], progress: Progress = silent) -> list[Selection]:
        """Return the selected words (the rationale) of each input."""


@dataclass(frozen=True)
class Evaluation:
    """A model's results on all of `[items]`, as JSON-serialisable values."""

    outputs: Sequence[int | None]
    """Each item's class, or None where a language model gave no answer."""
    figures: dict[str, float]
    """The metrics, each from 0 to 1: accuracy first, then those specific to the kind."""
    details: dict[str, Any] = field(default_factory=dict)
    """Any other data that the kind's report needs."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Sentences for the report that explain the metrics."""


class ModelKind(Settings):
    """A study file's `[model]` table. Each kind is a subclass, listed in `registry`."""

    kind: str

    title: ClassVar[str] = "external"
    trains: ClassVar[bool] = False
    slow_methods: ClassVar[frozenset[str]] = frozenset()
    """The methods that cost too much on this kind to be run unless a study names them."""

    @property
    def reads_training_rows(self) -> bool:
        return self.trains

    @property
    def abilities(self) -> frozenset[Ability]:
        """Return the abilities that the model will have once it is built."""
        return frozenset()

    def check(self, labels: Labels, train: Sequence[Example]) -> None:
        """Refuse data that this model cannot be built from, before any work starts."""

    def located(self, folder: Path) -> Self:
        """Return these settings with their paths resolved against `folder`."""
        return self

    def identity(self) -> dict[str, object]:
        """Return the settings that determine the model, apart from its data and seed."""
        return self.significant_values()

    def build(
        self,
        labels: Labels,
        train: Sequence[Example],
        seed: int,
        progress: Progress,
        checkpoints: Path | None = None,
    ) -> Classifier:
        """Train or fetch the model. `checkpoints` is a folder for this same call to resume from."""
        raise InputError(f"A model of kind {self.kind!r} has nothing to train or save.")

    def load(self, folder: Path, labels: Labels) -> Classifier:
        raise InputError(f"{folder}: a model of kind {self.kind!r} cannot be loaded.")

    def evaluate(
        self,
        model: Classifier,
        train: Sequence[Example],
        items: Sequence[Example],
        progress: Progress = silent,
    ) -> Evaluation:
        outputs = model.predict([item.texts for item in items], progress).argmax(1).tolist()
        return Evaluation(outputs, {"accuracy": accuracy(outputs, items)})

    def check_outputs(
        self, model: Classifier, items: Sequence[Example], outputs: Sequence[int | None]
    ) -> None:
        """Refuse a model whose outputs for the items show that it was set up wrongly."""

    def rival(self) -> "tuple[str, ModelKind] | None":
        """Return the name and settings of a model that the report compares with this one."""
        return None

    def sections(self, runs: "Sequence[Run]") -> "list[ReportSection]":
        """Return this kind's report sections, for one run or the runs of several seeds."""
        return []


class BackboneKind(ModelKind):
    """A kind of model that starts from a Hugging Face model."""

    backbone: str = setting(
        ..., "Pretrained model", "A name on the Hugging Face Hub, or in this server’s library."
    )
    revision: str | None = Field(default=None, exclude=True)
    """A branch, tag or commit on the Hub. Validation moves it into `backbone`, as NAME@REVISION."""
    finetune: bool = False
    max_length: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _revision_joins_backbone(cls, values: Any) -> Any:
        return fold_revision(values, cls.model_fields["backbone"].default)

    @property
    def abilities(self) -> frozenset[Ability]:
        return TRANSFORMER_ABILITIES

    def located(self, folder: Path) -> Self:
        local = folder / os.path.expanduser(self.backbone)
        if self.backbone and local.is_dir():
            return self.model_copy(update={"backbone": str(local.resolve())})
        name, revision = split_revision(self.backbone)
        if revision is not None and (folder / os.path.expanduser(name)).is_dir():
            raise InputError(f"model.revision: {name!r} is a folder, which has no revisions.")
        if not self.backbone or self.backbone.startswith((".", "/", "~")):
            raise InputError(f"model.backbone: there is no folder {str(local)!r}.")
        check_revision(name, revision)
        return self

    def identity(self) -> dict[str, object]:
        folder = Path(self.backbone)
        if folder.is_absolute() and not folder.is_dir():
            raise InputError(f"model.backbone: there is no folder {self.backbone!r}.")
        source = folder_digest(folder) if folder.is_absolute() else self.backbone
        return super().identity() | {"backbone": source}
