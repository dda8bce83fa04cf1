"""A control with its value and its error, as the template draws it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.utils.text import capfirst

from .controls import (
    Control,
    KeyPath,
    RowsControl,
    SelectControl,
    TableControl,
    as_table,
    dotted,
    input_name,
    one_line,
)


@dataclass(eq=False)
class FormNode:
    control: Control
    value: Any
    path: KeyPath = ()
    parent: "FormNode | None" = None
    error: str = ""
    children: list["FormNode"] = field(init=False)

    def __post_init__(self) -> None:
        self.children = [
            FormNode(control, value, (*self.path, key), self)
            for key, control, value in self.control.members(self.value)
        ]

    def walk(self) -> Iterator["FormNode"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def child(self, key: str | int) -> "FormNode | None":
        """Return the part with this key or position, or the row with this name."""
        if isinstance(self.control, RowsControl) and isinstance(key, str):
            name = self.control.unique_key
            return next((c for c in self.children if as_table(c.value).get(name) == key), None)
        return next((each for each in self.children if each.path[-1] == key), None)

    def nearest(self, path: KeyPath) -> "FormNode":
        """Return the node at a study file's path, or else the last one on the way there."""
        if not path:
            return self
        # The form splits or joins a few keys, as `values.py` describes.
        stand_ins = {"column": "columns", "pair": "source", "method": "source", "block": "source"}
        child = self.child(path[0]) or self.child(stand_ins.get(str(path[0]), path[0]))
        if self.path == ("practice",) and path[0] == "items" and as_table(self.value).get("rows"):
            child = self.child("rows")
        return child.nearest(path[1:]) if child else self

    @property
    def key(self) -> str:
        return dotted(self.path)

    @property
    def id(self) -> str:
        return f"id_{self.key.replace('.', '-')}"

    @property
    def name(self) -> str:
        return input_name(self.path)

    @property
    def is_row(self) -> bool:
        return bool(self.parent and isinstance(self.parent.control, RowsControl))

    @property
    def title(self) -> str:
        if self.parent and isinstance(self.parent.control, RowsControl):
            return f"{capfirst(self.parent.control.noun)} {int(self.path[-1]) + 1}"
        return self.control.title

    @property
    def full_title(self) -> str:
        """The title after those of the rows and groups that the control is in."""
        titles, node = [self.title], self.parent
        while node and node.path:
            if node.is_row or node.key == "train" or node.path[:-1] == ("explain",):
                titles.insert(0, node.title)
            node = node.parent
        return ", ".join(titles)

    @property
    def text(self) -> str:
        return "".join(self.control.shown(self.value))

    @property
    def is_long(self) -> bool:
        return getattr(self.control, "is_long", False) or "\n" in self.text

    @property
    def placeholder(self) -> str:
        default = self.control.default
        if isinstance(default, int | float):
            return f"{default:g}"
        return default if isinstance(default, str) else ""

    @property
    def options(self) -> list[dict[str, Any]]:
        assert isinstance(self.control, SelectControl)
        chosen = self.control.shown(self.value)
        return [
            each._asdict() | {"value": (text := one_line(each.value)), "is_chosen": text in chosen}
            for each in self.control.offered(self.value)
        ]

    @property
    def has_errors(self) -> bool:
        return any(node.error for node in self.walk())

    @property
    def is_full(self) -> bool:
        assert isinstance(self.control, RowsControl)
        return len(self.children) == self.control.most

    @cached_property
    def basic(self) -> list["FormNode"]:
        assert isinstance(self.control, TableControl)
        keys = list(self.control.controls)
        end = keys.index(self.control.first_advanced) if self.control.first_advanced else len(keys)
        return [child for child in self.children if child.path[-1] in keys[:end]]

    @property
    def advanced(self) -> list["FormNode"]:
        return self.children[len(self.basic) :]

    @property
    def has_advanced_errors(self) -> bool:
        return any(node.has_errors for node in self.advanced)
