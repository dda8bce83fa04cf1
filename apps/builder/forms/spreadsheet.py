"""The form that says which of a spreadsheet's columns a template should use."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any, get_args

from django import forms

from apps.corpora.columns import checked_columns, columns_confirm
from apps.corpora.models import Upload
from apps.corpora.uploads import clean_file_name, upload_create
from ml.data.outline import Outline
from ml.data.table import Column
from ml.errors import InputError, quoted
from ml.study.adapting import ShownExplanation, adapted_document, condition_name_from
from ml.study.gallery import GalleryEntry, Input

from ..starting import checked_document, column_explanations
from .data import ColumnsForm, column_field
from .key_errors import errors_beside_fields
from .model import held_out_tables
from .parts import choice_label, file_field, set_choices
from .starting import StudyNameForm

_ONE_COLUMN = {
    "answer_a": ("Answer A", ""),
    "answer_b": ("Answer B", ""),
    "confidence": ("Confidence", "As in 0.85 or 85%."),
    "pair": ("Pair", "The same value for a text and for the rows after it that vary it."),
    "role": ("Role", "“learn” or “judge” in each row. By default, rows are drawn at random."),
    "word": ("Word to rate", "By default, one is drawn at random."),
    "about_a": ("Explanation of answer A", ""),
    "about_b": ("Explanation of answer B", ""),
}
_SEVERAL_COLUMNS = {
    "options": "Options: a column for each, whose name the gold label and the model output give",
    "reasons": "Reasons: a column for each option, in the same order",
}
_USUAL_NAMES = {
    "text": "(.*[ _])?text|review|sentence|question|post|message|input",
    "label": "(gold|true|correct)?[ _]?label|gold",
    "output": "(model[ _]?)?(output|prediction)|model[ _]?answer",
    "confidence": "confidence|probability|prob",
    "options": "(option|choice)?[ _]?[a-f]",
    "reasons": "(why|reason).*",
    # An explanation of the gold label would give it away, so one is never chosen unasked.
    "explanations": "(?!.*(gold|true|truth|correct|label|human|annotator|reference))"
    "(.*(explanation|rationale|reason|highlight).*|why.*|rule)",
}
"""Patterns of the column names that are chosen at first. Other inputs match their own name."""
_FIELDS_BY_KEY = {
    **{f"items.{key}": key for key in ("text", "label", "output", "confidence", "role", "word")},
    "items.options": "options",
    "edits.pair": "pair",
    "[labels]": "classes",
    "[train]": "text",
}
_FIELDS_BY_PHRASE = {
    "the confidence is": "confidence",
    "the role is": "role",
    "the label": "label",
    "the output": "output",
    "for each of the": "reasons",
    ", column '": "explanations",
}
_DESCRIPTIONS = {
    "text": "the text that annotators read",
    "answer_a": "answer A",
    "answer_b": "answer B",
    "options": "a column for each option",
    "label": "the gold label, which is the right answer",
    "output": "the model output",
    "pair": "a value that joins each text to its variants",
    "explanations": "an explanation, in a column or in a file of its own",
    "reasons": "a column of reasons for each option",
    "about_a": "an explanation of answer A",
    "about_b": "an explanation of answer B",
}


def needed_inputs(entry: GalleryEntry) -> list[str]:
    """Return a phrase for each thing that a row of a spreadsheet must have for this template."""
    return [_DESCRIPTIONS[name] for name in entry.needs if name in _DESCRIPTIONS]


class SpreadsheetForm(StudyNameForm, ColumnsForm):
    def __init__(
        self, entry: GalleryEntry, upload: Upload, outline: Outline, **options: Any
    ) -> None:
        # An outline guesses no label if its text is unclear, as it is beside written explanations.
        named = {name: _columns_named_as(name, outline) for name in ("label", "output")}
        guessed: dict[str, Any] = {
            k: at[0] for k, at in named.items() if at and getattr(outline, k) is None
        }
        if not outline.texts and len(texts := _columns_named_as("text", outline)) == 1:
            guessed["texts"] = texts
        super().__init__(upload, replace(outline, **guessed), **options)
        self.entry, self.upload, self._columns = entry, upload, outline.columns
        self._add_fields()
        for name in get_args(Input):
            if name not in entry.inputs:
                self.fields.pop(name, None)
            elif name != "explanations":
                self.fields[name].required = name in entry.needs
        columns = list(enumerate(column.title for column in self._columns))
        for field in self.column_fields():
            label = str(field.label).removesuffix(" (optional)")
            is_required = field.field.required
            field.field.label = field.label = label if is_required else f"{label} (optional)"
            set_choices(self, field.name, [("", "Choose" if is_required else "None"), *columns])
        for name in self.fields.keys() & _SEVERAL_COLUMNS:
            set_choices(self, name, columns)
        self.initial = self._guesses(outline) | dict(self.initial)

    def column_fields(self) -> list[forms.BoundField]:
        """Return the fields that each choose one column."""
        names = {"text", "second", "label", "output", *_ONE_COLUMN} & self.fields.keys()
        return [self[name] for name in get_args(Input) if name in names]

    def other_fields(self) -> list[forms.BoundField]:
        names = ["options", "reasons", "classes", "explanations", "file", "tutorial"]
        return [self[name] for name in names if name in self.fields]

    @property
    def names_labels(self) -> bool:
        """Whether the gold labels are classes, whose names the form asks for."""
        has_own = "options" in self.entry.needs or "labels" in self.entry.keeps
        return "label" in self.fields and not has_own

    def clean_classes(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["classes"].splitlines() if line.strip()]

    def clean(self) -> None:
        given, entry = self.cleaned_data, self.entry
        chosen: dict[str, list[Any]] = {
            field.name: [given.get(field.name)] for field in self.column_fields()
        }
        chosen |= {name: given.get(name, []) for name in _SEVERAL_COLUMNS}
        chosen["explanations"] = [int(v) for v in given.get("explanations", ()) if v.isdecimal()]
        uses = Counter[int]()
        for name, indices in chosen.items():
            uses.update(index for index in indices if index is not None)
            if twice := [index for index in indices if uses[index] > 1]:
                title = self._columns[twice[0]].title
                self.add_error(name, f"The column “{title}” is already chosen for something else.")
        if "explanations" in given and "file" not in self.errors:
            count = len(given["explanations"]) + bool(given["file"])
            if count < (fewest := entry.fewest_explanations):
                self.add_error("explanations", f"Choose or upload at least {fewest}.")
            elif count > entry.most_explanations:
                self.add_error("explanations", f"Choose no more than {entry.most_explanations}.")
        if "classes" in given and given.get("label") is None and len(given["classes"]) < 2:
            self.add_error("classes", "List two or more labels, or choose a column of gold labels.")

    def checked(self) -> tuple[dict[str, Any], list[str]] | None:
        """Return the study file and any warnings, or add the errors that its data has."""
        file = self.cleaned_data.get("file")
        unsaved = {clean_file_name(file.name): file.read()} if file else {}
        # A bad cell of an explanation is reported with its line and then its column.
        cells = {f", {quoted([column.key])}: ": "explanations" for column in self._columns}
        phrases = dict.fromkeys(unsaved, "file") | cells | _FIELDS_BY_PHRASE
        with errors_beside_fields(self, _FIELDS_BY_KEY, phrases):
            if self.upload.name in unsaved:
                raise InputError(f"{self.upload.name}: has the spreadsheet’s name. Rename it.")
            if confirmed := self._confirmed:
                document = self._document(confirmed, list(unsaved)) | self.names()
                return checked_document(document, self.upload.project_id, unsaved)
        return None

    def uploads_save(self) -> None:
        """Confirm the spreadsheet's columns if they never were, and store any new file."""
        confirmed = self._confirmed or {}
        if self._has_classes and not self.upload.columns:
            columns_confirm(self.upload, **self.chosen())
        if file := self.cleaned_data.get("file"):
            known = self.upload.columns or {}
            is_matched = all(known.get(k) == confirmed.get(k) for k in ("text", "label", "labels"))
            name = condition_name_from(_stem(clean_file_name(file.name)))
            about = self.upload if is_matched else None
            upload_create(project=self.upload.project, file=file, about=about, condition=name)

    @property
    def _has_classes(self) -> bool:
        given = self.cleaned_data
        return self.names_labels and given["label"] is not None and not given.get("options")

    @cached_property
    def _confirmed(self) -> dict[str, Any] | None:
        """The columns of the texts, labels and outputs, or None if they have an error."""
        if self._has_classes:
            with self.errors_beside_columns():
                return checked_columns(self.upload, **self.chosen())
            return None
        texts = [key for name in ("text", "second") if (key := self._key(name))]
        return {"text": texts, "label": self._key("label"), "output": self._key("output")}

    def _document(self, confirmed: dict[str, Any], new_files: list[str]) -> dict[str, Any]:
        given = self.cleaned_data
        items = {"file": self.upload.name, "encoding": self.upload.encoding, **confirmed}
        labels = dict(items.pop("labels", ())) or {v: v for v in given.get("classes", ())}
        items |= {name: self._key(name) for name in ("confidence", "role", "word")}
        items["options"] = self._keys(given.get("options", ()))
        data = {"items": {key: value for key, value in items.items() if value}}
        data |= {"labels": labels} if labels else {}
        if "train" in self.entry.sample_document():
            data |= held_out_tables(data["items"], self.upload)
        inputs: dict[str, Any] = {f.name: self._key(f.name) for f in self.column_fields()}
        inputs["tutorial"] = given.get("tutorial", "").replace("\r\n", "\n")
        explanations, has_confidence = self._explanations(new_files), bool(items["confidence"])
        return adapted_document(
            self.entry, data, explanations, inputs, has_confidence=has_confidence
        )

    def _explanations(self, new_files: list[str]) -> dict[str, ShownExplanation]:
        given = self.cleaned_data
        if reasons := self._keys(given.get("reasons", ())):
            return {"Reasons": {"block": "reasons", "column": reasons}}
        indices = [int(value) for value in given.get("explanations", ()) if value.isdecimal()]
        shown = column_explanations(self.upload, self._keys(indices))
        found = {self._columns[i].title: each for i, each in zip(indices, shown, strict=True)}
        files = [self._files[v] for v in given.get("explanations", ()) if v in self._files]
        titles = {each.name: each.condition or _stem(each.name) for each in files}
        for name, title in (titles | {name: _stem(name) for name in new_files}).items():
            found[name if title in found else title] = {"file": name}
        return found

    def _key(self, name: str) -> Column | None:
        index = self.cleaned_data.get(name)
        return None if index is None else self._columns[index].key

    def _keys(self, indices: list[int]) -> list[Column]:
        return [self._columns[index].key for index in indices]

    @cached_property
    def _files(self) -> dict[str, Upload]:
        """The uploaded files of explanations for the spreadsheet, by their value in the form."""
        matched = [u for u in self.upload.companions.all() if (u.summary or {}).get("shape")]
        # Without gold labels, a spreadsheet has no confirmed columns to match files to.
        loose = self.upload.project.uploads.filter(
            about=None, columns=None, is_sample=False, name__iendswith=".jsonl"
        ).exclude(pk=self.upload.pk)
        return {f"file-{u.pk}": u for u in [*matched, *([] if self.upload.columns else loose)]}

    def _add_fields(self) -> None:
        for name, (label, help_text) in _ONE_COLUMN.items():
            self.fields[name] = column_field(label, help_text)
        for name, label in _SEVERAL_COLUMNS.items():
            self.fields[name] = forms.TypedMultipleChoiceField(
                label=label + " (optional)" * (name not in self.entry.needs),
                coerce=int,
                widget=forms.CheckboxSelectMultiple,
                error_messages={"required": "Choose a column for each option."},
            )
        if "answer_a" in self.entry.needs:
            self.fields["text"].label, self.fields["text"].help_text = "Question", ""
            self.fields["label"].help_text = "The more reliable answer: A, B or same."
        self.fields["classes"] = forms.CharField(
            label="Labels to choose from",
            help_text="One on each line. Leave this empty if you chose a column of gold labels.",
            max_length=20_000,
            widget=forms.Textarea({"rows": 3, "dir": "auto"}),
        )
        self.fields["tutorial"] = forms.CharField(
            label="Tutorial",
            help_text="Half of the annotators read this page halfway through. It can use Markdown.",
            max_length=20_000,
            widget=forms.Textarea({"rows": 6, "dir": "auto"}),
        )
        if "explanations" not in self.entry.inputs:
            return
        offered = [(str(i), choice_label(c.title, "Column")) for i, c in enumerate(self._columns)]
        offered += [(value, choice_label(u.name, "File")) for value, u in self._files.items()]
        self.fields["explanations"] = forms.MultipleChoiceField(
            label="Explanations",
            choices=offered,
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
        self.fields["file"] = file_field(
            "File of explanations (optional)",
            "JSON Lines, for explanations that are not in a column, such as word scores.",
        )
        self.fields["file"].required = False

    def _guesses(self, outline: Outline) -> dict[str, Any]:
        """Return the columns whose names suggest an input, of those that are still free."""
        taken, guesses = {self.initial[f] for f in ("text", "label", "output")}, dict[str, Any]()
        for name in [*_ONE_COLUMN, *_SEVERAL_COLUMNS, "explanations"]:
            named = _columns_named_as(name, outline) if name in self.fields else []
            found = [index for index in named if index not in taken]
            taken.update(found)
            guesses[name] = next(iter(found), None) if name in _ONE_COLUMN else found
        every = [*map(str, guesses["explanations"]), *self._files]
        return guesses | {"explanations": every[: self.entry.most_explanations]}


def _columns_named_as(name: str, outline: Outline) -> list[int]:
    pattern = re.compile(_USUAL_NAMES.get(name, name), re.IGNORECASE)
    return [i for i, column in enumerate(outline.columns) if pattern.fullmatch(column.title)]


def _stem(name: str) -> str:
    return name.partition(".")[0]
