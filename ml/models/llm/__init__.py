"""A prompted language model, on this machine or at the operator's endpoint."""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from ...data.examples import Example, stratified_sample
from ...data.labels import Labels
from ...errors import InputError
from ...hashing import digest
from ...progress import Progress, silent
from ...settings import Count, Settings, setting
from ...validators import NOT_BLANK
from ..base import Ability, BackboneKind, Classifier, Evaluation
from .access import endpoint_access
from .backend import EndpointModel, LanguageModel
from .classifier import EXAMPLES_FILE, PromptedClassifier, WorkedExample
from .evaluation import evaluate_answers, order_sample
from .prompts import OPTIONS, ItemFields, placeholders

if TYPE_CHECKING:
    from ..reports.elements import ReportSection
    from ..runs import Run

PromptText = Annotated[str, Field(max_length=50_000), NOT_BLANK]

_LABEL_QUESTION = "Which option fits best?"
_LABEL_REQUEST = "Answer with one option and nothing else."
_LETTER_REQUEST = "Answer with the letter of one option and nothing else."


class PromptInputs(Settings):
    """The shape of the study's items. Loading a study fills it in from `[items]`."""

    texts: Count = 1
    headings: list[str] = []
    options: Annotated[int, Field(ge=0)] = 0


class LLM(BackboneKind):
    kind: str = "llm"
    backbone: str = setting("", "Pretrained model", "A name on the Hugging Face Hub.")
    endpoint: bool = setting(False, "Use the model at this server’s endpoint")
    endpoint_model: str | None = None
    """The name of the operator's model, which a build fills in."""
    prompt: PromptText | None = setting(
        None, "Prompt", "If this is empty, the built-in prompt is used."
    )
    system: PromptText | None = setting(None, "System message")
    examples: Annotated[int, Field(ge=0, le=100)] = setting(0, "Training examples in the prompt")
    """The number of rows of `[train]` that the prompt shows with their answers."""
    max_tokens: Annotated[int, Field(ge=1, le=200_000)] | None = None
    order_rows: Annotated[int, Field(ge=0)] = 100
    """The number of rows that are asked again with their choices reversed."""
    inputs: PromptInputs = PromptInputs()
    """Not a public key: it is saved with the model, and left out of an exported study file."""

    title: ClassVar = "language"
    slow_methods: ClassVar = frozenset({"lime", "ig", "reasoning"})

    @field_validator("endpoint", mode="before")
    @classmethod
    def _is_no_address(cls, endpoint: Any) -> Any:
        if isinstance(endpoint, str):
            raise ValueError(
                "should be true or false. Only the operator gives its address, in "
                "SECONDGUESS_LLM_URL."
            )
        return endpoint

    @model_validator(mode="after")
    def _names_one_model(self) -> Self:
        if self.endpoint == bool(self.backbone):
            raise ValueError(
                "give either backbone, such as 'google/flan-t5-base', or endpoint = true for the "
                "operator's model."
            )
        if self.finetune:
            raise ValueError("a language model is used as it is, so finetune must be false.")
        if self.endpoint and self.max_length:
            raise ValueError("max_length is for a local model. An endpoint has a limit of its own.")
        return self

    @property
    def abilities(self) -> frozenset[Ability]:
        local = set() if self.endpoint else {Ability.GRADIENTS}
        return frozenset({Ability.PREDICTIONS, Ability.WRITING, *local})

    @property
    def reads_training_rows(self) -> bool:
        return self.examples > 0

    @property
    def fields(self) -> ItemFields:
        return ItemFields(self.inputs.headings, self.inputs.texts)

    @property
    def question_template(self) -> str:
        """The researcher's prompt or ours, followed by the options unless it places them itself."""
        whole = f"{self.fields.titles[0]}: " * (self.inputs.texts == 1) + "{text}"
        prompt = self.prompt or whole + f"\n\n{_LABEL_QUESTION}" * (not self.inputs.options)
        if OPTIONS in placeholders(prompt):
            return prompt
        return prompt + ("\nOptions:\n{options}" if self.inputs.options else "\nOptions: {options}")

    @property
    def answer_template(self) -> str:
        if self.question_template == self.prompt:
            return self.question_template
        request = _LETTER_REQUEST if self.inputs.options else _LABEL_REQUEST
        return f"{self.question_template}\n{request}"

    @property
    def bare(self) -> "LLM":
        """The same model without a prompt. Its weights are stored once for every prompt."""
        kept = {"backbone", "endpoint", "endpoint_model", "max_length"}
        return LLM.model_validate(self.model_dump(include=kept))

    def for_items(self, inputs: PromptInputs) -> Self:
        """Return these settings for items of this shape, having checked the prompt against it."""
        kind = self.model_copy(update={"inputs": inputs})
        if self.prompt:
            kind.fields.check("model.prompt", self.prompt, [OPTIONS])
        return kind

    def located(self, folder: Path) -> Self:
        return self.at_the_endpoint() if self.endpoint else super().located(folder)

    def at_the_endpoint(self) -> Self:
        """Return these settings with the name of the operator's model. No file can choose it."""
        settings = endpoint_access().settings()
        settings.check()
        if not settings.model:
            raise InputError("SECONDGUESS_LLM_MODEL: set it to the name of the endpoint's model.")
        if self.endpoint_model not in (None, settings.model):
            raise InputError(
                f"model.endpoint_model: is {self.endpoint_model!r}, but this server's endpoint has "
                f"{settings.model!r}. To study that model, leave the key out."
            )
        return self.model_copy(update={"endpoint_model": settings.model})

    def check(self, labels: Labels, train: Sequence[Example]) -> None:
        if len(train) < self.examples:
            raise InputError(
                f"model.examples: {self.examples} asked for, but [train] has {len(train)} row(s) "
                "that are not in [items]."
            )

    def prompted_hash(self, model: str, labels: Labels, examples: Sequence[WorkedExample]) -> str:
        prompt = self.answer_template, self.system, self.inputs.model_dump(), examples
        return digest(model, prompt, labels.names, self.max_tokens)

    def worked_examples(self, train: Sequence[Example], seed: int) -> list[WorkedExample]:
        chosen = stratified_sample(train, self.examples, seed)
        random.Random(seed).shuffle(chosen)
        return [(example.texts, example.label) for example in chosen]

    def open(self, source: str | None = None) -> LanguageModel:
        if self.endpoint:
            return EndpointModel(self.endpoint_model or "")
        from .local import LocalModel

        return LocalModel(source or self.backbone, self.max_length)

    def build(
        self,
        labels: Labels,
        train: Sequence[Example],
        seed: int,
        progress: Progress,
        checkpoints: Path | None = None,
    ) -> PromptedClassifier:
        progress("loading", 0, 1)
        return PromptedClassifier(self.open(), self, labels, self.worked_examples(train, seed))

    def load(self, folder: Path, labels: Labels) -> Classifier:
        try:
            examples = json.loads((folder / EXAMPLES_FILE).read_text(encoding="utf-8"))
            return PromptedClassifier(self.open(str(folder)), self, labels, examples)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{folder / EXAMPLES_FILE}: is damaged ({error!r}).") from None

    def evaluate(
        self,
        model: Classifier,
        train: Sequence[Example],
        items: Sequence[Example],
        progress: Progress = silent,
    ) -> Evaluation:
        assert isinstance(model, PromptedClassifier)
        rows, inputs = [item.row for item in items], {item.row: item.texts for item in items}
        answers = dict(zip(rows, model.answers([*inputs.values()], progress), strict=True))
        again = order_sample(answers, self.order_rows)
        reversed_answers = model.answers([inputs[r] for r in again], progress, is_reversed=True)
        return evaluate_answers(items, answers, dict(zip(again, reversed_answers, strict=True)))

    def sections(self, runs: "Sequence[Run]") -> "list[ReportSection]":
        from .report import sections

        return sections(self, runs[0])
