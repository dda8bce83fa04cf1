from typing import Any

from django import forms

from apps.corpora.models import Upload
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
        help_text="As your tables will have it. By default, the file’s name.",
        max_length=40,
        required=False,
    )
    replace = _replace_field()


class HubForm(forms.Form):
    repository = forms.CharField(
        label="Data set",
        max_length=200,
        widget=forms.TextInput({"placeholder": "stanfordnlp/sst2"}),
    )
    subset = forms.CharField(label="Subset (optional)", max_length=50, required=False)
    split = forms.CharField(max_length=50, initial="train")

    def name(self) -> str:
        return ":".join(filter(None, map(self.cleaned_data.get, self.fields)))


def _column(label: str, help_text: str = "", *, required: bool = True) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label, help_text=help_text, coerce=int, empty_value=None, required=required
    )


class ColumnsForm(forms.Form):
    text = _column("Text")
    second = _column("Second text, for pairs", required=False)
    label = _column("Correct label")
    output = _column("Prediction made elsewhere", required=False)

    def __init__(self, upload: Upload, outline: Outline, **options: Any) -> None:
        initial = _initial(upload, outline) | options.pop("initial", {})
        super().__init__(initial=initial, **options)
        columns = list(enumerate(column.title for column in outline.columns))
        for name, field in self.fields.items():
            set_choices(self, name, [("", "Choose" if field.required else "None"), *columns])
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

    def chosen(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "texts": [given[name] for name in ("text", "second") if given[name] is not None],
            "label": given["label"],
            "output": given["output"],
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
    others = upload.project.uploads.exclude(columns=None).values_list("columns", flat=True)
    named = [dict(columns["labels"]) for columns in [*others, upload.columns] if columns]
    return {tuple(names): names for names in named}
