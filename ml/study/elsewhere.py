"""A study's predictions and explanations that were made elsewhere."""

from collections.abc import Collection
from dataclasses import replace

from ..data.examples import Example
from ..data.labels import Labels
from ..errors import InputError
from ..explain.given import Given, read_given
from ..models.base import ModelKind
from ..models.external import External
from .places import Place
from .schema import StudyFile


def with_given(
    file: StudyFile,
    model: ModelKind,
    place: Place,
    items: list[Example],
    labels: Labels,
    notes: list[str],
    edits: Collection[int] = (),
) -> tuple[list[Example], dict[str, Given]]:
    """The items that every file covers, with an external model's outputs; and each condition's.

    The rows in `edits` are never explained, so they need only an output.
    """
    given = {
        name: read_given(place.file(own.file), items, labels, notes)
        for name, own in file.conditions.items()
        if own.file and name in (file.design.conditions or [name])
    }
    if bare := [each for each in given.values() if each.shape is None]:
        raise InputError(f"{bare[0].path}: has predictions, but no explanations to show.")
    files = list(given.values())
    if isinstance(model, External) and model.predictions:
        files.insert(0, read_given(place.file(model.predictions), items, labels, notes))
    for each in files:
        if any(item.row not in each.places and item.row not in edits for item in items):
            notes.append(f"{each.path}: covers {len(each.places):,} rows, so no others are used.")
    covered = [i for i in items if i.row in edits or all(i.row in each.places for each in files)]
    if not covered:
        raise InputError(f"{files[-1].path}: shares no row with {files[0].path}.")
    if not isinstance(model, External) or not files:
        return covered, given
    outputs = {item.row: item.output for item in covered if item.output is not None}
    source = "items.output is"
    for each in files:
        each.check_outputs(outputs, labels, source)
        if not outputs:
            outputs, source = each.outputs, f"{each.path} has"
    if not outputs:
        raise InputError(
            f'{files[0].path}: has no "output" or "target", and items.output names no column of '
            "predictions. An external model needs one of them."
        )
    if edits and not outputs.keys() & set(edits):
        raise InputError(
            f"{files[0].path}: has no output for any edit, such as row {min(edits)} of the items. "
            "Add those rows, or give every row's output in items.output."
        )
    return [replace(i, output=outputs[i.row]) for i in covered if i.row in outputs], given
