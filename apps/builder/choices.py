"""The conditions and sizes that the design form can offer, based on the uploads' summaries."""

from dataclasses import dataclass
from typing import Any

from django.utils.text import capfirst

from apps.corpora.models import Upload
from ml.conditions import BASELINES
from ml.models.registry import parse_model
from ml.study.conditions import built_in_conditions
from ml.study.plan import missing_ability
from ml.study.schema import StudyFile

from .resolver import UploadResolver

SHAPES = {
    "words": "a score for each word",
    "spans": "highlighted spans",
    "examples": "examples",
    "text": "an explanation in words",
}
_FIRST_CONDITIONS = {
    "protolm": ["pe"],
    "mrd": ["mrd"],
    "huggingface": ["lime"],
    "llm": ["self_explain"],
}


@dataclass(frozen=True)
class ConditionOption:
    title: str
    shows: str
    upload: Upload | None = None


def condition_options(file: StudyFile, resolver: UploadResolver) -> dict[str, ConditionOption]:
    """Return the conditions that the design form can offer, by name."""
    model = parse_model(file.model)
    found = {
        name: ConditionOption(condition.title, capfirst(condition.description) or "")
        for name, condition in file.known_conditions().items()
        if not missing_ability(condition, model) or (name == "mrd" and file.train)
    }
    items = resolver.upload(file.items.file)
    for upload in items.companions.exclude(summary=None) if items else []:
        if (shape := (upload.summary or {})["shape"]) and upload.condition not in file.conditions:
            shows = f"{capfirst(SHAPES[shape])}, from {upload.name}"
            found[upload.condition] = ConditionOption(upload.condition, shows, upload)
    return found


def default_conditions(file: StudyFile, resolver: UploadResolver) -> list[str]:
    """Return the conditions that a build uses if the design names none."""
    offered = condition_options(file, resolver)
    if file.mrd is None and file.model["kind"] != "mrd":
        offered.pop("mrd", None)
    usual = built_in_conditions().keys() - {*BASELINES, *parse_model(file.model).slow_methods}
    return [
        name
        for name, each in offered.items()
        if (name in usual and not each.upload) or name in file.conditions
    ]


def first_design(file: StudyFile, resolver: UploadResolver) -> dict[str, Any]:
    """Return the tables of a small starting design.

    It compares no explanation with the researcher's uploaded explanations, or else with the
    model's.
    """
    offered = condition_options(file, resolver)
    uploads = {name: each.upload for name, each in offered.items() if each.upload}
    own = {name: {"file": upload.name} for name, upload in uploads.items()}
    best = _FIRST_CONDITIONS.get(file.model["kind"], [])
    rows = [upload.summary["rows"] for upload in uploads.values() if upload.summary]
    design = {
        "questions": ["simulatability"],
        "conditions": ["ne", *(own or best)],
        "items": min([file.design.items, max_rows(file, resolver) or 1, *rows]),
        "annotators": 10,
    }
    tables = {"design": design} | ({"conditions": own} if own else {})
    # A file that names no mask gets the library's, which is slower and no more faithful.
    has_lime = "lime" in offered and "lime" not in uploads and "lime" not in file.explain
    return tables | ({"explain": file.explain | {"lime": {"mask": "token"}}} if has_lime else {})


def max_rows(file: StudyFile, resolver: UploadResolver) -> int | None:
    names = [file.items.file, file.model.get("predictions")]
    if file.items.has_roles:
        return None
    names += [name for own in file.own_conditions_in_use().values() for name in own.files]
    uploads = [resolver.upload(name) for name in names if name]
    counts = [upload.summary["rows"] for upload in uploads if upload and upload.summary]
    if uploads[0] and uploads[0].summary:
        counts[0] -= uploads[0].count_labelled(file.items.label, file.items.skip_labels or ())
    return min(filter(None, [*counts, file.items.rows]), default=None)
