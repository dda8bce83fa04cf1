"""What annotators are told. It is copied into a study when that is built.

The wording follows from what a card looks like, never from the method that made it. So Random
reads exactly as PE does, and LIME, IG and GB as each other.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ml.results.forecast import minutes_needed
from ml.study.phrases import PHRASES, bracketed, filled
from ml.study.schema import StudyFile

from .cards import attends


def consent_wording(file: StudyFile, texts: Sequence[Sequence[str]]) -> list[str]:
    if file.pages.consent:
        return [file.pages.consent]
    say, count = PHRASES | file.phrases, len(texts) + file.checks.attention
    task = filled(say["consent_task"], count=count, minutes=minutes_needed(texts))
    return [task, say["consent_data"], say["consent_choice"]]


def questionnaire_wording(
    file: StudyFile, question: str, cards: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    """The instructions for a questionnaire with these cards."""
    say, card = PHRASES | file.phrases, cards[0]
    reading, sample = _shape(say, cards)
    if "decision" in card:
        reading.append("reading_decision")
    if len(card["texts"]) == 2:
        reading.append("reading_pairs")
    return {
        "heading": say[f"{question}_heading"],
        "task": [text for text in (file.pages.instructions, say[f"{question}_task"]) if text],
        "question": say[f"{question}_question"],
        "reading": [say[key] for key in reading],
        "sample": sample,
    }


def _shape(
    say: Mapping[str, str], cards: Sequence[Mapping[str, Any]]
) -> tuple[list[str], dict[str, Any] | None]:
    """The keys of the phrases that say how to read such cards, and a made-up one."""
    card = cards[0]

    def sample(caption: str, marks: tuple[str, str], **rest: Any) -> dict[str, Any]:
        texts = [bracketed(say["sample_text"], *marks)]
        return {"caption": say[caption], "card": {"texts": texts, **rest}}

    if card.get("shaded"):
        made_up = sample("sample_words", ("for-3", "against-2"), shaded=True)
        return ["reading_words", "reading_signs"], made_up
    if card.get("spans"):
        return ["reading_spans", "reading_rest"], sample("sample_spans", ("chosen", ""), spans=True)
    if "examples" in card:
        labelled = any(example["label"] for example in card["examples"])
        mark = "attended" if any(map(attends, cards)) else ""
        examples = [
            {
                "texts": [bracketed(say[f"{name}_text"], mark)],
                "label": say[name] if labelled else None,
            }
            for name in ("sample_wet", "sample_dry")
        ]
        reading = ["reading_examples", *["reading_labels"] * labelled, "reading_attention"]
        reading = reading if mark else ["reading_cases", *["reading_labels"] * labelled]
        return reading, sample("sample_examples", ("", ""), examples=examples)
    if "explanation" in card:
        return ["reading_text"], sample(
            "sample_reasons", ("", ""), explanation=say["sample_reason"]
        )
    return ["reading_plain"], None
