import tomllib
from typing import Any

from django import forms
from django.conf import settings

from apps.accounts.models import Project
from apps.corpora.models import Upload
from ml.data.labels import Labels
from ml.models.huggingface.classes import match_classes
from ml.models.mrd import LEARNED

from ..models import ProjectModel
from .parts import choice_label, count_field, set_choices

KINDS = {
    "protolm": ("Train Proto-lm", "Decides by likeness to training texts, which then explain it."),
    "mrd": ("Train MRD", "Picks out the words that matter as it decides."),
    "huggingface": (
        "Use a classifier from the Hub",
        "One that is trained for these labels already.",
    ),
    "llm": ("Prompt a language model", "It answers, and then explains itself in its own words."),
    "external": ("Use predictions made elsewhere", "From any model, with explanations you upload."),
}

_DEFAULT_BACKBONES = {"protolm": "distilbert/distilbert-base-uncased", "mrd": "gru"}
_DEFAULT_LANGUAGE_MODEL = "google/flan-t5-base"
_HELD_OUT = 0.2
_NEEDED = {
    "protolm": ["train", "items"],
    "mrd": ["train", "items"],
    "huggingface": ["items", "backbone"],
    "llm": ["items"],
    "external": ["predictions"],
}


class ModelForm(forms.Form):
    kind = forms.ChoiceField(
        label="Which model will people try to predict?",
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
    predictions = forms.ChoiceField(required=False)
    backbone = forms.CharField(
        label="Pretrained model",
        help_text="Its name on the Hugging Face Hub. Left empty, Proto-lm starts from DistilBERT, "
        "MRD is a GRU on English word embeddings, and the language model is FLAN-T5 base.",
        max_length=200,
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
    rows = count_field("Training rows", "By default, all.", 10**7)
    epochs = count_field("Most epochs", "By default, the model’s own.", 10**4)
    max_length = count_field("Tokens to read", "By default, all it can.", 10**6)
    seed = forms.IntegerField(
        help_text="For every random draw.",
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
            document = tomllib.loads(like.text)
            items = next((u.pk for u in tables if u.name == document["items"]["file"]), None)
            self.initial = {**document["model"], "items": items, "name": like.name}
            self.initial["learn_embeddings"] = document["model"].get("embeddings") == LEARNED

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
                self.add_error(name, "This kind of model needs it.")

    def title(self) -> str:
        kind = self.cleaned_data["kind"]
        lead = {
            "protolm": "Proto-lm",
            "mrd": "MRD",
            "huggingface": "Classifier",
            "llm": "Language model",
        }
        named = self.document().get("train", self.document()["items"])["file"]
        return self.cleaned_data["name"] or f"{lead.get(kind, 'Predictions')} on {named}"[:100]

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
            tables["train"] = source_table(chosen) | self._given("rows")
            if chosen == items:
                tables["train"]["without_items"] = True
                tables["items"]["rows"] = max(1, round(_HELD_OUT * _rows(items)))
        return {"slug": "model", "seed": given["seed"] or 0, **tables}

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := self.cleaned_data[name])}


def _rows(upload: Upload) -> int:
    return (upload.summary or {})["rows"]


def source_table(upload: Upload) -> dict[str, Any]:
    known = {"file": upload.name, "encoding": upload.encoding, **(upload.columns or {})}
    keys = ("file", "encoding", "text", "label", "skip_labels")
    return {key: known[key] for key in keys if known.get(key)}


def _labels(items: Upload, train: Upload) -> dict[str, Any]:
    """Return the items' labels, followed by any others that the training data has."""
    own, others = ((upload.columns or {}).get("labels", []) for upload in (items, train))
    known = Labels.from_pairs(own)
    return dict(own + [p for p in others if all(known.find(each) is None for each in p)])
