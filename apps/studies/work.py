from collections.abc import Sequence
from dataclasses import dataclass, field

from apps.classifiers.models import Explanation, StoredModel
from ml.data.examples import Example, accuracy


@dataclass(frozen=True)
class ModelWork:
    """What a model contributes to a study."""

    classifier: StoredModel | None
    outputs: dict[int, int]
    """By row, for all of `[items]`."""
    explanations: dict[str, dict[int, Explanation]]
    """By method, then by row."""
    edit_outputs: dict[int, int] = field(default_factory=dict)
    """By its original's row, for each of the plan's edits."""

    def accuracy(self, items: Sequence[Example]) -> float:
        return accuracy([self.outputs[item.row] for item in items], items)

    def judged_output(self, row: int) -> int:
        return self.edit_outputs.get(row, self.outputs[row])
