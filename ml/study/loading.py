"""Loading a study file: its validated settings and its data."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..data.entries import skipped_rows
from ..data.examples import Example, R, make_examples, seen_in, stratified_sample
from ..data.labels import Labels, as_number, label_key
from ..errors import InputError, errors_about, errors_in_table, quoted, suggestion
from ..explain.base import Method
from ..explain.registry import built_in_methods, method_names, parse_method
from ..models.base import ModelKind
from ..models.external import External, NoModel
from ..models.llm import LLM
from ..models.llm.follow_ups import FollowUpRequest
from ..models.mrd import MRD
from ..models.registry import parse_model
from ..models.runs import Task
from ..pages.format1 import without_retired_phrases
from ..pages.phrases import PHRASES
from ..pages.questions.base import WORD_BLANK
from ..pages.questions.scale import Scale
from ..settings import parse_settings
from .classes import found_labels, stated_labels
from .conditions import nameable_blocks
from .documents import parse_document, read_document, validate_document
from .edits import Edit, originals_of, paired
from .extras import DEMOGRAPHICS
from .item_reading import make_items, read_item_entries
from .items import StudyItem
from .language_models import fitted_to_items, follow_up_writer, read_training_entries
from .resolvers import FileResolver, FolderResolver
from .roles import check_learning_rows, with_role_counts
from .schema import StudyFile
from .supplied import SuppliedCondition, SupplyReader


@dataclass(frozen=True)
class LoadedStudy:
    path: Path
    file: StudyFile
    model: ModelKind
    own_models: dict[str, ModelKind]
    """The models that we run for a condition to explain in place of `model`, by condition."""
    methods: dict[str, Method]
    labels: Labels
    train: list[Example]
    """The training rows, of which there are none if no model is trained."""
    items: list[StudyItem]
    notes: list[str]
    """Warnings about what was guessed or skipped while reading."""
    supplied: dict[str, SuppliedCondition]
    """The data that the researcher's files supply for each condition, by its name."""
    confidences: dict[int, float]
    """The confidence of a model that ran elsewhere, by row."""
    edits: list[Edit]
    """The edits in the items' file. `items` then has only their originals."""
    masked_model: ModelKind | None
    """The model that is to make the edits, if the items' file has none."""
    follow_up_writer: LLM | None = None
    """The language model that is to write follow-ups in place of edits."""

    def follow_up_request(self) -> FollowUpRequest:
        source = self.file.edit_source
        assert source
        assert self.follow_up_writer
        return FollowUpRequest.of(source.prompt, source.per_item, self.follow_up_writer.fields)

    def labelled_examples(self) -> list[Example]:
        """Return the items, to evaluate a model on."""
        if self.file.items.label is None:
            raise InputError(f"{self.path}: evaluating a model needs items.label, the gold labels.")
        return [item.example() for item in self.items]

    def task(self) -> Task:
        """Return the task of training and evaluating the study's model."""
        file, items = self.file, self.labelled_examples()
        return Task(file.slug, self.model, self.labels, self.train, items, file.seed)

    def substitution_settings(self) -> dict[str, object]:
        """Return the settings that determine a model's edits, if one makes any."""
        if self.follow_up_writer and self.file.edit_source:
            keys = self.file.edit_source.model_dump(include={"prompt", "count", "strike"})
            return {"writer": self.follow_up_writer.identity()} | keys
        if self.masked_model is None or self.file.edit_source is None:
            return {}
        settings = self.file.edit_source.model_dump(include={"words", "tries"})
        return self.masked_model.identity() | settings


def load_study(path: Path, library: Path | None = None) -> LoadedStudy:
    """Load a study file. `library` is a folder that may hold copies of Hub data sets."""
    notes: list[str] = []
    return load_text(read_document(path, notes), path, FolderResolver(path.parent, library), notes)


