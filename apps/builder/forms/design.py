from copy import deepcopy
from typing import Any

from django import forms

from apps.results.forms import AimForm, lines_field, lines_of
from ml.data.limits import MAX_ANNOTATORS
from ml.stats.presets import PRESETS
from ml.study.documents import MAX_DOCUMENT_BYTES, validate_document
from ml.study.protocols import PROTOCOLS
from ml.study.schema import StudyFile

from ..choices import (
    condition_options,
    default_conditions,
    labelled_tables,
    needing_examples,
    unused_columns,
)
from ..resolver import UploadResolver
from .model import source_table
from .parts import choice_label, set_choices
from .protocol import ProtocolForm

_KEYS = {
    "design": ["questions", "conditions", "items", "annotators", "sampling", "show_labels"],
    "pages": ["consent", "instructions", "comments"],
    "checks": ["attention"],
    "recruiting": ["platform"],
}
"""The form fields that map to a study-file key of the same name, by the key's table."""
_PLAN_KEYS = ("hypotheses", "primary")


class TextForm(forms.Form):
    text = forms.CharField(
        label="Study file",
        max_length=MAX_DOCUMENT_BYTES,
        strip=False,
        widget=forms.Textarea({"rows": 28, "spellcheck": "false", "class": "source"}),
    )


def _choice(label: str, choices: dict[str, tuple[str, str]], *, several: bool = False) -> Any:
    listed = [(value, choice_label(*words)) for value, words in choices.items()]
    if several:
        return forms.MultipleChoiceField(
            label=label,
            choices=listed,
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": "Choose at least one."},
        )
    return forms.ChoiceField(label=label, choices=listed, widget=forms.RadioSelect)


def _prose(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 4, "dir": "auto"})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class DesignForm(AimForm, ProtocolForm):
    """The design form. It changes its own keys of a study file, and keeps the others."""

    title = forms.CharField(label="Title that annotators see", max_length=300)
    conditions = _choice("Which explanations are compared?", {}, several=True)
    examples = forms.ChoiceField(
        label="Training examples, for “nearest”",
        help_text="None of the study’s own items is ever shown as an example.",
        required=False,
    )
    questions = _choice(
        "What are they asked?",
        {
            "simulatability": ("What the model decided", "Do explanations help them predict it?"),
            "accuracy": ("What is correct", "Do explanations help them with the task?"),
        },
        several=True,
    )
    items = forms.IntegerField(label="Items for each person", min_value=1, max_value=100_000)
    annotators = forms.IntegerField(
        label="People in each group", min_value=1, max_value=MAX_ANNOTATORS
    )
    sampling = _choice(
        "How are the items drawn?",
        {
            "random": ("At random", "A good model is then seldom wrong on them."),
            "balanced": ("Half right, half wrong", "Answering correctly no longer predicts it."),
        },
    )
    show_labels = forms.BooleanField(label="Show each example’s class", required=False)
    platform = _choice(
        "How do people come?",
        {
            "link": ("One link", "For anyone who has it."),
            "personal": ("Personal links", "One for each person."),
            "prolific": ("Prolific", "With its ids and a completion code."),
        },
    )
    practice = forms.IntegerField(label="Practice items", min_value=0, max_value=100)
    attention = forms.IntegerField(label="Attention checks", min_value=0, max_value=100)
    comments = forms.BooleanField(label="Ask for a comment at the end", required=False)
    consent = _prose("Consent text", "In Markdown. Left empty, ours is shown: check it in Preview.")
    instructions = _prose("Your instructions", "In Markdown, above ours.")
    hypotheses = lines_field("Hypotheses", "One on each line. Annotators do not see them.")
    primary = lines_field(
        "Primary comparisons",
        "One on each line, such as: lime - ne. Holm’s correction then covers only these.",
    )
    preset = forms.ChoiceField(
        label="Variances",
        choices=[("", "Typical values"), *((name, each.title) for name, each in PRESETS.items())],
        required=False,
    )

    def __init__(self, document: dict[str, Any], resolver: UploadResolver, **options: Any) -> None:
        self._document, file = document, validate_document(document)
        initial = {key: getattr(getattr(file, t), key) for t, keys in _KEYS.items() for key in keys}
        initial |= {"title": file.title, "practice": file.practice.items}
        initial |= {key: "\n".join(getattr(file.analysis, key)) for key in _PLAN_KEYS}
        initial["conditions"] = file.design.conditions or default_conditions(file, resolver)
        initial["examples"] = file.train.file if file.train else ""
        super().__init__(initial=initial | options.pop("initial", {}), **options)
        self.start_from(file, unused_columns(file, resolver))
        self.fields["questions"].required = False
        self._offers = condition_options(file, resolver)
        set_choices(
            self,
            "conditions",
            ((n, choice_label(o.title, o.shows)) for n, o in self._offers.items()),
        )
        self._needing_examples, self._tables = needing_examples(file), labelled_tables(resolver)
        set_choices(self, "examples", [("", "Choose a file"), *((n, n) for n in self._tables)])
        if not self._needing_examples:
            del self.fields["examples"]
        if isinstance(file.practice.items, list):
            # The file names the rows, which a number would overwrite.
            del self.fields["practice"]
        if file.items.has_roles:
            self._leave_counts_to_the_roles(file)

    def clean(self) -> None:
        given = self.cleaned_data
        protocol = PROTOCOLS[given.get("protocol") or self.initial["protocol"]]
        if given.get("questions") == [] and not (protocol.own_question or given.get("extras")):
            self.add_error("questions", "Choose at least one, or an extra question.")
        if self._shows_examples() and not (given.get("examples") or self.initial["examples"]):
            self.add_error("examples", "Choose the file of examples, or untick “nearest”.")

    def _shows_examples(self) -> bool:
        return any(n in self._needing_examples for n in self.cleaned_data.get("conditions", ()))

    def _leave_counts_to_the_roles(self, file: StudyFile) -> None:
        """Offer no default count, which would draw a sample of items that are used as given."""
        given = self._document.get("design", {})
        self.initial = {**self.initial, **{k: given.get(k) for k in ("items", "learning_items")}}
        self.fields["items"].required = False
        self.fields["items"].help_text = "Left empty, everyone has all the items to judge."
        if file.items.role is not None and file.practice.items == 0:
            del self.fields["practice"]

    def document(self) -> dict[str, Any]:
        given, document = self.cleaned_data, deepcopy(self._document)
        document["title"] = given["title"]
        changes = [(table, key, given[key]) for table, keys in _KEYS.items() for key in keys]
        changes += [("practice", "items", given["practice"])] if "practice" in given else []
        for table, key, value in changes:
            document.setdefault(table, {})[key] = value
            if value in ("", None):
                del document[table][key]
        for name in given["conditions"]:
            if upload := self._offers[name].upload:
                document.setdefault("conditions", {})[name] = {"file": upload.name}
        if self._shows_examples() and given["examples"] not in ("", self.initial["examples"]):
            document["train"] = source_table(self._tables[given["examples"]])
        self.write_protocol(document)
        self._write_plan(document)
        return document

    def _write_plan(self, document: dict[str, Any]) -> None:
        plan = document.pop("analysis", {})
        for key in _PLAN_KEYS:
            # A hypothesis in the file may span lines, so one that was not edited is left alone.
            if key in self.data and lines_of(self.cleaned_data[key]) != lines_of(self.initial[key]):
                plan[key] = lines_of(self.cleaned_data[key])
        if plan := {key: value for key, value in plan.items() if value != []}:
            document["analysis"] = plan
