"""What a study's exports say of its language models: the methods' sentences, and every reply."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..study.prompting import STATUSES, Prompting, PromptUse, RowExchange
from .sheets import Rows

_LONGEST_QUOTED_PROMPT = 500
_REQUESTS = {
    "self_explain": "For self_explain, it was asked after answering:",
    "self_highlight": "For self_highlight, it was asked after answering:",
    "reasoning": "For reasoning, it was given the question without examples, and told:",
}
_FATES = {
    "answer": "those rows were left out",
    "self_explain": "those items were shown with a note that no explanation was given",
    "self_highlight": "those items were shown with no word highlighted",
    "reasoning": "other items took their place",
    "follow_ups": "those rows were not used",
}


def model_sentences(prompting: Prompting, settings: dict[str, Any]) -> Iterator[str]:
    """Describe the study's own model. `settings` are those of its `[model]` table."""
    if (answers := prompting.use("answer")) is None:
        return
    yield f"The model was the language model {_named(answers)}, prompted with {_quoted(answers)}."
    if settings.get("system"):
        yield "It had a system message, which is in the study file."
    if count := settings.get("examples"):
        yield f"The prompt began with {count} worked example(s) from the training data."
    if answers.is_at_endpoint:
        yield f"Its answer was read from its reply ({_decoding(answers)})."
    else:
        yield "Its answer was the choice to which it gave the highest probability."
    yield from _failures(answers)


def explanation_sentences(prompting: Prompting) -> Iterator[str]:
    if prompting.quality:
        yield from prompting.quality.sentences()
    yield from prompting.undrawn_sentences
    for use in (use for use in prompting.uses if use.purpose in _REQUESTS):
        yield f"{_REQUESTS[use.purpose]} {_quoted(use)} ({_decoding(use)})."
        yield from _failures(use)


def follow_up_sentences(prompting: Prompting, struck: int) -> Iterator[str]:
    if use := prompting.use("follow_ups"):
        yield (
            f"After Chen et al. (2023), the language model {_named(use)} wrote related texts from "
            f"the prompt {_quoted(use)} ({_decoding(use)}), and no one labelled them."
        )
        yield from _failures(use)
        if struck:
            yield f"We struck out {struck:,} of those texts before the study opened."


def reply_rows(exchanges: Sequence[RowExchange]) -> Rows:
    """Return the rows of model_replies.csv."""
    columns = ["written_by", "item", "purpose", "status", "model_output", "confidence", "reply"]
    columns += ["thinking", "detail", "prompt", "revision", "decoding"]
    return columns, (
        [
            *("language model", each.row, each.purpose, said.status, each.output, each.confidence),
            *(said.reply, said.thinking, said.detail, said.prompt, said.revision),
            json.dumps(said.decoding, sort_keys=True),
        ]
        for each in exchanges
        for said in [each.exchange]
    )


def _named(use: PromptUse) -> str:
    revisions = ", ".join(
        each[:19] if each.startswith("sha256:") else each for each in use.revisions
    )
    if use.is_at_endpoint:
        return f"{use.model} at an endpoint" + f" (which reported {revisions})" * bool(revisions)
    return f"{use.model} (revision {revisions})"


def _quoted(use: PromptUse) -> str:
    lines = " / ".join(line.strip() for line in use.prompt.splitlines() if line.strip())
    return f"“{lines}”" if len(lines) <= _LONGEST_QUOTED_PROMPT else "the text in the study file"


def _decoding(use: PromptUse) -> str:
    def described(decoding: dict[str, Any]) -> str:
        limit = decoding.get("max_tokens") or decoding.get("max_completion_tokens")
        how = "greedy decoding"
        if use.is_at_endpoint:
            how = "the endpoint's own temperature, since it refused ours"
        if "temperature" in decoding:
            how = f"temperature {decoding['temperature']}"
        return f"{how}, up to {limit} tokens"

    return "; or ".join(dict.fromkeys(map(described, use.decodings)))


def _failures(use: PromptUse) -> Iterator[str]:
    counts = zip(STATUSES, use.counts, strict=True)
    failed = [f"{count:,} {status}" for status, count in counts if count and status != "answered"]
    if failed:
        lost = sum(use.counts) - use.outcomes.get("answered", 0)
        yield (
            f"Of {sum(use.counts):,} replies, {lost:,} could not be used ({', '.join(failed)}), "
            f"and {_FATES[use.purpose]}."
        )
