"""A study that is described in Python."""

import os
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, get_args

from ..errors import InputError, quoted, suggestion
from ..results.forecast import Aim
from ..settings import Settings, parse_settings
from ..study.conditions import ConditionSettings, check_condition_name
from ..study.documents import validate_document
from ..study.item_reading import other_columns
from ..study.plan import Plan
from ..study.schema import StudyFile
from .explanations import explanation_file
from .frames import plain
from .items import FrameItems, GivenLabels
from .local import LocalStudy
from .memory import ITEMS_FILE, STUDY_FILE, StudyFiles
from .notes import log_notes
from .power import PowerReport, power_report
from .preview import InlinePreview, preview_of
from .remote import LabServer, RemoteStudy
from .saving import save_files
from .sending import study_send

_NO_MODEL = {"kind": "none"}
_EXPLANATION = "explanation"
"""The entry of `show` that stands for the explanations given to `add_condition`."""
_SET_ELSEWHERE = {
    **dict.fromkeys(["slug", "items", "labels"], "Give it to Study."),
    "conditions": "Use add_condition.",
    **dict.fromkeys(["train", "mrd"], "To train a model, save the study and edit its file."),
}


class Study:
    """A study of the rows of a pandas or polars frame, or of a Hugging Face data set.

    `text`, `label` and `output` name the columns of the text (or a pair of texts), the gold label
    and the model's output. The other arguments are the keys of a study file's `[items]`.
    """

    def __init__(
        self,
        slug: str,
        *,
        items: Any,
        text: str | Sequence[str] | None = None,
        label: str | None = None,
        output: str | None = None,
        labels: GivenLabels | None = None,
        title: str | None = None,
        confidence: str | None = None,
        fields: Mapping[str, str] | None = None,
        options: Sequence[str] | None = None,
        role: str | None = None,
        rationale: str | None = None,
        word: str | None = None,
        skip_labels: Sequence[Any] | None = None,
    ) -> None:
        columns = {"text": text, "fields": fields, "options": options, "label": label}
        columns |= {"output": output, "confidence": confidence, "role": role}
        columns |= {"rationale": rationale, "word": word}
        table = {key: _column_names(key, each) for key, each in columns.items() if each is not None}
        if skip_labels is not None:
            skipped = [skip_labels] if isinstance(skip_labels, str | int) else skip_labels
            table["skip_labels"] = ["" if each is None else str(each) for each in plain(skipped)]
        self._tables: dict[str, Any] = {"slug": slug} | ({"title": title} if title else {})
        self._items = FrameItems(items, table, labels, self._tables)
        self._conditions: dict[str, dict[str, Any]] = {}
        self._explanations: dict[str, bytes] = {}
        self._with_outputs: set[str] = set()
        self._noted: set[str] = set()
        self._note(self._items.notes)

    @property
    def slug(self) -> str:
        return self._tables["slug"]

    def add_condition(
        self,
        name: str,
        explanations: Any = None,
        *,
        tokens: Any = None,
        classes: Sequence[Any] | None = None,
        target: Any = None,
        **settings: Any,
    ) -> None:
        """Add a condition, or replace the one of this name.

        `explanations` has one for each row, in order: a `shap.Explanation`, LIME's explanations,
        Captum's attributions with their `tokens`, strings, or dicts in the form of our lines.
        `classes` lists the labels in the model's order. `target` says which class the scores are
        for, if they are for only one: "output", a label, or a label for each row.
        `settings` are the keys of `[conditions.NAME]`. In `show`, "explanation" stands for these.
        """
        try:
            check_condition_name(name)
        except ValueError as error:
            raise InputError(str(error)) from None
        if twins := [n for n in self._conditions if n != name and n.lower() == name.lower()]:
            raise InputError(f"{name!r} could not be told apart from the condition {twins[0]!r}.")
        table, file = _merged({}, settings), f"{name}.explanations.jsonl"
        if explanations is not None:
            table = _showing(table, file)
        parsed = parse_settings(ConditionSettings, table, prefix=f"conditions.{name}")
        shown = [column for entry in parsed.entries for column in entry.column]
        self._items.content([parsed.confidence, parsed.output, *shown])
        notes: list[str] = []
        made = None
        if explanations is not None:
            given = {"tokens": tokens, "classes": classes, "target": target}
            made = explanation_file(file, explanations, self._items, parsed, notes, **given)
        self._forget(name)
        self._conditions[name] = table
        if made:
            self._explanations[file] = made.content
        if parsed.output or (made and made.has_outputs):
            self._with_outputs.add(name)
        self._note(notes)

    def remove_condition(self, name: str) -> None:
        """Remove a condition that was added, and take it out of the design."""
        if name not in self._conditions:
            raise InputError(f"The study has no condition {name!r} of its own.")
        self._forget(name)
        del self._conditions[name]
        if isinstance(asked := self._tables.get("design", {}).get("conditions"), list):
            self.design(conditions=[each for each in asked if each != name] or None)

    def design(self, **keys: Any) -> None:
        """Set keys of `[design]`, such as `protocol`, `conditions`, `items` and `annotators`.

        Keys from earlier calls stay. None returns a key to its default.
        """
        self.configure(design=keys)

    def configure(self, **tables: Any) -> None:
        """Set other parts of the study file, as in `pages={"consent": "…"}` or `seed=1`.

        Keys from earlier calls stay. None returns a key, or a whole table, to its default.
        """
        for name in tables:
            if name in _SET_ELSEWHERE:
                raise InputError(f"{name}: cannot be set here. {_SET_ELSEWHERE[name]}")
            if name not in StudyFile.model_fields:
                known = [key for key in StudyFile.model_fields if key not in _SET_ELSEWHERE]
                raise InputError(f"{name!r} is unknown. {suggestion(name, known)}")
        merged = _merged(self._tables, tables)
        for name in tables.keys() & merged.keys():
            annotation = StudyFile.model_fields[name].annotation
            for schema in (annotation, *get_args(annotation)):
                if isinstance(schema, type) and issubclass(schema, Settings):
                    parse_settings(schema, merged[name], prefix=name)
        self._tables = merged

    def preview(
        self, condition: str | None = None, *, page: str | None = None, question: str | None = None
    ) -> InlinePreview:
        """Show a page as annotators will see it, in one condition or in each.

        `page` is a key such as "consent" or "instructions". By default it is an item's page.
        """
        return preview_of(self._checked()[0], condition=condition, page=page, question=question)

    def power(
        self,
        gain: float = Aim.gain,
        *,
        power: float = Aim.power,
        rate: float = Aim.rate,
        fee: float = Aim.fee,
    ) -> PowerReport:
        """Estimate the cost, and the chance of detecting a `gain` such as 0.1 (10 points).

        `rate` is the pay for an hour, and `fee` the platform's share of the pay.
        """
        return power_report(self._checked()[1], Aim(gain, power, rate, fee))

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the study file with its data beside it, and return the study file's path.

        An earlier save of this study is replaced. Any other file is kept, unless `overwrite`.
        """
        if (path := Path(folder).expanduser()).suffix == ".toml":
            raise InputError(f"{path}: give a folder. The study file in it will be {STUDY_FILE}.")
        save_files(self.slug, self._checked()[0].contents(), path, overwrite=overwrite)
        return path / STUDY_FILE

    def build(self, *, home: str | os.PathLike[str] | None = None) -> LocalStudy:
        """Build the study on this machine, without opening it. `home` replaces SECONDGUESS_HOME."""
        return LocalStudy(self.slug, home=home)._build(self._checked()[0])

    def send(self, server: LabServer, project: str, *, replace: bool = False) -> RemoteStudy:
        """Upload the study to a project on a server and build it there, without opening it.

        With `replace`, it overwrites a different study of the same slug that has not opened.
        """
        if not isinstance(server, LabServer):
            raise InputError("server: should be LabServer(url, token).")
        slug = study_send(server._api, project, self._checked()[0], replace=replace)
        return RemoteStudy(server, slug)

    def __repr__(self) -> str:
        conditions = quoted(self._conditions) or "none"
        return f"<Study {self.slug!r}: {len(self._items.rows):,} rows, conditions: {conditions}>"

    def _repr_html_(self) -> str:
        try:
            return self.preview()._repr_html_()
        except InputError as error:
            return (
                f"<p>{escape(repr(self))}</p><p>There is no preview yet. {escape(str(error))}</p>"
            )

    def _checked(self) -> tuple[StudyFiles, Plan]:
        """Return the study's files, and its plan, which shows that they can be built."""
        items = self._items
        has_model = items.source.output is not None or self._with_outputs
        document = {"model": {"kind": "external"} if has_model else _NO_MODEL} | self._tables
        document |= {"labels": items.label_table} if items.label_table else {}
        document |= {"items": items.table}
        document |= {"conditions": self._conditions} if self._conditions else {}
        document = {key: document[key] for key in StudyFile.model_fields if key in document}
        self._check_spelling()
        file = validate_document(document)
        if unused := self._conditions.keys() - file.own_conditions_in_use().keys():
            self._note([f"design(conditions=…) leaves out {quoted(sorted(unused))}."])
        own = file.conditions.values()
        others = [*other_columns(file), file.edits.pair if file.edits else None]
        others += [each.confidence for each in own]
        others += [column for each in own for entry in each.entries for column in entry.column]
        content = items.content(others, [each.output for each in own])
        files = StudyFiles(document, {ITEMS_FILE: content} | self._explanations)
        plan = files.plan()
        self._note(plan.study.notes)
        return files, plan

    def _check_spelling(self) -> None:
        """Refuse `shap` for the added `SHAP`, since it would mean the built-in method."""
        asked = self._tables.get("design", {}).get("conditions", ())
        for own in self._conditions.keys() - asked:
            if twins := [name for name in asked if name.lower() == own.lower()]:
                raise InputError(
                    f"design.conditions: no condition {twins[0]!r} was added. Did you mean {own!r}?"
                )

    def _forget(self, name: str) -> None:
        self._explanations.pop(f"{name}.explanations.jsonl", None)
        self._with_outputs.discard(name)

    def _note(self, notes: list[str]) -> None:
        log_notes(dict.fromkeys(note for note in notes if note not in self._noted))
        self._noted.update(notes)


