"""The base class of the methods that show training texts."""

from collections.abc import Sequence
from typing import ClassVar, Self

from ..data.words import Texts, text_key
from ..settings import Count
from .base import Method


class ExampleMethod(Method):
    count: Count = 5
    withheld: list[str] = []
    """Texts that are never shown."""

    result_shape: ClassVar = "examples"

    def withholding(self, inputs: Sequence[Texts]) -> Self:
        texts = [" ".join(texts) for texts in inputs]
        return self.model_copy(update={"withheld": [*self.withheld, *texts]})

    def hidden_keys(self, texts: Texts) -> set[str]:
        """Return the `text_key` of each text that must not be shown beside this item.

        An item that is also a training text would be shown beside its own gold label.
        """
        return {text_key(texts), *(text_key([text]) for text in self.withheld)}
