"""A questionnaire's pages as text, from the same scripts, wording and cards as people's.

Each item is a prompt of its own, with all that a person would have been told by then. Marks are
spelt out as for a screen reader.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from apps.annotate.models import Trial
from apps.annotate.script import Script, Step, script_of
from apps.studies.cards import attends
from apps.studies.models import Card, Study

Kind = Trial.Kind
Say = Mapping[str, str]

_REPLY = "Reply with one of these and nothing else"
_MARKS = "Here, a marked word stands in square brackets, followed by what its mark means."


class Asked(NamedTuple):
    question: str
    card_id: int
    phase: str
    prompt: str


def prompts_of(study: Study) -> Iterator[Asked]:
    """Every item once, in each question, condition and phase."""
    cards = dict(Card.objects.filter(item__study=study).values_list("pk", "content"))
    for questionnaire in study.questionnaires.all():
        asked: dict[tuple[int, str], str] = {}
        seen: set[int] = set()
        for seat in questionnaire.seats.iterator():
            if not seen.issuperset(seat.card_ids):
                seen.update(seat.card_ids)
                seat.study = study
                asked = dict(_prompts(script_of(seat), cards)) | asked
        for card_id, phase in sorted(asked, key=lambda key: (key[1] == "after", key[0])):
            yield Asked(questionnaire.question, card_id, phase, asked[card_id, phase])


def _prompts(script: Script, cards: Mapping[int, Any]) -> Iterator[tuple[tuple[int, str], str]]:
    say, wording, labels = script.study.phrases, script.questionnaire.wording, script.study.labels
    told = [wording["heading"], *wording["task"], f"{say['categories']}: {', '.join(labels)}"]
    for guide in [wording, *wording.get("guides", ())]:
        told += _guide(guide, say, has_heading=guide is not wording)
    lesson: list[str] = []
    examples: dict[int, str] = {}
    lead: list[str] = []
    for step in script.steps:
        card = _card(step.shown(cards[step.card_id]), say) if step.card_id else ""
        if step.kind == Kind.FEEDBACK:
            told.append(_practice(script, step, card))
        if step.kind == Kind.PART and step.guide:
            lead = _guide(step.guide, say)
        if step.kind == Kind.EXAMPLE and step.card_id:
            # Examples that are studied again stand in for the first time, to keep it short.
            lesson, examples[step.card_id] = lesson if step.number > 1 else lead, card
        if step.kind == Kind.ITEM and step.card_id:
            studied = [*lesson, *(examples[pk] for pk in sorted(examples)), *lead]
            ask = f"{wording['question']} {_REPLY}: {', '.join(labels)}."
            parts = [*told, *studied, card, ask]
            is_marked = any("](" in part for part in parts)
            parts[len(told) : len(told)] = [_MARKS] * is_marked
            yield (step.card_id, step.phase), "\n\n".join(parts)


def _guide(guide: Mapping[str, Any], say: Say, *, has_heading: bool = True) -> list[str]:
    sample = guide["sample"]
    made_up = [f"{sample['caption']}\n{_card(sample['card'], say)}"] if sample else []
    return [*([guide["heading"]] if has_heading else []), *guide["reading"], *made_up]


def _practice(script: Script, step: Step, card: str) -> str:
    say = script.study.phrases
    lead = say["truth" if script.questionnaire.question == "accuracy" else "decision"]
    return f"{card}\n{lead} {step.choices[step.expected or 0]}\n{step.text}".strip()


def _card(card: Mapping[str, Any], say: Say) -> str:
    lines = [_texts(card["texts"], say, say["original"] if "edit" in card else "Text")]
    if "examples" in card:
        lines.append(f"{say['examples' if attends(card) else 'cases']}:")
        for example in card["examples"]:
            label = f" ({example['label']})" if example["label"] else ""
            lines.append(_texts(example["texts"], say, "-") + label)
    if "explanation" in card:
        lines.append(f"{say['explanation']}: {card['explanation']}")
    lines += [f"{say[key]} {card[key]}" for key in ("decision", "truth") if key in card]
    if "edit" in card:
        lines.append(_texts(card["edit"], say, say["edit"]))
    return "\n".join(lines)


def _texts(texts: Sequence[Sequence[Sequence[str]]], say: Say, lead: str) -> str:
    plain = [
        "".join(f"[{s}]({say[mark.replace('-', '_')]})" if mark else s for s, mark in pieces)
        for pieces in texts
    ]
    if len(plain) == 2:
        plain = [f"{say['first_text']}: {plain[0]}", f"{say['second_text']}: {plain[1]}"]
    return f"{lead}{':' * (lead != '-')} {' '.join(plain)}"
