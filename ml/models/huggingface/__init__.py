"""An existing Hugging Face sequence classifier, used as it is."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from pydantic import field_validator

from ...data.examples import Example
from ...data.labels import Labels
from ...progress import Progress
from ...settings import setting
from ..base import BackboneKind, Classifier
from .classes import match_classes
from .evidence import check_guessed_order, check_single_logit


class HuggingFace(BackboneKind):
    kind: str = "huggingface"
    classes: list[str] | None = setting(
        None,
        "Classes in the order of the model’s outputs",
        "Give their values in the data. This is needed only if the order cannot be detected.",
    )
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

        if isinstance(model, HuggingFaceClassifier):
            self.check_head(model.head, model.labels, outputs, [item.label for item in items])

    def check_head(
        self,
        head: Sequence[str],
        labels: Labels,
        outputs: Sequence[int | None],
        gold: Sequence[int | None],
    ) -> None:
        """Raise InputError if the gold labels show that the model's outputs were misread."""
        if len(head) == 1:
            check_single_logit(labels, match_classes(head, labels, self.classes), outputs, gold)
        if self.classes is None:
            check_guessed_order(head, labels, outputs, gold)

    def load(self, folder: Path, labels: Labels) -> Classifier:
        from .classifier import open_classifier

        return open_classifier(str(folder), labels, self.classes, self.max_length, is_saved=True)
