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

    @property
    def masked_model(self) -> BackboneKind | None:
        """The model that makes the edits, or None if the items' file has them."""
        if self.pair is not None:
            return None
        return BackboneKind(kind="masked", backbone=self.backbone or MASKED_MODEL)

    @model_validator(mode="after")
    def _have_one_source(self) -> Self:
        if self.pair is not None and self.backbone is not None:
            raise ValueError("give pair or backbone, not both.")
        return self
