import json
import tomllib
from contextlib import AbstractContextManager
from typing import Any

from django import forms
from django.conf import settings

from apps.accounts.models import Project
from apps.corpora.models import Upload
from apps.corpora.uploads import upload_named
from ml.data import hub
from ml.data.labels import Labels
from ml.models.huggingface.classes import match_classes
from ml.models.mrd import LEARNED

from ..models import ProjectModel
from .key_errors import errors_beside_fields, in_form_words
from .parts import choice_label, count_field, set_choices

KINDS = {
    "protolm": (
        "Train Proto-lm",
        "It classifies by similarity to training texts, which are its prototype explanations (PE).",
    ),
    "mrd": (
        "Train MRD",
        "It selects the words that matter, as a rationale, and classifies from those.",
    ),
    "huggingface": (
        "Use a classifier from the Hub",
        "Choose one that is already trained for your labels.",
    ),
    "llm": ("Prompt a language model", "It answers, and then explains itself in its own words."),
    "external": (
        "Use predictions made elsewhere",
        "Use the outputs of any model, with explanations that you upload.",
    ),
}

_DEFAULT_BACKBONES = {"protolm": "distilbert/distilbert-base-uncased", "mrd": "gru"}
_DEFAULT_LANGUAGE_MODEL = "google/flan-t5-base"
_HELD_OUT = 0.2
_NAMES = {"protolm": "Proto-lm", "mrd": "MRD", "huggingface": "Classifier", "llm": "Language model"}
_FIELDS_BY_KEY = {
    **{f"model.{key}": key for key in ("backbone", "classes", "prompt", "epochs", "max_length")},
    "model.predictions": "predictions",
    "train.rows": "rows",
    **dict.fromkeys(["[train]", "train.text"], "train"),
    **dict.fromkeys(["[items]", "items.text", "items.rows"], "items"),
}
_FIELDS_BY_PHRASE = {"placeholder": "prompt", "The revision": "backbone"}
_NEEDED = {
    "protolm": ["train", "items"],
    "mrd": ["train", "items"],
    "huggingface": ["items", "backbone"],
    "llm": ["items"],
    "external": ["predictions"],
}


class ModelForm(forms.Form):
    kind = forms.ChoiceField(
        label="Which kind of model will the study be about?",
        choices=[(kind, choice_label(*words)) for kind, words in KINDS.items()],
        widget=forms.RadioSelect,
        initial="protolm",
    )
    train = forms.ChoiceField(label="Texts to train on", required=False)
    items = forms.ChoiceField(
        label="Texts to test on",
        help_text="A study’s items are drawn from these. If you also train on this file, a fifth "
        "of it is held out for them.",
        required=False,
    )
    predictions = forms.ChoiceField(label="Model outputs", required=False)
    backbone = forms.CharField(
        label="Pretrained model",
        help_text="Its name on the Hugging Face Hub, or the address of its page there. If you "
        "leave this empty, Proto-lm starts from DistilBERT, MRD is a GRU on English word "
        "embeddings, and the language model is FLAN-T5 base.",
        max_length=500,
        required=False,
        widget=forms.TextInput({"list": "backbones", "spellcheck": "false"}),
    )
    classes = forms.CharField(
        label="Labels in the order of the model’s outputs (optional)",
        help_text="Needed if the model has other names for them. Separate them by commas, or "
        "paste the list that an error message gave.",
        max_length=10_000,
        required=False,
        widget=forms.TextInput({"spellcheck": "false", "dir": "auto"}),
    )
    endpoint = forms.BooleanField(required=False)
    prompt = forms.CharField(
        label="Prompt (optional)",
        help_text="{text} stands for the item. The labels are listed after the prompt, unless it "
        "places them with {options}.",
        max_length=20_000,
        required=False,
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
    )
    name = forms.CharField(label="Name (optional)", max_length=100, required=False)
    learn_embeddings = forms.BooleanField(
        label="Learn MRD’s word embeddings from the training data",
        help_text="Nothing is then downloaded, but the model knows only the words of that data.",
        required=False,
    )
    finetune = forms.BooleanField(
        label="Fine-tune the pretrained model too, which is slow without a GPU", required=False
    )
    rows = count_field("Training rows", "By default, all of them.", 10**7)
    epochs = count_field("Maximum epochs", "By default, the model’s usual number.", 10**4)
    max_length = count_field("Maximum tokens in a text", "By default, the model’s limit.", 10**6)
    seed = forms.IntegerField(
        label="Random seed",
        help_text="The same seed gives the same model.",
        min_value=0,
        max_value=2**32 - 1,
        initial=0,
        required=False,
    )

    def __init__(self, project: Project, like: ProjectModel | None = None, **options: Any) -> None:
        super().__init__(**options)
        uploads = list(project.uploads.exclude(summary=None).select_related("about"))
        self._uploads = {str(upload.pk): upload for upload in uploads}
        tables = [upload for upload in uploads if upload.columns]
        tables.sort(key=_rows, reverse=True)
        choices = [(each.pk, f"{each.name} ({_rows(each):,} rows)") for each in tables]
        set_choices(self, "train", choices)
        set_choices(self, "items", choices[::-1])
        self.sources = [
            *(
                (u.pk, f"{u.name}, column “{u.columns['output']}”")
                for u in tables
                if u.columns and "output" in u.columns
            ),
            *(
                (u.pk, f"{u.name}, for {u.about}")
                for u in uploads
                if (u.summary or {}).get("has_outputs")
            ),
        ]
        set_choices(self, "predictions", self.sources)
        self.endpoint_model = settings.LLM_URL and settings.LLM_MODEL
        self.fields[
            "endpoint"
        ].label = f"Use this server’s endpoint instead ({self.endpoint_model})"
        self.has_data = bool(tables)
        if self.sources:
            self.fields["kind"].initial = "external"
        if like:
            self.initial = _settings_of(like)

    def clean_backbone(self) -> str:
        return hub.model_at(text := self.cleaned_data["backbone"]) or text

    def clean_classes(self) -> list[str]:
        text = self.cleaned_data["classes"].removeprefix("model.classes").lstrip(" =")
        try:
            listed = tomllib.loads(f"classes = {text.removesuffix('.')}")["classes"]
        except (ValueError, RecursionError):
            listed = None
        if not isinstance(listed, list):
            listed = [each.strip() for each in text.split(",") if each.strip()]
        return [str(each) for each in listed]

    def clean(self) -> None:
        for name in _NEEDED.get(self.cleaned_data.get("kind", ""), []):
            if not self.cleaned_data.get(name) and name not in self.errors:
                self.add_error(name, "Fill this in. The kind of model that you chose needs it.")

    def title(self) -> str:
        return self.cleaned_data["name"] or _default_name(self.document())

    def errors_beside_fields(self) -> AbstractContextManager[None]:
        return errors_beside_fields(self, _FIELDS_BY_KEY, _FIELDS_BY_PHRASE)

    def document(self) -> dict[str, Any]:
        given = self.cleaned_data
        kind, chosen = given["kind"], self._uploads[given[_NEEDED[given["kind"]][0]]]
        items = (chosen.about or chosen) if kind == "external" else self._uploads[given["items"]]
        model: dict[str, Any] = {"kind": kind}
        tables = {"labels": _labels(items, chosen), "items": source_table(items), "model": model}
        if kind == "external" and chosen.about:
            model["predictions"] = chosen.name
        elif kind == "external":
            tables["items"]["output"] = (items.columns or {})["output"]
        elif kind == "llm":
            local = {"backbone": given["backbone"] or _DEFAULT_LANGUAGE_MODEL}
            model |= self._given("endpoint") or local | self._given("max_length")
            model |= {"prompt": given["prompt"].replace("\r\n", "\n")} if given["prompt"] else {}
        else:
            model["backbone"] = given["backbone"] or _DEFAULT_BACKBONES[kind]
            model |= self._given("max_length")
        if kind == "huggingface" and given["classes"]:
            # A list that does not fit the labels is refused now, before the model is downloaded.
            labels = Labels.from_pairs(tables["labels"].items())
            match_classes(labels.values, labels, given["classes"])
            model["classes"] = given["classes"]
        if kind == "mrd" and given["learn_embeddings"]:
            model["embeddings"] = LEARNED
        if kind in _DEFAULT_BACKBONES:
            model |= self._given("finetune", "epochs")
            tables["train"] = source_table(chosen)
            if chosen == items:
                tables |= held_out_tables(tables["items"], items)
            tables["train"] |= self._given("rows")
        return {"slug": "model", "seed": given["seed"] or 0, **tables}

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := self.cleaned_data[name])}


