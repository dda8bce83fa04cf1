"""The study form: reading what was sent, changing its lists, and placing errors by their fields."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from typing import Any

from django.http import QueryDict
from pydantic import ValidationError

from ml.errors import InputError
from ml.study.schema import StudyFile

from ..forms.model import source_table
from .controls import KeyPath, RowsControl, SelectControl, TableControl, as_list, as_table
from .nodes import FormNode
from .offers import FormOffers
from .tables import SECTIONS, FormSection, study_table
from .values import Values, form_values, study_document
from .wording import located, pydantic_message

_REMOVED = "(removed)"
"""The key under which the form's values hold the row that was last removed, to undo that."""


class StudyForm:
    """A form for a study file's values, which need not be valid."""

    def __init__(self, values: Values, offers: FormOffers) -> None:
        self.values, self.offers = values, offers
        self.table: TableControl = study_table(values, offers)
        self.other_errors: list[str] = []
        """The errors that belong to no field."""
        self.focus = ""
        """The id of the element that a change of a list should bring into focus."""

    @classmethod
    def of(cls, document: Values, offers: FormOffers) -> "StudyForm":
        return cls(form_values(document), offers)

    @cached_property
    def root(self) -> FormNode:
        return FormNode(self.table, self.values)

    def with_input(self, data: QueryDict) -> "StudyForm":
        """Return the form with the values that were sent. An input that was not sent is kept."""
        values = deepcopy(self.table.read(data, (), self.values))
        file = as_table(values.get("train")).get("file")
        if file != as_table(self.values.get("train")).get("file") and (
            upload := self.offers.upload(file)
        ):
            values["train"] = source_table(upload)
        return StudyForm(values, self.offers)

    def with_change(self, change: str) -> "StudyForm":
        """Return the form after a button's change of a list, given as `VERB KEY [NUMBER]`."""
        verb, key, number = [*change.split(" "), "", ""][:3]
        node = next((each for each in self.root.walk() if each.key == key), None)
        if not (node and isinstance(node.control, RowsControl)):
            return self
        values, rows = deepcopy(self.values), list(as_list(node.value))
        at, removed = int(number[:4]) if number.isdecimal() else len(rows), values.pop(_REMOVED, {})
        if verb == "add":
            rows.append(node.control.new_row(rows))
        elif verb == "preset" and at < len(node.control.presets):
            rows.append(node.control.presets[at].value)
            at = len(rows) - 1
        elif verb == "undo" and removed.get("key") == key:
            rows.insert(at := removed["at"], removed["row"])
        elif verb == "remove" and at < len(rows):
            values[_REMOVED] = {"key": key, "at": at, "row": rows.pop(at)}
        elif (
            verb in ("up", "down")
            and 0 <= (to := at + (1 if verb == "down" else -1)) < len(rows) > at
        ):
            rows[at], rows[to], at = rows[to], rows[at], to
        _store(values, node.path, rows)
        if key == "conditions":
            _tick_own_conditions(values, before=self.values)
        changed = StudyForm(values, self.offers)
        changed.focus = f"{node.id}-undo" if verb == "remove" else f"{node.id}-{at}"
        return changed

    def with_offers(self, offers: FormOffers) -> "StudyForm":
        form = StudyForm(self.values, offers)
        form.focus = self.focus
        return form

    @property
    def removed_from(self) -> str:
        return str(self.values.get(_REMOVED, {}).get("key", ""))

    def document(self) -> Values:
        values = self.table.pruned(self.values)
        values.pop(_REMOVED, None)
        document = study_document(values)
        design = as_table(document.get("design"))
        for name in map(str, as_list(design.get("conditions"))):
            option, own = self.offers.conditions.get(name), document.get("conditions", {})
            if option and option.upload and isinstance(own, dict) and name not in own:
                document["conditions"] = own | {name: {"file": option.upload.name}}
        return document

    def check_fields(self) -> None:
        """Find the errors that need no data: every empty, repeated or invalid field."""
        for node in self.root.walk():
            node.error = _input_error(node)
        incomplete = [node for node in self.root.walk() if node.error]
        try:
            StudyFile.model_validate(self.document())
        except ValidationError as error:
            for problem in error.errors():
                path, message = located(pydantic_message(problem), problem["loc"])
                node = self.root.nearest(path)
                # A field that is still empty or repeated is the cause of any error around it.
                if not any(each in incomplete for each in node.walk()):
                    self._place(node, message)

    def add_error(self, error: InputError) -> None:
        path, message = located(str(error))
        self._place(self.root.nearest(path), message)

    def _place(self, node: FormNode, message: str) -> None:
        if any(node in each.walk() for _, nodes in self._placed for each in nodes):
            node.error = node.error or message
        elif message not in self.other_errors:
            self.other_errors.append(message)

    @property
    def invalid_nodes(self) -> list[FormNode]:
        drawn = (each for _, nodes in self._placed for node in nodes for each in node.walk())
        return [node for node in drawn if node.error]

    @property
    def errors(self) -> list[str]:
        return self.other_errors + [f"{n.full_title}: {n.error}" for n in self.invalid_nodes]

    @property
    def sections(self) -> Iterator[tuple[FormSection, list[FormNode], bool]]:
        """Each section, with its nodes and whether any of them has an error."""
        for section, nodes in self._placed:
            yield section, nodes, any(node.has_errors for node in nodes)

    @property
    def conditions(self) -> FormNode:
        return self.root.nearest(("design", "conditions"))

    @cached_property
    def _placed(self) -> list[tuple[FormSection, list[FormNode]]]:
        nodes = {node.key: node for node in self.root.walk()}
        named = {key for section in SECTIONS for key in section.keys}

        def nodes_of(key: str) -> list[FormNode]:
            if key.endswith(".*"):
                return [node for node in nodes[key[:-2]].children if node.key not in named]
            return [nodes[key]] if key in nodes else []

        return [(each, [n for key in each.keys for n in nodes_of(key)]) for each in SECTIONS]


def _input_error(node: FormNode) -> str:
    """Return the error of a field that is empty, or whose name cannot be used."""
    control, row = node.control, node.parent
    if control.is_required and not (node.children or node.text):
        return "Choose one." if isinstance(control, SelectControl) else "Fill this in."
    if row and row.parent and isinstance(rows := row.parent.control, RowsControl):
        earlier = row.parent.children[: int(row.path[-1])]
        names = [as_table(each.value).get(rows.unique_key) for each in earlier]
        if node.path[-1] == rows.unique_key and node.value in names:
            return f"An earlier {rows.noun} has this too."
    try:
        if control.check:
            control.check(node.text)
    except ValueError as error:
        return str(error)
    return ""


def _store(values: Values, path: KeyPath, rows: list[Any]) -> None:
    """Put a list at its path, or leave its key out if it is empty."""
    parent: Any = values
    for part in path[:-1]:
        if isinstance(part, str) and not isinstance(parent.get(part), dict | list):
            parent[part] = {}
        parent = parent[part]
    parent[path[-1]] = rows
    if not rows:
        del parent[path[-1]]


def _tick_own_conditions(values: Values, before: Values) -> None:
    """Compare a condition that has just been added, and no longer one that has been removed."""
    old, new = ([row["id"] for row in each.get("conditions", ())] for each in (before, values))
    if "conditions" in (design := as_table(values.get("design"))):
        kept = [name for name in as_list(design["conditions"]) if name in new or name not in old]
        design["conditions"] = kept + [name for name in new if name not in (*old, *kept)]
