"""The study file's `[edits]` table."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ..models.base import BackboneKind
from ..settings import Settings
from ..validators import ColumnName

MASKED_MODEL = "distilbert/distilbert-base-uncased"


class EditSettings(Settings):
    pair: ColumnName | None = None
    backbone: str | None = None
    words: Annotated[int, Field(ge=1, le=10)] = 2
    tries: Annotated[int, Field(ge=1, le=500)] = 20
    balance: bool = True
    """Whether to draw equally many edits that do and do not change the output."""
    mark: bool = True
    """Whether the changed words are marked. If not, the edit is shown as a related text."""
    ask_before: bool = False

    @property
    def masked_model(self) -> BackboneKind | None:
        """The model that makes the edits, or None if the items' file has them."""
        if self.pair is not None:
            return None
        return BackboneKind(kind="masked", backbone=self.backbone or MASKED_MODEL)

    @property
    def phrase_key(self) -> str:
        """The word for the second text in the keys of phrases."""
        return "edit" if self.mark else "related"

    @model_validator(mode="after")
    def _have_one_source(self) -> Self:
        if self.pair is not None and self.backbone is not None:
            raise ValueError("give pair or backbone, not both.")
        return self
