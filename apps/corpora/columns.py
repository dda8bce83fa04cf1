"""Confirming what an upload's columns are."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from apps.jobs.models import Job
from ml.data.labels import Labels
from ml.data.outline import MOST_CLASSES, ColumnOutline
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
) -> None:
    """Columns are positions, from 0. `names` has what annotators are to see for a label's value."""
    if upload.outline is None:
        raise InputError(f"{upload.name}: has not been read as a table.")
    columns, chosen = upload.outline.columns, [*texts, label, *[output] * (output is not None)]
    if len(set(chosen)) < len(chosen):
        raise InputError("A column can be only one thing: a text, the label or the prediction.")
    for column in (columns[index or 0] for index in chosen):
        if column.fault:
            raise InputError(
                f"The column {column.title!r} cannot be used. {column.fault} Mend the file, or "
                "choose another column."
            )
    pairs = [[value, names.get(value) or value] for value in _values(columns[label])]
    try:
        check_labels(dict(pairs))
    except ValueError as error:
        raise InputError(f"The labels in {columns[label].title!r}: {error}") from None
    confirmed = {"text": [columns[i].key for i in texts], "label": columns[label].key}
    if output is not None:
        labels = Labels.from_pairs(pairs)
        if strays := [value for value in _values(columns[output]) if labels.find(value) is None]:
            raise InputError(
                f"The predictions in {columns[output].title!r} include {quoted(strays, 3)}, but "
                f"the labels are {quoted(labels.values)}."
            )
        confirmed["output"] = columns[output].key
    matched = upload.companions.exclude(job__state=Job.State.FAILED).first()
    if matched and any(confirmed[key] != (upload.columns or {})[key] for key in ("text", "label")):
        raise InputError(f"{matched.name} was matched to the present columns. Delete it first.")
    upload.columns = confirmed | {"labels": pairs}
    upload.save(update_fields=["columns"])


def column_at(upload: Upload, column: Column) -> int:
    """The position of a column that is given as a study file would."""
    if upload.outline is None:
        raise InputError(f"{upload.name}: has not been read as a table.")
    titles = [each.title for each in upload.outline.columns]
    return Table(Path(upload.name), titles, []).index(column)


def _values(column: ColumnOutline) -> list[str]:
    if column.classes is None:
        raise InputError(
            f"The column {column.title!r} does not hold labels: it has long texts, or over "
            f"{MOST_CLASSES} different values."
        )
    return [value for value, _ in column.classes]
