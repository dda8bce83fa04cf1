from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from apps.corpora.columns import ColumnError
from apps.corpora.models import Upload
from ml.data import hub
from ml.data.decoding import WINDOWS_CODE_PAGES
from ml.data.labels import missing_label_markers
from ml.data.limits import MAX_BYTES
from ml.data.outline import Outline

from .parts import file_field, set_choices

_ENCODINGS = {
    "": "Detect it",
    "utf-8": "Unicode (UTF-8)",
    **{name: f"{script} (Windows)" for name, script in WINDOWS_CODE_PAGES.items()},
    "mac-roman": "Western European (Mac Roman)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "euc_jp": "Japanese (EUC-JP)",
}
_USUAL_SPLIT = "train"
_COLUMN_FIELDS = ("text", "second", "label", "output")


def _replace_field() -> forms.BooleanField:
    return forms.BooleanField(label="Replace any file of the same name", required=False)


class UploadForm(forms.Form):
    file = file_field(
        "File", f"CSV, TSV, Excel, JSON, JSON Lines or Parquet, up to {MAX_BYTES // 2**20} MB."
    )
    replace = _replace_field()


class EncodingForm(forms.Form):
    encoding = forms.ChoiceField(required=False)

    def __init__(self, upload: Upload, **options: Any) -> None:
        super().__init__(initial={"encoding": upload.encoding}, **options)
        current = {upload.encoding: _ENCODINGS.get(upload.encoding, upload.encoding)}
        set_choices(self, "encoding", (_ENCODINGS | current).items())


class CompanionForm(forms.Form):
    file = file_field("File of JSON Lines")
    condition = forms.CharField(
        label="Name for this condition (optional)",
        help_text="The result tables use this name. By default, it is the file’s name.",
        max_length=40,
        required=False,
    )
    replace = _replace_field()


def _hub_part(label: str, **options: Any) -> forms.RegexField:
    invalid = "Use only letters, digits, dots, hyphens and underscores."
    return forms.RegexField(
        r"^[\w.-]+$",
        label=label,
        max_length=50,
        strip=True,
        error_messages={"invalid": invalid},
        **options,
    )


class HubForm(forms.Form):
    repository = forms.CharField(
        label="Data set",
        help_text="Its name, such as stanfordnlp/sst2, or the address of its page.",
        max_length=500,
        widget=forms.TextInput({"spellcheck": "false"}),
    )
    subset = _hub_part("Subset (optional)", required=False)
    split = _hub_part("Split", initial=_USUAL_SPLIT)

    def clean_repository(self) -> hub.Name:
        text = self.cleaned_data["repository"]
        name = hub.data_set_at(text) or hub.Name(text.removeprefix(hub.PREFIX))
        if "/" not in name.repository or not hub.NAME.fullmatch(name.repository):
            raise forms.ValidationError(
                "Give a data set’s owner and name, such as stanfordnlp/sst2, or paste the address "
                "of its page on the Hub."
            )
        return name

    def name(self) -> str:
        """Return the data set's full name. What was typed in a field overrides the address."""
        pasted, subset, split = (self.cleaned_data[name] for name in self.fields)
        split = pasted.split if pasted.split and split == _USUAL_SPLIT else split
        return str(hub.Name(pasted.repository, subset or pasted.subset, split))


def column_field(
    label: str, help_text: str = "", *, required: bool = True
) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label, help_text=help_text, coerce=int, empty_value=None, required=required
    )


class ColumnsForm(forms.Form):
    text = column_field("Text", "What annotators read.")
    second = column_field(
        "Second text (optional)", "For items that are pairs of texts.", required=False
    )
    label = column_field("Gold label", "The right answer.")
    output = column_field(
        "Model output (optional)", "The answer that your model gave.", required=False
    )

    def __init__(self, upload: Upload, outline: Outline, **options: Any) -> None:
        initial = _initial(upload, outline) | options.pop("initial", {})
        super().__init__(initial=initial, **options)
        columns = list(enumerate(column.title for column in outline.columns))
        for name in _COLUMN_FIELDS:
            blank = "Choose" if self.fields[name].required else "None"
            set_choices(self, name, [("", blank), *columns])
        chosen = {str(i): each for i, each in enumerate(outline.columns)}.get(
            str(self["label"].value())
        )
        classes = dict((chosen.classes if chosen else None) or [])
        self.markers = missing_label_markers(classes)
        skipped = (upload.columns or {}).get("skip_labels", [])
        known = _names_so_far(upload)
        names = known.get(tuple(v for v in classes if v not in skipped)) or known.get(
            tuple(value for value in classes if value not in self.markers), {}
        )
        # Field names include the column, so that what is typed for one never applies to another.
        column, self._values = self["label"].value(), list(classes)
        self._skip, self._names = f"skip_{column}", dict[str, str]()
        counts = [f"{count:,} row{'s' * (count > 1)}" for count in classes.values()]
        titles = [f"“{value}”" if value else "No label" for value in classes]
        self.fields[self._skip] = forms.TypedMultipleChoiceField(
            label="Leave out the rows that have",
            choices=[(i, f"{title} ({counts[i]})") for i, title in enumerate(titles)],
            coerce=int,
            initial=[index for index, value in enumerate(classes) if value in skipped],
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )
        for index, value in (each for each in enumerate(classes) if each[1]):
            self._names[name := f"name_{column}_{index}"] = value
            self.fields[name] = forms.CharField(
                label=f"{titles[index]}, in {counts[index]}",
                initial=names.get(value, "" if value in self.markers else value),
                max_length=200,
                required=False,
                widget=forms.TextInput({"dir": "auto"}),
            )

    def name_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._names]

    def skip_field(self) -> forms.BoundField:
        return self[self._skip]

    @contextmanager
    def errors_beside_columns(self) -> Iterator[None]:
        """Catch an error about a column in the block, and show it beside that column's field."""
        try:
            yield
        except ColumnError as error:
            chosen = [name for name in _COLUMN_FIELDS if self.cleaned_data.get(name) == error.index]
            self.add_error(chosen[-1], str(error))

    def chosen(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "texts": [given[name] for name in ("text", "second") if given.get(name) is not None],
            "label": given["label"],
            "output": given.get("output"),
            "names": {value: given[name] for name, value in self._names.items()},
            "skip_labels": [self._values[index] for index in given[self._skip]],
        }


def _initial(upload: Upload, outline: Outline) -> dict[str, Any]:
    texts, label, output = outline.texts, outline.label, outline.output
    if confirmed := upload.columns:
        at = {column.key: index for index, column in enumerate(outline.columns)}
        texts = [at[key] for key in confirmed["text"]]
        label, output = at[confirmed["label"]], at.get(confirmed.get("output"))
    first, second, *_ = *texts, None, None
    return {"text": first, "second": second, "label": label, "output": output}


def _names_so_far(upload: Upload) -> dict[tuple[str, ...], dict[str, str]]:
    """Return the label names that the project's files already use, keyed by the label values."""
    project = upload.project
    others = project.uploads.exclude(columns=None).values_list("columns", flat=True)
    # The file that this one replaced is gone, but what was made from it remembers its names.
    replaced = [
        reading["columns"]
        for made in (project.project_models, project.drafts)
        for readings in made.order_by("pk").values_list("readings", flat=True)
        for reading in readings
        if reading["name"] == upload.name
    ]
    named = [dict(columns["labels"]) for columns in [*others, *replaced, upload.columns] if columns]
    return {tuple(names): names for names in named}
