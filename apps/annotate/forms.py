from dataclasses import dataclass, field
from typing import Any

from django import forms

from ml.data.storable import storable

from .script import Step

LONGEST_COMMENT = 5000


class ConsentForm(forms.Form):
    ticket = forms.RegexField(r"\A[0-9a-f]{32}\Z")


@dataclass(frozen=True)
class Sent:
    """What a page's form held. It is stored whole, or else shown again as it was."""

    choice: int | None = None
    extras: dict[str, int | str] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    """By the name of an input, the key of the phrase that says what is wrong with it."""


def sent_in(data: Any, step: Step) -> Sent:
    choice = choice_in(data, len(step.choices)) if step.offers_a_choice else 0
    sent = Sent(choice, faults={"answer": "choose"} if choice is None else {})
    for extra in step.extras:
        name, points = f"extra-{extra.name}", range(1, extra.points + 1)
        is_text = extra.kind == "text"
        value = text_in(data, name) if is_text else {str(p): p for p in points}.get(data.get(name))
        if value:
            sent.extras[extra.name] = value
        elif extra.required:
            sent.faults[name] = "write" if is_text else "choose"
        if len(str(value)) > LONGEST_COMMENT:
            sent.faults[name] = "comment_long"
    return sent


def choice_in(data: Any, choices: int) -> int | None:
    """The answer that a trial's form sent, if it is one of those offered."""
    return {str(choice): choice for choice in range(choices)}.get(data.get("answer"))


def text_in(data: Any, name: str) -> str:
    """Cleaned and not refused, since an error here would stand between someone and their code."""
    return storable(data.get(name, "")).replace("\r\n", "\n").strip()
