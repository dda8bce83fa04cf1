"""What annotators are told. It is copied into a study when that is built.

The wording follows from what a card looks like, never from the method that made it. So Random
reads exactly as PE does, and LIME, IG and GB as each other.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ml.study.phrases import PHRASES, bracketed, filled
from ml.study.protocols.base import Part
from ml.study.schema import StudyFile
from ml.study.workload import Workload

from .cards import attends, is_explained

Cards = Sequence[Mapping[str, Any]]
Guide = dict[str, Any]
"""How to read one kind of card: paragraphs of `reading`, and a made-up `sample` or None."""


def consent_wording(file: StudyFile, workload: Workload) -> list[str]:
    if file.pages.consent:
        return [file.pages.consent]
    say, count = PHRASES | file.phrases, workload.texts + file.checks.attention
    task = filled(say["consent_task"], count=count, minutes=workload.minutes)
    return [task, say["consent_data"], say["consent_choice"]]


def questionnaire_wording(
    file: StudyFile, question: str, judged: Sequence[Cards], *, has_parts: bool = False
) -> dict[str, Any]:
    """The instructions. `judged` has the cards that are asked about, for each of its conditions."""
    say, card = PHRASES | file.phrases, judged[0][0]
    # Sorted by their words, so that their order says nothing of the conditions.
    kinds = {json.dumps(each, sort_keys=True): each for each in (_guide(say, c) for c in judged)}
    guides = [kinds[key] for key in sorted(kinds, key=lambda key: (len(key), key))]
    guide: Guide = (
        guides.pop() if len(guides) == 1 else {"reading": [say["reading_mixed"]], "sample": None}
    )
    if has_parts:
        guide = {"reading": [say["reading_parts"]], "sample": None}
    for number, each in enumerate(guides, 1):
        each["heading"] = filled(say["kind_count"], number=number, count=len(guides))
    return {
        "heading": say[f"{question}_heading"],
        "task": [text for text in (file.pages.instructions, say[f"{question}_task"]) if text],
        "question": say[f"{question}{'_edit' * ('edit' in card)}_question"],
        "reading": guide["reading"] + [say["reading_pairs"]] * (len(card["texts"]) == 2),
        "sample": guide["sample"],
        "guides": guides,
    }


def parts_wording(file: StudyFile, parts: Sequence[Part], studied: Cards) -> list[dict[str, Any]]:
    """A part introduces its own explanations, so all before it is alike in every condition."""
    say, worded = PHRASES | file.phrases, []
    for number, part in enumerate(parts, 1):
        is_new = part.is_studied and part.is_explained
        guide = _guide(say, studied) if is_new else {"reading": [], "sample": None}
        guide["heading"] = filled(say["part_count"], number=number, count=len(parts))
        guide["reading"][:0] = [say[part.lead]] if part.lead else []
        worded.append(asdict(part) | {"guide": guide if part.lead else None})
    return worded


def all_reading(wording: Mapping[str, Any]) -> list[str]:
    """What a questionnaire's instructions say of every kind of card."""
    kinds = ([guide["heading"], *guide["reading"]] for guide in wording.get("guides", ()))
    return [*wording["reading"], *(f"{kind}: {' '.join(rest)}" for kind, *rest in kinds)]


def _guide(say: Mapping[str, str], cards: Cards) -> Guide:
    card, (reading, sample) = cards[0], _shape(say, cards)
    if "decision" in card:
        reading = [f"{key}_told" if f"{key}_told" in say else key for key in reading]
        reading = reading if is_explained(card) else []
    if "edit" in card:
        reading.insert(0, "reading_edit")
    elif "decision" in card and "truth" not in card:
        reading.append("reading_decision")
    return {"reading": [say[key] for key in reading], "sample": sample}


def _shape(say: Mapping[str, str], cards: Cards) -> tuple[list[str], dict[str, Any] | None]:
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
