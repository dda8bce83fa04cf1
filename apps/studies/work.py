from dataclasses import dataclass, field

from apps.classifiers.models import Explanation, StoredModel
from ml.explain.shapes import Result
from ml.explain.stored import parse_explanation
from ml.study.cards import ModelResults


@dataclass(frozen=True)
class ModelWork:
    """The results of a model's jobs, with the stored rows that they came from."""

    classifier: StoredModel | None
    """The stored model, or None if it ran elsewhere."""
    outputs: dict[int, int]
    """The model's output for every row of `[items]`, by row."""
    confidences: dict[int, float] = field(default_factory=dict)
    edit_outputs: dict[int, int] = field(default_factory=dict)
    """The output for each drawn edit, by its original's row."""
    explanations: dict[str, dict[int, Explanation]] = field(default_factory=dict)
    """The stored explanations, by method and then by row."""
    made_without_model: dict[str, dict[int, Result]] = field(default_factory=dict)
    """The same for a model that ran elsewhere. These are quick to make, and are not stored."""

    def results(self) -> ModelResults:
        explanations = self.made_without_model | {
            method: {row: parse_explanation(stored.content) for row, stored in by_row.items()}
            for method, by_row in self.explanations.items()
        }
        return ModelResults(self.outputs, self.confidences, self.edit_outputs, explanations)