def _column_names(key: str, given: Any) -> Any:
    """Return a column's name, or several. A number is a name too, as it is in pandas."""
    if isinstance(given, Mapping):
        return {heading: _column_names(key, each) for heading, each in given.items()}
    if isinstance(given, list | tuple):
        return [_column_names(key, each) for each in given]
    if not isinstance(given, str | int):
        raise InputError(f"{key}: should be the name of a column, not {type(given).__name__}.")
    return str(given)


def _merged(table: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a table with the changes made in it. None removes a key."""
    merged = dict(table)
    for key, value in plain(changes).items():
        earlier = merged.get(key)
        merged[key] = _without_nulls(value, earlier if isinstance(earlier, dict) else {})
    return {key: value for key, value in merged.items() if value is not None}


def _without_nulls(value: Any, earlier: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_without_nulls(each, {}) for each in value]
    return _merged(earlier, value) if isinstance(value, dict) else value


def _showing(table: dict[str, Any], file: str) -> dict[str, Any]:
    """Return a condition's table, with the file of its explanations among what it shows."""
    if "show" not in table:
        return table | {"file": file}

    def with_file(entry: Any) -> Any:
        if isinstance(entry, dict) and entry.get("file") == _EXPLANATION:
            return entry | {"file": file}
        return file if entry == _EXPLANATION else entry

    given = table["show"] if isinstance(table["show"], list) else [table["show"]]
    if (show := list(map(with_file, given))) == given:
        raise InputError(f"show: add {_EXPLANATION!r} at the place where annotators should see it.")
    return table | {"show": show}