def load_text(
    text: str,
    path: Path,
    resolver: FileResolver,
    notes: list[str],
    *,
    with_training_rows: bool = True,
) -> LoadedStudy:
    """Load a study from its file's text. `path` is only for messages.

    Without its training rows a study cannot be built, and they are read only to find the labels.
    """
    with errors_about(path):
        file = validate_document(document := parse_document(text))
        model = fitted_to_items(resolver.located(parse_model(file.model)), file)
        own_models = _own_models(file, model, resolver)
        methods = _methods(file)
        masked_model = _masked_model(file, resolver)
        writer = follow_up_writer(file, model, resolver)
        _check_tables(file, model)
        trained = [kind for kind in (model, *own_models.values()) if kind.reads_training_rows]
        for kind in trained:
            _check_training_table(file, kind)
        readers = [name for name in _used_methods(file) if methods[name].reads_training_rows]
        for name in readers:
            _check_has_rows_to_show(file, name)

    with errors_about(path):
        labels = stated_labels(file)
    source, train_entries = file.train if trained or readers else None, []
    if source and (with_training_rows or not labels):
        train_entries = read_training_entries(file, resolver, labels, notes)
        with errors_about(path):
            labels = labels or found_labels(file, "train", train_entries)
    if not with_training_rows:
        source, train_entries, trained = None, [], []
    entries, learning_entries = read_item_entries(file, resolver, labels, notes)
    has_pairs = file.edits and file.edits.pair
    originals = originals_of(entries, file.items.file, notes) if has_pairs else {}
    with errors_about(path):
        labels = labels or found_labels(file, "items", entries + learning_entries)
    train = make_examples(train_entries, labels)
    rows = make_items(file, entries, learning_entries, labels)
    with errors_about(path):
        check_learning_rows(file, rows)
    skipped = skipped_rows([*entries, *learning_entries])
    supplied = SupplyReader(file, resolver, rows, labels, notes, originals, skipped).read(model)
    usable, edits = supplied.items, list[Edit]()
    if originals:
        rows, (usable, edits) = paired(rows, originals)[0], paired(usable, originals)

    with errors_about(path):
        # The sample is drawn from all the rows, so that adding a condition never changes the
        # training data.
        sampled = {item.row: item for item in _sample(rows, file.items.rows, "items", file.seed)}
        if not (items := [item for item in usable if item.row in sampled]):
            raise InputError("items.rows: the sample has no row that the explanations cover.")
        if file.items.has_roles:
            file = validate_document(with_role_counts(document, file, items, notes))
        if source and source.without_items:
            among_items = {example.row for example in seen_in(list(sampled.values()), train)}
            train = [example for example in train if example.row not in among_items]
        if source:
            train = _sample(train, source.rows, "train", file.seed)
        if isinstance(model, LLM) and model.examples:
            # An item among the worked examples would come with its answer.
            among_items = {e.row for e in seen_in([i.example() for i in sampled.values()], train)}
            train = [example for example in train if example.row not in among_items]
        for kind in trained:
            kind.check(labels, train)
        methods |= {name: methods[name].with_training_rows(train) for name in readers}
        _check_abstaining(file, labels, items)
        _check_graded_choices(file, labels)
    study = LoadedStudy(
        path=path,
        file=file,
        model=model,
        own_models=own_models,
        methods=methods,
        labels=labels,
        train=train,
        items=items,
        notes=notes,
        supplied=supplied.conditions,
        confidences=supplied.confidences,
        edits=[edit for edit in edits if edit.of in sampled],
        masked_model=masked_model,
        follow_up_writer=writer,
    )
    notes += [f"{path}: {note}" for note in _notes_on(study)]
    return study


def _notes_on(study: LoadedStudy) -> Iterator[str]:
    file, labels = study.file, study.labels
    if file.mrd is not None and not study.own_models:
        yield "[mrd] is not used, since design.conditions leaves out 'mrd'."
    if isinstance(study.model, LLM):
        if file.train and not study.train:
            yield "[train] is not used. For examples in the prompt, set model.examples to a number."
        if not file.items.options and all(as_number(name) is not None for name in labels.names):
            yield "the model is to answer with the classes' names, which are numbers. See [labels]."
    unused = () if file.checks.signals else [k for k in PHRASES if k.startswith("consent_signals")]
    if not file.pages.is_english and (
        left := len(PHRASES.keys() - file.phrases.keys() - {*unused})
    ):
        yield (
            f"pages.language is {file.pages.language!r}, but [phrases] leaves {left} in "
            "English. `secondguess study phrases` lists them all."
        )
    if "+" in without_retired_phrases(file.phrases).get("reading_signs", ""):
        yield "phrases.reading_signs speaks of + signs, but new studies mark words by lines alone."
    for extra in file.design.extras:
        blanks = extra.model_dump_json().casefold().count(WORD_BLANK)
        if blanks > (extra.question or "").count(WORD_BLANK) * file.points_at_a_word:
            yield (
                f"design.extras: people will read {WORD_BLANK} as it stands in {extra.name!r}. It "
                "is filled in only in a `question`, in lower case, with items.word or "
                "design.random_word."
            )
        if extra.name in DEMOGRAPHICS and isinstance(extra, Scale):
            yield (
                f"design.extras: {extra.name!r} has a question of its own, so it is a rating scale "
                'and not our choices. For choices, give it kind = "choice" and list them.'
            )
    if file.design.bonus_per_correct and file.recruiting.currency is None:
        yield (
            f"people will be told of a bonus of {file.design.bonus_per_correct:.2f}, in no "
            'currency. Name it in recruiting.currency, such as "GBP".'
        )
    if labels and file.labels is None and not file.items.options:
        rows = study.train or study.items
        counts = Counter(row.output if row.label is None else row.label for row in rows)
        found = ", ".join(f"{value!r} ({counts[i]})" for i, value in enumerate(labels.values[:20]))
        yield f"has no [labels], so the {len(labels)} classes are {found}."
    is_trained = study.model.reads_training_rows or study.own_models
    if is_trained and (shared := len(seen_in(study.train, study.items))):
        yield f"[items] shares {shared} row(s) with [train], which flatters the model."


