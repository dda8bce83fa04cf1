"""Recording which of an upload's columns hold the texts, the labels and the predictions."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from apps.jobs.models import Job
from ml.data.labels import Labels, label_key, missing_label_markers
from ml.data.outline import MAX_CLASSES, ColumnOutline
from ml.data.table import Column, Table
from ml.errors import InputError, quoted
from ml.study.schema import check_labels

from .models import Upload


def columns_confirm(
    upload: Upload,
    *,
    texts: Sequence[int],
    label: int,
    output: int | None,
    names: Mapping[str, str],
    skip_labels: Sequence[str] = (),
) -> None:
    """Validate and store the roles of an upload's columns, which are given as indices from 0.

    `names` maps a label's value to the name that annotators see. The rows with a value in
    `skip_labels` are left out.
    """
    if upload.outline is None:
        raise InputError(f"{upload.name}: has not been read as a table.")
    columns, chosen = upload.outline.columns, [*texts, label, *[output] * (output is not None)]
    if len(set(chosen)) < len(chosen):
        raise InputError("A column can be only one thing: a text, the label or the prediction.")
    skipped = set(map(label_key, skip_labels))
    # Empty labels and predictions are no fault if their rows are left out.
    may_be_empty = [i for i in (label, output) if "" in skipped and columns[i or 0].classes]
    checked = [columns[index or 0] for index in chosen if index not in may_be_empty]
    if faults := [f"The column {c.title!r} cannot be used.\n{c.fault}" for c in checked if c.fault]:
        or_skip = ", leave out the rows without a label" * bool(columns[label].fault)
        advice = f"Correct the file and upload it again{or_skip}, or choose another column."
        raise InputError("\n".join([*faults, advice]))
    values = [value for value in _label_values(columns[label]) if label_key(value) not in skipped]
    for marker in missing_label_markers(values):
        if not names.get(marker):
            raise InputError(
                f"The label {marker!r} usually means that a row has none. Leave out those rows, or "
                "give it a name if it is a class."
            )
    pairs = [[value, names.get(value) or value] for value in values]
    try:
        check_labels(dict(pairs))
    except ValueError as error:
        raise InputError(f"The labels in {columns[label].title!r}: {error}") from None
    confirmed = {"text": [columns[i].key for i in texts], "label": columns[label].key}
    if skip_labels:
        confirmed["skip_labels"] = list(skip_labels)
    if output is not None:
        labels = Labels.from_pairs(pairs)
        if unknown := [
            value
            for value in _label_values(columns[output])
            if labels.find(value) is None and label_key(value) not in skipped
        ]:
            raise InputError(
                f"The predictions in {columns[output].title!r} include {quoted(unknown, 3)}, but "
                f"the labels are {quoted(labels.values)}."
            )
        confirmed["output"] = columns[output].key
    companion = upload.companions.exclude(job__state=Job.State.FAILED).first()
    if companion and any(
        confirmed.get(key) != (upload.columns or {}).get(key)
        for key in ("text", "label", "skip_labels")
    ):
        raise InputError(f"{companion.name} was matched to the present columns. Delete it first.")
    upload.columns = confirmed | {"labels": pairs}
    upload.save(update_fields=["columns"])


def column_index(upload: Upload, column: Column) -> int:
    """Return the index of a column given by name or by number from 1, as in a study file."""
    if upload.outline is None:
        raise InputError(f"{upload.name}: has not been read as a table.")
    titles = [each.title for each in upload.outline.columns]
    return Table(Path(upload.name), titles, []).index(column)


def _label_values(column: ColumnOutline) -> list[str]:
    if column.classes is None:
        raise InputError(
            f"The column {column.title!r} does not hold labels: it has long texts, or over "
            f"{MAX_CLASSES} different values."
        )
    return [value for value, _ in column.classes]
