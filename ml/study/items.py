"""One row of `[items]`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..data.examples import Example
from ..data.labels import Labels
from ..data.table import Column
from ..data.words import Texts, text_key
from ..errors import InputError

ROLES = ("judge", "learn", "practice")


@dataclass(frozen=True, slots=True)
class StudyItem:
    row: int
    """The item's number among the file's rows of data, from 1."""
    texts: Texts
    label: int | None
    output: int | None = None
    """The prediction of a model that ran elsewhere."""
    rationale: tuple[bool, ...] | None = None
    options: tuple[str, ...] = ()
    """The item's own answer options, by class. An option that it lacks is empty."""
    role: str | None = None
    word: int | None = None
    """The index of the word that a question points at, if the items' file gives it."""
    cells: Mapping[Column, str] = field(default_factory=dict, compare=False)
    """The item's values in the other columns that the study file names."""
    place: str = field(default="", compare=False)
    """The file and the line that it came from, for messages."""

    @property
    def key(self) -> str:
        """A value that copies of the item share."""
        return text_key((*self.texts, *sorted(self.options)))

    def example(self) -> Example:
        """Return the item as a model takes it. Any options follow its texts.

        Predicting reads no label, so any will do.
        """
        texts = self.texts + self.options
        return Example(self.row, texts, self.label or 0, self.output, self.rationale)

    def check_offers(self, index: int, labels: Labels, what: str) -> None:
        if self.options and not self.options[index]:
            raise InputError(
                f"{self.place}: the {what} is {labels.values[index]!r}, but that option is empty."
            )
