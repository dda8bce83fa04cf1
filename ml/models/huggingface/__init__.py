"""An existing Hugging Face sequence classifier, used as it is."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from pydantic import field_validator

from ...data.examples import Example
from ...data.labels import Labels
from ...progress import Progress
from ..base import BackboneKind, Classifier
from .evidence import check_guessed_order


class HuggingFace(BackboneKind):
    kind: str = "huggingface"
    classes: list[str] | None = None
    """The study's labels in the order of the model's outputs, if that cannot be inferred."""

    title: ClassVar = "Hugging Face"

    @field_validator("finetune")
    @classmethod
    def _is_never_trained(cls, finetune: bool) -> bool:
        if finetune:
            raise ValueError("a 'huggingface' model is used as it is, so this must be false.")
        return finetune

    def open(self, labels: Labels | None) -> Classifier:
        """Load the classifier for the given labels, or for its own if `labels` is None."""
        from .classifier import open_classifier

        return open_classifier(self.backbone, labels, self.classes, self.max_length)

    def build(
        self,
        labels: Labels,
        train: Sequence[Example],
        seed: int,
        progress: Progress,
        checkpoints: Path | None = None,
    ) -> Classifier:
        progress("loading", 0, 1)
        return self.open(labels)

    def check_outputs(
        self, model: Classifier, items: Sequence[Example], outputs: Sequence[int | None]
    ) -> None:
        from .classifier import HuggingFaceClassifier

        if self.classes is None and isinstance(model, HuggingFaceClassifier):
            check_guessed_order(model.head, model.labels, outputs, [item.label for item in items])

    def load(self, folder: Path, labels: Labels) -> Classifier:
        return self.model_copy(update={"backbone": str(folder)}).open(labels)
