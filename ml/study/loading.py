"""From a study file to its checked settings and data."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..data.examples import Example, make_examples, seen_in, stratified_sample
from ..data.labels import Labels
from ..data.reading import Entry, read_entries
from ..data.table import Column
from ..errors import InputError, about, quoted, settings_of, suggestion
from ..explain.base import Method
from ..explain.given import Given
from ..explain.registry import METHODS, method_names, parse_method
from ..models.base import ModelKind
from ..models.external import External
from ..models.mrd import MRD
from ..models.registry import parse_model
from ..models.runs import Task
from ..settings import parse_settings
from .documents import checked, parse_document, read_document
from .edits import Edit, originals_of, paired
from .elsewhere import with_given
from .phrases import PHRASES
from .places import Folder, Place
from .schema import Source, StudyFile


@dataclass(frozen=True)
class LoadedStudy:
    path: Path
    file: StudyFile
    model: ModelKind
    own_models: dict[str, ModelKind]
    """By condition, for one that explains a model of its own."""
    methods: dict[str, Method]
    labels: Labels
    train: list[Example]
    """Empty if no model is trained."""
    items: list[Example]
    notes: list[str]
    """What was guessed or skipped while reading."""
    given: dict[str, Given]
    """By condition, explanations that were made elsewhere."""
    edits: list[Edit]
    """Those in the items' file. `items` then has only their originals."""
    masked_model: ModelKind | None
    """What is to make the edits instead."""

    def task(self) -> Task:
        """Training and evaluating the study's model."""
        return Task(self.file.slug, self.model, self.labels, self.train, self.items, self.file.seed)


def load_study(path: Path) -> LoadedStudy:
    notes: list[str] = []
    return load_text(read_document(path, notes), path, Folder(path.parent), notes)


def load_text(text: str, path: Path, place: Place, notes: list[str]) -> LoadedStudy:
    """`path` is only for messages."""
    with about(path):
        file = checked(parse_document(text))
        model = place.located(parse_model(file.model))
        own_models = _own_models(file, model, place)
        methods = _methods(file)
        masked_model = _masked_model(file, place)
        _check_tables(file, model)
        trained = [kind for kind in (model, *own_models.values()) if kind.trains]
        for kind in trained:
            _check_training_table(file, kind)
    source = file.train if trained else None
    train_entries = _entries(place, source, notes) if source else []
    pair = file.edits.pair if file.edits else None
    item_entries = _entries(place, file.items, notes, pair)
    originals = originals_of(item_entries, file.items.file, notes) if pair else {}
    with about(path):
        labels = _labels(file, train_entries or item_entries)
    train, items = make_examples(train_entries, labels), make_examples(item_entries, labels)
    covered, given = with_given(file, model, place, items, labels, notes, originals)
    edits: list[Edit] = []
    if originals:
        items, (covered, edits) = paired(items, originals)[0], paired(covered, originals)
    with about(path):
        # Drawn from all the rows, so that adding a condition never changes what is trained on.
        sampled = {item.row: item for item in _sample(items, file.items, "items", file.seed)}
        if not (items := [item for item in covered if item.row in sampled]):
            raise InputError("items.rows: the sample has no row that the explanations cover.")
        if source and source.without_items:
            among_items = {example.row for example in seen_in(list(sampled.values()), train)}
            train = [example for example in train if example.row not in among_items]
        if source:
            train = _sample(train, source, "train", file.seed)
        for kind in trained:
            kind.check(labels, train)
    if file.mrd is not None and not own_models:
        notes.append(f"{path}: [mrd] is not used, since design.conditions leaves out 'mrd'.")
    if file.pages.language[:2].lower() != "en" and (left := len(PHRASES) - len(file.phrases)):
        notes.append(
            f"{path}: pages.language is {file.pages.language!r}, but [phrases] leaves {left} in "
            "English. `secondguess study phrases` lists them all."
        )
    if file.labels is None:
        counts = Counter(example.label for example in train or items)
        found = ", ".join(f"{value!r} ({counts[i]})" for i, value in enumerate(labels.values[:20]))
        notes.append(f"{path}: has no [labels], so the {len(labels)} classes are {found}.")
    if shared := len(seen_in(train, items)):
        notes.append(
            f"{path}: [items] shares {shared} row(s) with [train], which flatters the model."
        )
    edits = [edit for edit in edits if edit.of in sampled]
    parts = (own_models, methods, labels, train, items, notes, given, edits, masked_model)
    return LoadedStudy(path, file, model, *parts)


