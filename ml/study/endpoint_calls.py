"""Estimating the calls that work at the operator's endpoint will make, before it makes any."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..data.words import Texts
from ..explain.base import Method
from ..models.llm import LLM
from ..models.llm.access import endpoint_access
from ..models.llm.backend import EndpointModel
from ..models.llm.classifier import PromptedClassifier
from ..models.llm.prompts import defused
from ..models.llm.replies import Conversation, estimated_tokens
from ..progress import silent
from .loading import LoadedStudy
from .plan import Plan

_TOKENS_OF_A_REQUEST = 40
"""The tokens that asking for an explanation adds to the question."""


@dataclass(frozen=True)
class CallEstimate:
    calls: int = 0
    prompt_tokens: int = 0
    reply_limit: int | None = None
    has_uncounted_methods: bool = False

    def __add__(self, other: "CallEstimate") -> "CallEstimate":
        return CallEstimate(
            self.calls + other.calls,
            self.prompt_tokens + other.prompt_tokens,
            max(filter(None, [self.reply_limit, other.reply_limit]), default=None),
            self.has_uncounted_methods or other.has_uncounted_methods,
        )

    @classmethod
    def of(cls, prompts: Iterable[Conversation], reply_limit: int | None = None) -> "CallEstimate":
        sizes = list(map(estimated_tokens, prompts))
        return cls(len(sizes), sum(sizes), reply_limit)

    def sentence(self) -> str:
        settings = endpoint_access().settings()
        return (
            f"This makes up to {self.calls:,} new calls to the endpoint, with about "
            f"{self.prompt_tokens:,} tokens of prompts. Each reply may add up to "
            f"{self.reply_limit or settings.reply_tokens:,} tokens."
            + " A plug-in method's calls come on top."
            * self.has_uncounted_methods
        )


def at_endpoint(study: LoadedStudy, seed: int | None = None) -> PromptedClassifier | None:
    """Return the study's model if it is at the endpoint. That needs no download and no call."""
    if not (isinstance(kind := study.model, LLM) and kind.endpoint):
        return None
    return kind.build(study.labels, study.train, study.file.seed if seed is None else seed, silent)


def answer_calls(
    model: PromptedClassifier, inputs: Sequence[Texts], again: int = 0
) -> CallEstimate:
    """Count the answers that are not stored, and `again` more with the choices reversed."""
    endpoint = model.model
    assert isinstance(endpoint, EndpointModel)
    prompts = (model.prompt(texts).messages for texts in inputs)
    by_key = {endpoint.reply_key(prompt, wants_odds=True): prompt for prompt in prompts}
    stored = endpoint_access().ledger.stored(list(by_key))
    new = CallEstimate.of(
        (p for key, p in by_key.items() if key not in stored), model.kind.max_tokens
    )
    return new + _like(model, inputs, min(again, len(by_key)))


def explanation_calls(
    model: PromptedClassifier, inputs: Sequence[Texts], method: Method
) -> CallEstimate:
    runs = [method.most_runs(model.split(texts)[0]) for texts in inputs]
    if None in runs:
        return CallEstimate(has_uncounted_methods=True)
    return _like(model, inputs, sum(filter(None, runs)), _TOKENS_OF_A_REQUEST)


def evaluation_calls(study: LoadedStudy, seeds: Sequence[int] = ()) -> CallEstimate | None:
    """Estimate the calls of answering all of `[items]`, or return None if the model is local."""
    # Seeds that choose the same worked examples share their replies.
    seeded = (at_endpoint(study, seed) for seed in seeds or [study.file.seed])
    if not (models := {model.hash: model for model in seeded if model}):
        return None
    inputs = [item.example().texts for item in study.items]
    parts = (answer_calls(model, inputs, model.kind.order_rows) for model in models.values())
    return sum(parts, CallEstimate())


def build_calls(plan: Plan) -> CallEstimate | None:
    """Estimate a build's calls, or return None if it does not use the endpoint."""
    study, drawn = plan.study, plan.provisional
    model, writer, source = at_endpoint(study), study.follow_up_writer, study.file.edit_source
    parts, edited = [], plan.rows_to_edit() if source and source.is_generated else []
    if writer and writer.endpoint:
        prompts = (study.follow_up_request().messages(item.texts, "", defused) for item in edited)
        parts.append(CallEstimate.of(prompts, writer.max_tokens))
    if model is not None:
        inputs = [item.example().texts for item in study.items]
        parts.append(answer_calls(model, inputs, model.kind.order_rows))
        if source:
            made = len(edited) * (source.per_item + source.needs_explanations)
            parts.append(_like(model, inputs, made + len(study.edits)))
        explained = drawn.shown if plan.protocol.explains_items else drawn.learning
        for method in plan.methods(drawn):
            items = drawn.shown * (1 + bool(source)) if method.has_own_outputs else explained
            parts.append(explanation_calls(model, [i.example().texts for i in items], method))
    return sum(parts, CallEstimate()) if parts else None


def _like(
    model: PromptedClassifier, inputs: Sequence[Texts], calls: int, added_tokens: int = 0
) -> CallEstimate:
    """Estimate calls whose prompts are about as long as those of the inputs."""
    sizes = [estimated_tokens(model.prompt(texts).messages) for texts in inputs[:1000]] or [0]
    return CallEstimate(calls, round(calls * (fmean(sizes) + added_tokens)), model.kind.max_tokens)