def failure_in_form_words(message: str) -> str:
    """Return the error of a model's job with this form's labels in place of a study file's keys."""
    labels = {key: str(ModelForm.base_fields[name].label) for key, name in _FIELDS_BY_KEY.items()}
    return in_form_words(message, labels)[1]


def _default_name(document: dict[str, Any]) -> str:
    lead = _NAMES.get(document["model"]["kind"], "Predictions")
    return f"{lead} on {document.get('train', document['items'])['file']}"[:100]


def _settings_of(model: ProjectModel) -> dict[str, Any]:
    """Return the form's values for an existing model."""
    document = tomllib.loads(model.text)
    table, train = document["model"], document.get("train", {})
    files = {
        "items": document["items"]["file"],
        "train": train.get("file"),
        "predictions": table.get("predictions") or document["items"]["file"],
    }
    uploads = {key: upload_named(model.project_id, name) for key, name in files.items() if name}
    defaults = _DEFAULT_BACKBONES | {"llm": _DEFAULT_LANGUAGE_MODEL}
    classes = table.get("classes")
    return {
        **table,
        **{key: upload and upload.pk for key, upload in uploads.items()},
        # Defaults are left empty, so that they follow a change to another kind of model.
        "name": "" if model.name == _default_name(document) else model.name,
        "backbone": ""
        if table.get("backbone") == defaults.get(model.kind)
        else table.get("backbone"),
        "classes": json.dumps(classes, ensure_ascii=False) if classes else "",
        "learn_embeddings": table.get("embeddings") == LEARNED,
        "rows": train.get("rows"),
        "seed": document.get("seed", 0),
    }


def _rows(upload: Upload) -> int:
    return (upload.summary or {})["rows"]


def source_table(upload: Upload) -> dict[str, Any]:
    known = {"file": upload.name, "encoding": upload.encoding, **(upload.columns or {})}
    keys = ("file", "encoding", "text", "label", "skip_labels")
    return {key: known[key] for key in keys if known.get(key)}


def held_out_tables(table: dict[str, Any], upload: Upload) -> dict[str, Any]:
    """Return `[items]` and `[train]` for a single file, of which a fifth is held out as items."""
    return {
        "items": table | {"rows": max(1, round(_HELD_OUT * _rows(upload)))},
        "train": table | {"without_items": True},
    }


def _labels(items: Upload, train: Upload) -> dict[str, Any]:
    """Return the items' labels, followed by any others that the training data has."""
    own, others = ((upload.columns or {}).get("labels", []) for upload in (items, train))
    known = Labels.from_pairs(own)
    return dict(own + [p for p in others if all(known.find(each) is None for each in p)])
