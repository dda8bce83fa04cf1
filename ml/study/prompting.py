"""The record of a study's language models: what they were asked, and how that went.

It is stored in databases and bundles, so a field may be added, with a default, but never changed.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal, get_args

from ..models.llm import LLM
from ..models.llm.evaluation import AnswerQuality, failure_summary
from ..models.llm.replies import Exchange, Status

STATUSES: tuple[Status, ...] = get_args(Status)
PURPOSES = {
    "answer": "Answers",
    "reversed": "Answers with the choices reversed",
    "follow_ups": "Follow-ups",
    "follow_up_answer": "Answers to edited or related texts",
    "self_explain": "Explanations after answering",
    "self_highlight": "Key words",
    "reasoning": "Reasoning before answering",
    "follow_up_reasoning": "Reasoning about edited or related texts",
}
"""The title of each thing that a language model is asked for."""

_CONSEQUENCES = {
    "self_explain": "Their pages say that no explanation is given.",
    "self_highlight": "Their pages have no highlighted words.",
    "reasoning": "Other rows took their place, in every condition.",
    "follow_up_reasoning": "Other texts took their place, in every condition.",
    "follow_ups": "Those rows are not shown.",
    "follow_up_answer": "Those texts are not shown.",
}


@dataclass(frozen=True)
class RowExchange:
    """One prompt about a row of `[items]`, with its reply."""

    row: int
    purpose: str
    exchange: Exchange
    output: str | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class PromptUse:
    """A summary of all the exchanges that had one purpose."""

    purpose: str
    model: str
    is_at_endpoint: bool
    prompt: str
    revisions: list[str]
    decodings: list[dict[str, Any]]
    outcomes: dict[Status, int]

    @classmethod
    def of(cls, purpose: str, kind: LLM, prompt: str, exchanges: Sequence[Exchange]) -> "PromptUse":
        name = kind.endpoint_model or kind.backbone
        answered = [each for each in exchanges if each.status == "answered"] or exchanges
        decodings = dict.fromkeys(tuple(sorted(each.decoding.items())) for each in answered)
        return cls(
            purpose=purpose,
            model=PurePath(name).name if PurePath(name).is_absolute() else name,
            is_at_endpoint=kind.endpoint,
            prompt=prompt,
            revisions=sorted({each.revision for each in exchanges if each.revision}),
            decodings=list(map(dict, decodings)),
            outcomes=dict(Counter(each.status for each in exchanges)),
        )

    @property
    def title(self) -> str:
        return PURPOSES.get(self.purpose, self.purpose)

    @property
    def counts(self) -> list[int]:
        """The number of exchanges with each of `STATUSES`."""
        return [self.outcomes.get(status, 0) for status in STATUSES]


@dataclass(frozen=True)
class Prompting:
    uses: list[PromptUse]
    quality: AnswerQuality | None = None
    """The summary of the study's own model, if that is a language model."""
    undrawn: int = 0
    """The number of answered rows that could not be drawn, for want of a confidence."""

    @property
    def undrawn_sentences(self) -> list[str]:
        return [
            f"The {self.undrawn:,} answered rows without a confidence could not be drawn, so the "
            "items may not be typical of the model's answers."
        ] * bool(self.undrawn)

    def use(self, purpose: str) -> PromptUse | None:
        return next((use for use in self.uses if use.purpose == purpose), None)


@dataclass(frozen=True)
class FollowUpListing:
    """One follow-up, as the researcher reads it before opening the study."""

    id: str
    row: int
    original: list[str]
    text: str
    original_output: str
    output: str | None
    state: Literal["shown", "spare", "struck", "unanswered"]


def failure_warnings(exchanges: Sequence[RowExchange], prompting: Prompting) -> list[str]:
    """Warn of each purpose that failed for some rows, and of a model that changed meanwhile."""
    warnings = []
    for purpose, consequence in _CONSEQUENCES.items():
        own = [each for each in exchanges if each.purpose == purpose]
        if failed := [each for each in own if each.exchange.status != "answered"]:
            table = "edits" if purpose == "follow_ups" else "model"
            summary = failure_summary([(each.row, each.exchange) for each in failed], table)
            warnings.append(
                f"{PURPOSES[purpose]} ({purpose}): {len(failed):,} of {len(own):,} replies cannot "
                f"be used: {summary} {consequence}"
            )
    at_endpoint = {r.split()[0] for u in prompting.uses if u.is_at_endpoint for r in u.revisions}
    if len(at_endpoint) > 1:
        warnings.append(
            f"The endpoint's replies came from several models: {', '.join(sorted(at_endpoint))}. "
            "An explanation may not be that of the model which answered."
        )
    return warnings