def _check_abstaining(file: StudyFile, labels: Labels, items: list[StudyItem]) -> None:
    if file.design.abstain is None:
        return
    choices = {*labels.names, *(option for item in items for option in item.options)}
    choices |= {choice.text for choice in file.design.choices or ()}
    if label_key(file.design.abstain) in map(label_key, choices):
        raise InputError(f"design.abstain: {file.design.abstain!r} is one of the choices already.")


def _check_graded_choices(file: StudyFile, labels: Labels) -> None:
    if not (choices := file.design.choices):
        return
    for choice in choices:
        if labels.find(choice.label) is None:
            raise InputError(
                f"design.choices: the label {quoted([choice.label])} is unknown. The labels are "
                f"{quoted(labels.values)}."
            )
    if unused := set(range(len(labels))) - {labels.find(choice.label) for choice in choices}:
        raise InputError(f"design.choices: none has the label {labels.values[min(unused)]!r}.")


def _masked_model(file: StudyFile, resolver: FileResolver) -> ModelKind | None:
    kind = file.edit_source.masked_model if file.edit_source else None
    with errors_in_table("edits"):
        return resolver.located(kind) if kind else None


def _methods(file: StudyFile) -> dict[str, Method]:
    """Return our methods, and only the plug-ins that the file uses, since loading imports one."""
    for name, own in file.conditions.items():
        for method in own.methods:
            if method not in method_names():
                key, blocks = ("method", []) if own.method else ("show", nameable_blocks())
                hint = suggestion(method, [*blocks, *method_names()])
                raise InputError(f"conditions.{name}.{key}: {method!r} is not installed. {hint}")
    return {
        name: parse_method(
            name, {"seed": file.seed} | file.explain.get(name, {}), prefix=f"explain.{name}"
        )
        for name in [*built_in_methods(), *file.explain, *_used_methods(file)]
    }


def _used_methods(file: StudyFile) -> list[str]:
    """Return the methods of the conditions that the file names."""
    known, asked = file.known_conditions(), file.design.conditions or file.conditions
    return list(dict.fromkeys(method for name in asked for method in known[name].settings.methods))


def _own_models(file: StudyFile, model: ModelKind, resolver: FileResolver) -> dict[str, ModelKind]:
    """Return the `mrd` condition's own model, which it needs beside a model of any other kind."""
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
    if file.items.options or len(file.items.text_columns) > 2:
        raise InputError("the condition 'mrd' reads one or two texts, and no options.")
    if file.train is None:
        raise InputError(
            "the condition 'mrd' trains a model of its own, and needs a [train] table."
        )
    with errors_in_table("mrd"):
        return {"mrd": resolver.located(own)}


def _check_training_table(file: StudyFile, model: ModelKind) -> None:
    if file.train is None:
        what = f"a model of kind {model.kind!r}" if model.trains else "model.examples:"
        raise InputError(f"{what} needs a [train] table.")
    if file.train.text is None and model.trains:
        raise InputError("the key 'train.text' is missing.")
    _check_training_texts(file)


def _check_has_rows_to_show(file: StudyFile, method: str) -> None:
    if file.train is None:
        raise InputError(
            f"the method {method!r} shows training examples, so it needs a [train] table with "
            "their file, text and label."
        )
    if file.items.options:
        raise InputError(
            f"the method {method!r} shows examples with their classes, but items with options of "
            "their own have no classes in common."
        )
    _check_training_texts(file)


def _check_training_texts(file: StudyFile) -> None:
    if file.train and file.train.text and len(file.train.text) != len(file.items.text_columns):
        raise InputError("train.text and items.text must both name one column, or both two.")


def _check_tables(file: StudyFile, model: ModelKind) -> None:
    own = file.own_conditions_in_use().values()
    has_outputs = (
        file.items.output
        or file.each_condition_has_its_own_model
        or any(
            entry.file and not entry.column for c in own if c.output is None for entry in c.entries
        )
    )
    if isinstance(model, External) and not (has_outputs or model.predictions):
        raise InputError(
            "an 'external' model needs items.output, the column of its predictions, or "
            "model.predictions, a file of them."
        )
    if isinstance(model, External | NoModel):
        return
    for key in ("output", "confidence"):
        if getattr(file.items, key) is not None:
            raise InputError(
                f"items.{key} gives predictions made elsewhere, but a {model.kind!r} model makes "
                "its own. Remove the key, or set model.kind to 'external'."
            )
    if (count := len(file.items.text_columns)) > 2 and not isinstance(model, LLM):
        raise InputError(f"items.fields: a {model.kind!r} model reads one or two, and not {count}.")


def _sample(rows: list[R], count: int | None, table: str, seed: int) -> list[R]:
    if count is None:
        return rows
    if count > len(rows):
        raise InputError(
            f"{table}.rows: {count} asked for, but the file has {len(rows)} that can be used."
        )
    return stratified_sample(rows, count, seed)
