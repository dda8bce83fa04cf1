"""Recording how uploads were read, to tell when something that was made from them is outdated."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, TypedDict

from ml.data.labels import label_key

from .models import Upload
from .uploads import upload_named


class Reading(TypedDict):
    """An upload's contents and the way it was read, at one moment."""

    id: int
    name: str
    digest: str
    encoding: str
    columns: dict[str, Any] | None


class FileChange(NamedTuple):
    description: str
    """A sentence that names the file and says what changed."""
    only_label_names: bool = False
    is_deletion: bool = False


def readings_of(
    project_id: int, names: Iterable[str], earlier: Sequence[Reading] = ()
) -> list[Reading]:
    """Return the present reading of each file that a study file names and the project has.

    A file whose columns wait to be confirmed again keeps those that it had in `earlier`.
    """
    readings = []
    for upload in filter(None, (upload_named(project_id, name) for name in names)):
        before = _reading_for(upload, earlier)
        readings.append(
            Reading(
                id=upload.pk,
                name=upload.name,
                digest=upload.digest,
                encoding=upload.encoding,
                columns=upload.columns or (before["columns"] if before else None),
            )
        )
    return readings


def changes_since(
    readings: Sequence[Reading], project_id: int, document: dict[str, Any]
) -> list[FileChange]:
    """Return what has changed in the files of a study file since they had these readings."""
    uploads, changes = Upload.objects.filter(project=project_id).defer("summary"), []
    for reading in readings:
        # A renamed upload keeps its id, and a replaced one its name.
        upload = uploads.filter(pk=reading["id"]).first()
        upload = upload or uploads.filter(name=reading["name"]).first()
        if upload is None:
            changes.append(FileChange(f"The file {reading['name']} was deleted.", is_deletion=True))
        elif upload.digest != reading["digest"]:
            changes.append(FileChange(f"The file {upload.name} was replaced."))
        elif upload.encoding != reading["encoding"]:
            changes.append(FileChange(f"The encoding of {upload.name} was changed."))
        elif (corrected := with_corrections(document, [reading], project_id)) != document:
            has_same_classes = [*corrected.get("labels", ())] == [*document.get("labels", ())]
            only_names = has_same_classes and corrected | {"labels": 0} == document | {"labels": 0}
            what = "label names" if only_names else "columns"
            changes.append(FileChange(f"The {what} of {upload.name} were changed.", only_names))
    return changes


def with_corrections(
    document: dict[str, Any], readings: Sequence[Reading], project_id: int
) -> dict[str, Any]:
    """Return a study file with the corrections made on the Data tab since these readings.

    A value that differs from the earlier reading is the study's own choice, and is kept.
    """
    document = deepcopy(document)
    tables = [document[name] for name in ("items", "train") if name in document]
    uploads = [upload_named(project_id, table["file"]) for table in tables]
    in_use = {label_key(v) for u in uploads if u and u.columns for v, _ in u.columns["labels"]}
    for table, upload in zip(tables, uploads, strict=True):
        if not (upload and (reading := _reading_for(upload, readings))):
            continue
        _correct(table, "encoding", reading["encoding"], upload.encoding)
        if not ((old := reading["columns"]) and (new := upload.columns)):
            continue
        if "labels" in document and table.get("label") == old["label"]:
            document["labels"] = _corrected_labels(
                document["labels"], dict(old["labels"]), dict(new["labels"]), in_use
            )
            _correct(table, "skip_labels", old.get("skip_labels"), new.get("skip_labels"))
        for key in ("text", "label", "output"):
            if key in table and key in new:
                _correct(table, key, old.get(key), new[key])
    return document


def _reading_for(upload: Upload, readings: Sequence[Reading]) -> Reading | None:
    same_upload = [each for each in readings if each["id"] == upload.pk]
    same_name = [each for each in readings if each["name"] == upload.name]
    return next(iter(same_upload + same_name), None)


def _correct(table: dict[str, Any], key: str, old: Any, new: Any) -> None:
    """Give a key its new value if it has the old one. An empty value is the same as no key."""
    if old != new and (old or None) in (table.get(key) or None, [table.get(key)]):
        table.pop(key, None)
        table.update({key: new} if new else {})


def _corrected_labels(
    labels: dict[str, str], old: dict[str, str], new: dict[str, str], in_use: set[str]
) -> dict[str, str]:
    old_names, new_names = ({label_key(v): name for v, name in each.items()} for each in (old, new))
    corrected = {}
    for value, name in labels.items():
        key = label_key(value)
        if key in in_use or key not in old_names:
            corrected[value] = new_names.get(key, name) if old_names.get(key) == name else name
    known = {*old_names, *map(label_key, labels)}
    return corrected | {value: name for value, name in new.items() if label_key(value) not in known}
