from typing import Any

from django import forms

from apps.corpora.models import Upload
from ml.data.limits import MAX_BYTES
from ml.data.outline import Outline

from .parts import file_field, set_choices


class UploadForm(forms.Form):
    file = file_field(
        "File", f"CSV, TSV, Excel, JSON, JSON Lines or Parquet, up to {MAX_BYTES // 2**20} MB."
    )


class CompanionForm(forms.Form):
    file = file_field("File of JSON Lines")
    condition = forms.CharField(
        label="Name for this condition (optional)",
        help_text="As your tables will have it. By default, the file’s name.",
        max_length=40,
        required=False,
    )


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
        classes, names = (chosen.classes if chosen else None) or [], _names_so_far(upload)
        # Field names include the column, so that names typed for one column never apply to another.
        self._values = {f"name_{self['label'].value()}_{i}": each for i, each in enumerate(classes)}
        for name, (value, count) in self._values.items():
            self.fields[name] = forms.CharField(
                label=f"“{value}”, in {count:,} row{'s' * (count > 1)}",
                initial=names.get(tuple(value for value, _ in classes), {}).get(value, value),
                max_length=200,
                required=False,
                widget=forms.TextInput({"dir": "auto"}),
            )

    def name_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._values]

    def chosen(self) -> dict[str, Any]:
        given = self.cleaned_data
        return {
            "texts": [given[name] for name in ("text", "second") if given[name] is not None],
            "label": given["label"],
            "output": given["output"],
            "names": {value: given[name] for name, (value, _) in self._values.items()},
        }


def _initial(upload: Upload, outline: Outline) -> dict[str, Any]:
    texts, label, output = outline.texts, outline.label, outline.output
    if confirmed := upload.columns:
        at = {column.key: index for index, column in enumerate(outline.columns)}
        texts = [at[key] for key in confirmed["text"]]
        label, output = at[confirmed["label"]], at.get(confirmed.get("output"))
    return {"text": texts[0], "second": [*texts, None][1], "label": label, "output": output}


def _names_so_far(upload: Upload) -> dict[tuple[str, ...], dict[str, str]]:
    """Return the label names that the project's files already use, keyed by the label values."""
    others = upload.project.uploads.exclude(columns=None).values_list("columns", flat=True)
    named = [dict(columns["labels"]) for columns in [*others, upload.columns] if columns]
    return {tuple(names): names for names in named}
