"""Learn, then test (Hase and Bansal 2020). No item that is judged ever shows an explanation."""

import random
from collections.abc import Iterator, Mapping

from ...errors import InputError
from ..conditions import Condition
from ..sampling import random_sample
from .base import Candidates, DrawnItems, Part, Step
from .forward import Forward


class LearnThenTest(Forward):
    title = "Learn then test"
    summary = (
        "Annotators predict new items before and after studying explained examples. "
        "Test items show no explanation, so it cannot reveal their outputs."
    )
    own_keys = {"learning_items": 16}
    defaults = {"items": 32}
    twin = {}

    @property
    def overview(self) -> str:
        return "reading_parts"

    @property
    def learning(self) -> int:
        return self.design.learning_items or 0

    @property
    def rows_needed(self) -> int:
        return self.pool + self.learning

    @property
    def parts(self) -> list[Part]:
        before, after = Step("before", is_explained=False), Step("after", is_explained=False)
        return [
            Part(self.learning, "part_learn", [before], is_studied=True),
            Part(self.design.items, "part_before", [before]),
            Part(self.learning, "part_relearn", [Step("after")], is_studied=True),
            Part(self.design.items, "part_after", [after]),
        ]

    def check(self, conditions: Mapping[str, Condition]) -> None:
        if not self.design.questions:
            raise InputError(
                "design.questions: learn_test needs a question to test people on. To have them "
                'only rate explanations, set design.protocol to "forward".'
            )
        super().check(conditions)

    def order(self, item_set: list[int], rng: random.Random) -> list[int]:
        learning = list(range(self.pool, self.rows_needed))
        return [item for part in [learning, item_set] * 2 for item in rng.sample(part, len(part))]

    def draw(self, candidates: Candidates) -> DrawnItems:
        if candidates.learning:
            learning = random_sample(candidates.learning, self.learning, self.seed)
            return DrawnItems(self._sample(candidates, self.pool), learning)
        # Studying a text that is also judged would give its answer away.
        if (texts := len({row.key for row in candidates.rows})) < self.rows_needed:
            raise InputError(
                f"design.learning_items: {self.learning} to learn from and {self.pool} to test on "
                f"need {self.rows_needed} different texts, but the usable rows have {texts}. Lower "
                f"it or {self.pool_key} by {self.rows_needed - texts}, or give [items] more rows."
            )
        drawn = self._sample(candidates, self.rows_needed)
        return DrawnItems(drawn[: self.pool], drawn[self.pool :])

    def procedure(self, asked: str, shown: str) -> Iterator[str]:
        yield (
            f"Following Hase and Bansal (2020), people first studied {self.learning:,} other "
            "examples, each with its gold label and the model's output."
        )
        yield f"Each person was then asked {asked}, for {self.share}."
        yield (
            f"They studied the examples again, now with {shown}, and judged the same items again, "
            "in a new order. No judged item showed an explanation."
        )
        yield from self.assignment()
