"""The study file's `[edits]` table."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ..models.base import BackboneKind
from ..models.llm import LLM, PromptText
from ..models.llm.follow_ups import EXPLANATION
from ..models.llm.prompts import placeholders
from ..models.sources import fold_revision
from ..settings import Settings, setting
from ..validators import LIST, ColumnName, one_of

MASKED_MODEL = "distilbert/distilbert-base-uncased"

_FOLLOW_UPS = 3
LLM_KEYS = ("endpoint", "prompt", "count", "max_tokens", "strike")
MASKED_KEYS = ("words", "tries")


class EditSettings(Settings):
    kind: Annotated[str, one_of(("masked", "llm"))] | None = None
    pair: ColumnName | None = None
    backbone: str | None = setting(
        None,
        "Model that writes the edits",
        "A name on the Hugging Face Hub. If this is empty, the default is used.",
    )
    revision: str | None = Field(default=None, exclude=True)
    """A branch, tag or commit on the Hub. Validation moves it into `backbone`, as NAME@REVISION."""
    words: Annotated[int, Field(ge=1, le=10)] = setting(2, "Words replaced in each edit")
    tries: Annotated[int, Field(ge=1, le=500)] = setting(20, "Edits tried for each text")
    balance: bool = setting(True, "Balance edits that do and do not change the output")
    """Whether to draw equally many edits that do and do not change the output."""
    mark: bool = setting(
        True, "Mark the changed words", "If not, the edit is shown as a related text."
    )
    ask_before: bool = setting(False, "Have every edit judged without explanations first")
    endpoint: bool | None = setting(None, "Use this server’s endpoint to write the follow-ups")
    prompt: PromptText | None = setting(
        None,
        "Prompt for follow-ups",
        "It can hold {text} and {count}. If this is empty, the built-in prompt is used.",
    )
    count: Annotated[int, Field(ge=1, le=20)] | None = setting(
        None, "Follow-ups for each item", "One is shown, and the others are spare."
    )
    max_tokens: Annotated[int, Field(ge=1, le=200_000)] | None = setting(
        None, "Most tokens in a reply"
    )
    strike: Annotated[list[str], LIST] | None = None
    """The ids of the follow-ups that the researcher has struck out."""

    @property
    def is_generated(self) -> bool:
        """Whether a model makes the edits. If not, the items' file has them."""
        return self.pair is None

    @property
    def masked_model(self) -> BackboneKind | None:
        if not self.is_generated or self.kind == "llm":
            return None
        return BackboneKind(kind="masked", backbone=self.backbone or MASKED_MODEL)

    @property
    def own_writer(self) -> LLM | None:
        """The language model that writes the follow-ups, unless the study's own model does."""
        if self.kind != "llm" or not (self.backbone or self.endpoint):
            return None
        return LLM(backbone=self.backbone or "", endpoint=bool(self.endpoint))

    @property
    def per_item(self) -> int:
        """The most edits that a model makes of one item."""
        return (self.count or _FOLLOW_UPS) if self.kind == "llm" else self.tries

    @property
    def needs_explanations(self) -> bool:
        return EXPLANATION in placeholders(self.prompt or "")

    @property
    def for_more(self) -> str:
        """The keys to raise for more edits to choose from."""
        return "edits.count" if self.kind == "llm" else "edits.tries or edits.words"

    @property
    def phrase_key(self) -> str:
        """The word for the second text in the keys of phrases."""
        return "edit" if self.mark else "related"

    @model_validator(mode="before")
    @classmethod
    def _follow_ups_are_related_texts(cls, values: Any) -> Any:
        is_written = isinstance(values, dict) and values.get("kind") == "llm"
        return {"balance": False, "mark": False} | values if is_written else values

    @model_validator(mode="before")
    @classmethod
    def _revision_joins_backbone(cls, values: Any) -> Any:
        return fold_revision(values, None)

    @model_validator(mode="after")
    def _have_one_source(self) -> Self:
        for other in ("backbone", "kind"):
            if self.pair is not None and getattr(self, other) is not None:
                raise ValueError(f"give pair or {other}, not both.")
        if self.backbone and self.endpoint:
            raise ValueError("give backbone or endpoint = true, not both.")
        for key in LLM_KEYS if self.kind != "llm" else ():
            if getattr(self, key) is not None:
                raise ValueError(f'{key} is for follow-ups. Add kind = "llm", or leave it out.')
        for key in MASKED_KEYS if self.kind == "llm" else ():
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} is for a masked model's edits. For follow-ups, set count.")
        return self