def _masked_model(file: StudyFile, place: Place) -> ModelKind | None:
    kind = file.edit_source.masked_model if file.edit_source else None
    with settings_of("edits"):
        return place.located(kind) if kind else None


def _methods(file: StudyFile) -> dict[str, Method]:
    """Ours, and only those of other packages that the file uses, since loading one imports it."""
    known = file.known_conditions()
    for name, own in file.conditions.items():
        if own.method and own.method not in method_names():
            hint = suggestion(own.method, method_names())
            raise InputError(f"conditions.{name}.method: {own.method!r} is not installed. {hint}")
    used = [known[name].method for name in file.design.conditions or file.conditions]
    return {
        name: parse_method(
            name, {"seed": file.seed} | file.explain.get(name, {}), prefix=f"explain.{name}"
        )
        for name in [*METHODS, *file.explain, *filter(None, used)]
    }


def _own_models(file: StudyFile, model: ModelKind, place: Place) -> dict[str, ModelKind]:
    """Beside any other model, the `mrd` condition brings its own."""
    if isinstance(model, MRD):
        if file.mrd is not None:
            raise InputError("[mrd] is for a study of another model. Move its keys to [model].")
        return {}
    own = parse_settings(MRD, file.mrd or {}, prefix="mrd")
    if own.kind != "mrd":
        raise InputError(f"mrd.kind: should be 'mrd' or left out (it is {own.kind!r}).")
    asked = file.design.conditions
    if "mrd" in file.conditions or not (file.mrd is not None if asked is None else "mrd" in asked):
        return {}
    if file.train is None:
        raise InputError(
            "the condition 'mrd' trains a model of its own, and needs a [train] table."
        )
    with settings_of("mrd"):
        return {"mrd": place.located(own)}


def _check_training_table(file: StudyFile, model: ModelKind) -> None:
    if file.train is None:
        raise InputError(f"a model of kind {model.kind!r} needs a [train] table.")
    if len(file.train.text) != len(file.items.text):
        raise InputError("train.text and items.text must both name one column, or both two.")


def _check_tables(file: StudyFile, model: ModelKind) -> None:
    asked = file.design.conditions or file.conditions
    has_files = any(own.file for name, own in file.conditions.items() if name in asked)
    if isinstance(model, External) and not (file.items.output or model.predictions or has_files):
        raise InputError(
            "an 'external' model needs items.output, the column of its predictions, or "
            "model.predictions, a file of them."
        )
    if not isinstance(model, External) and file.items.output is not None:
        raise InputError(
            f"items.output gives predictions made elsewhere, but a {model.kind!r} model makes its "
            "own. Remove the key, or set model.kind to 'external'."
        )


def _entries(
    place: Place, source: Source, notes: list[str], pair: Column | None = None
) -> list[Entry]:
    return read_entries(
        place.file(source.file),
        text=source.text,
        label=source.label,
        output=getattr(source, "output", None),
        rationale=getattr(source, "rationale", None),
        pair=pair,
        notes=notes,
    )


def _labels(file: StudyFile, entries: list[Entry]) -> Labels:
    if file.labels:
        return Labels.from_pairs(file.labels.items())
    labels = Labels.found_in(entry.label or "" for entry in entries)
    if len(labels) < 2:
        raise InputError(f"the data has only the label {quoted(labels.values)}. Add [labels].")
    first, *rest = (labels.find(entry.label or "") for entry in entries)
    if first not in rest and len(rest) >= 5 * len(labels):
        raise InputError(
            f"the label {quoted([entries[0].label])} is only in {entries[0].place}. If that is a "
            "header, give the columns by name; if it is a class, add [labels]."
        )
    return labels


def _sample(examples: list[Example], source: Source, table: str, seed: int) -> list[Example]:
    if source.rows is None:
        return examples
    if source.rows > len(examples):
        raise InputError(
            f"{table}.rows: {source.rows} asked for, but the file has {len(examples)}."
        )
    return stratified_sample(examples, source.rows, seed)
