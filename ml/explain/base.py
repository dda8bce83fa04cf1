"""What a method is, and the shapes that explanations come in."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Self

from ..data.words import Texts, split_words
from ..errors import InputError
from ..models.base import Ability, Classifier
from ..settings import Seed, Settings


@dataclass(frozen=True)
class WordScores:
    """How far each word speaks for (above 0) or against the predicted class."""

    target: int
    words: list[str]
    scores: list[float | None]
    """None for a word that the model did not read."""
    reached: dict[str, float] = field(default_factory=dict)
    """What the method found as it ran, such as the steps it took."""
    shape: str = "words"

    @classmethod
    def of(
        cls, texts: Texts, target: int, scores: list[float | None], **reached: float
    ) -> "WordScores":
        return cls(target, [word.text for word in split_words(texts)], scores, reached)


@dataclass(frozen=True)
class Spans:
    """Runs of words that are picked out, neither for the class nor against it."""

    target: int
    words: list[str]
    scores: list[int | None]
    """1 within a span and 0 outside; None for a word that the model did not read."""
    spans: list[list[int]]
    """Each as its first word's position, and the position after its last."""
    reached: dict[str, float] = field(default_factory=dict)
    shape: str = "spans"


@dataclass(frozen=True)
class ShownExample:
    texts: list[str]
    label: int
    words: list[str]
    attention: list[float | None]


@dataclass(frozen=True)
class Examples:
    """Training texts that stand for the decision."""

    target: int
    examples: list[ShownExample]
    reached: dict[str, float] = field(default_factory=dict)
    shape: str = "examples"


class Method(Settings):
    """A method together with its settings."""

    seed: Seed = 0

    name: ClassVar[str]
    needs: ClassVar[Ability]

    def withholding(self, inputs: Sequence[Texts]) -> Self:
        """This method, set never to show these training texts."""
        return self

    def run(self, model: Classifier, texts: Texts, target: int) -> WordScores | Spans | Examples:
        raise NotImplementedError

    def explain(self, model: Classifier, texts: Texts, target: int | None = None) -> dict[str, Any]:
        """Explain a class, by default the predicted one, in a form that JSON can hold."""
        if self.needs not in model.abilities:
            raise InputError(f"The method {self.name!r} needs {self.needs.value}.")
        from ..models.hardware import fitting_in_memory

        with fitting_in_memory():
            target = model.decide(texts) if target is None else target
            result = asdict(self.run(model, texts, target))
        settings = self.model_dump() | result.pop("reached")
        return {"method": self.name, **result, "settings": settings}
