"""The part of the design form that chooses a protocol, a pool and extra questions."""

from collections.abc import Iterator
from typing import Any, cast

from django import forms
from pydantic import TypeAdapter

from ml.pages.phrases import PHRASES
from ml.pages.questions.base import MOMENT_PHRASES, Question
from ml.study.extras import DEMOGRAPHICS, READY_MADE, Extra, with_demographics_spelt_out
from ml.study.protocols import PROTOCOLS
from ml.study.schema import StudyFile

from .parts import choice_label, count_field, set_choices

_SHARED_KEYS = ("pool", "judgements")
_ALL_OWN_KEYS = {key: value for each in PROTOCOLS.values() for key, value in each.own_keys.items()}
# A key with no default has no field, and can be set only in the study file.
_OWN_KEYS = {key: value for key, value in _ALL_OWN_KEYS.items() if value is not None}
_FOLLOW_UPS = "(follow-ups)"
_EDIT_KEYS_FOR_PAIRS = {"balance", "mark", "ask_before"}
_EXTRA = TypeAdapter[Question](Extra)


def _offered(extra: Question) -> tuple[str, str]:
    when = MOMENT_PHRASES[extra.when].capitalize()
    return extra.name, choice_label(extra.prompt(PHRASES), f"{when}, {extra.describe()}")


class ProtocolForm(forms.Form):
    protocol = forms.ChoiceField(
        label="How are explanations put to the test?",
        choices=[
            (name, choice_label(each.title, each.summary)) for name, each in PROTOCOLS.items()
        ],
        widget=forms.RadioSelect,
        required=False,
    )
    learning_items = count_field("Examples to learn from")
    showings = count_field("Times that a person sees an item")
    order = forms.ChoiceField(
        label="Order of conditions",
        choices=[("mixed", "Interleaved"), ("blocks", "In blocks")],
        required=False,
    )
    within = forms.BooleanField(label="Each person has every condition", required=False)
    pair = forms.ChoiceField(label="The edits are", required=False)
    pool = count_field("Items in the pool", "Left empty, everyone has the same items.")
    judgements = count_field(
        "Judgements of each item", "In each group. It sets the number of people."
    )
    extras = forms.MultipleChoiceField(
        label="What else are they asked?", widget=forms.CheckboxSelectMultiple, required=False
    )

    def start_from(self, file: StudyFile, columns: list[str]) -> None:
        """Set the initial values and choices from a study file.

        `columns` are those that could join an original to its edits.
        """
        design, self._pair = file.design, file.edits.pair if file.edits else None
        self.initial = {
            **self.initial,
            **_OWN_KEYS,
            **design.model_dump(include={"protocol", *_SHARED_KEYS, *_OWN_KEYS}, exclude_none=True),
            "extras": [extra.name for extra in design.extras],
        }
        joining = dict.fromkeys([*columns, *([str(self._pair)] if self._pair else [])])
        paired = [(name, f"In the file, paired by {name}") for name in joining]
        sources = [("", "Words replaced by a masked language model")]
        has_follow_ups = file.edits is not None and file.edits.kind == "llm"
        if has_follow_ups or file.model.get("kind") == "llm":
            sources.append((_FOLLOW_UPS, "Follow-ups that a language model writes"))
        self.initial["pair"] = _FOLLOW_UPS if has_follow_ups else self._pair
        set_choices(self, "pair", [*sources, *paired])
        extras = {name: _EXTRA.validate_python(name) for name in (*READY_MADE, *DEMOGRAPHICS)}
        set_choices(
            self, "extras", map(_offered, (extras | {e.name: e for e in design.extras}).values())
        )

    def protocols(self) -> Iterator[tuple[Any, list[forms.BoundField]]]:
        """Yield each protocol's radio button, and the fields that only that protocol has."""
        for option, each in zip(cast(Any, self["protocol"]), PROTOCOLS.values(), strict=True):
            keys = [key for key in each.own_keys if key in _OWN_KEYS] + ["pair"] * each.shows_edits
            yield option, [self[key] for key in keys]

    def write_protocol(self, document: dict[str, Any]) -> None:
        given, design = self.cleaned_data, document["design"]
        design["protocol"] = given["protocol"] or self.initial["protocol"]
        protocol = PROTOCOLS[design["protocol"]].variant(given)
        for key in (*_SHARED_KEYS, *_OWN_KEYS):
            design.pop(key, None)
            if given[key] and (key in protocol.own_keys or key in _SHARED_KEYS):
                design[key] = given[key]
        for key in _ALL_OWN_KEYS.keys() - protocol.own_keys.keys():
            design.pop(key, None)
        if protocol.own_question:
            design.pop("questions", None)
        if given["judgements"]:
            del design["annotators"]
        tables = with_demographics_spelt_out(design.pop("extras", []))
        by_name = {_EXTRA.validate_python(each).name: each for each in tables}
        if given["extras"]:
            # The file's own questions keep their order, which is the order in which they are asked.
            kept = [table for name, table in by_name.items() if name in given["extras"]]
            design["extras"] = kept + [name for name in given["extras"] if name not in by_name]
        edits = {key: value for key, value in document.pop("edits", {}).items() if key != "pair"}
        if (given["pair"] == _FOLLOW_UPS) != (edits.get("kind") == "llm"):
            edits = {key: edits[key] for key in edits.keys() & _EDIT_KEYS_FOR_PAIRS}
        if given["pair"] == _FOLLOW_UPS:
            edits["kind"] = "llm"
        elif given["pair"]:
            edits = {key: edits[key] for key in edits.keys() & _EDIT_KEYS_FOR_PAIRS}
            edits["pair"] = self._pair if given["pair"] == str(self._pair) else given["pair"]
        if edits and protocol.shows_edits:
            document["edits"] = edits
