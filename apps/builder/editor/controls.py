"""The form's controls. Each shows one value of a study file, and reads it back.

A control never refuses input. What it cannot convert stays text, for the schema to report, so a
half-finished form can be stored and drawn again. An input that is not edited keeps its value
exactly, and an empty one leaves its key out.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from django.http import QueryDict

KeyPath = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""


def as_table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def input_name(path: KeyPath) -> str:
    return dotted(path).removeprefix("design.")


def number_or_text(text: str) -> int | float | str:
    if re.fullmatch(r"[+-]?[0-9]{1,18}", text):
        return int(text)
    is_decimal = re.fullmatch(r"[+-]?([0-9]{1,18}\.[0-9]*|\.?[0-9]{1,18})(e[+-]?[0-9]{1,2})?", text)
    return float(text) if is_decimal else text


class SelectOption(NamedTuple):
    value: Any
    title: str
    description: str = ""


@dataclass(kw_only=True)
class Control:
    title: str = ""
    help: str = ""
    default: Any = None
    is_required: bool = False
    redraws: bool = False
    """Whether the value decides which other controls there are."""
    check: Callable[[str], None] | None = None
    """A check of the typed text that raises ValueError, where the schema's would name no field."""

    widget: ClassVar[str]

    def shown(self, value: Any) -> list[str]:
        """Return what the browser sends for this value if no one edits it, without empty texts."""
        return [] if value in (None, "") else [re.sub(r"\r\n?", "\n", str(value))]

    def parsed(self, texts: list[str], old: Any) -> Any:
        """Return the value of edited input, or None to leave the key out."""
        return "".join(texts).strip() or None

    def read(self, data: QueryDict, path: KeyPath, old: Any) -> Any:
        if (name := input_name(path)) not in data:
            return old
        texts = [t.replace("\r\n", "\n").replace("\0", "") for t in data.getlist(name) if t]
        return old if texts == self.shown(old) else self.parsed(texts, old)

    def members(self, value: Any) -> Iterator[tuple[str | int, "Control", Any]]:
        """Yield the key, control and value of each part that is drawn."""
        return iter(())

    def pruned(self, value: Any) -> Any:
        """Return the value without the keys that its other keys rule out."""
        return value


@dataclass(kw_only=True)
class TextControl(Control):
    is_long: bool = False

    widget = "text"


@dataclass(kw_only=True)
class NumberControl(Control):
    """A text input, since a browser sends nothing for a number input that has a typo."""

    widget = "number"

    def parsed(self, texts: list[str], old: Any) -> Any:
        text = super().parsed(texts, old)
        return text and number_or_text(text)


@dataclass(kw_only=True)
class NumberListControl(Control):
    is_single_allowed: bool = False
    """Whether one whole number stands for itself, and not for a list of one."""

    widget = "text"

    def shown(self, value: Any) -> list[str]:
        return super().shown(", ".join(map(str, as_list(value))))

    def parsed(self, texts: list[str], old: Any) -> Any:
        numbers = [number_or_text(text) for text in re.findall(r"[^\s,;]+", "".join(texts))]
        if self.is_single_allowed and len(numbers) == 1 and isinstance(numbers[0], int):
            return numbers[0]
        return numbers or None


@dataclass(kw_only=True)
class LinesControl(Control):
    """A list of texts, one on each line."""

    convert: Callable[[str], Any] = str

    widget = "lines"

    def shown(self, value: Any) -> list[str]:
        return super().shown("\n".join(map(one_line, as_list(value))))

    def parsed(self, texts: list[str], old: Any) -> Any:
        # An entry may span lines in the study file, which it still does unless it was edited.
        kept = {one_line(entry): entry for entry in as_list(old)}
        lines = filter(None, map(str.strip, "".join(texts).split("\n")))
        return [kept[line] if line in kept else self.convert(line) for line in lines] or None


def one_line(entry: Any) -> str:
    return re.sub(r"\s*[\r\n]\s*", " ", str(entry)).strip()


@dataclass(kw_only=True)
class CheckboxControl(Control):
    widget = "checkbox"

    def shown(self, value: Any) -> list[str]:
        return ["on"] * bool(self.default if value is None else value)

    def parsed(self, texts: list[str], old: Any) -> Any:
        return bool(texts) and texts != ["False"]


@dataclass(kw_only=True)
class SelectControl(Control):
    options: Sequence[SelectOption] = ()
    blank: str = "None"
    """The title of the option that leaves the key out, which a key with a default lacks."""
    follows: str = ""
    """The key beside this one whose lines are the options, if there is one."""

    widget = "select"

    def values(self, value: Any) -> list[Any]:
        return [each for each in [self.default if value is None else value] if each is not None]

    def offered(self, value: Any) -> list[SelectOption]:
        """Return the options, with any chosen value that is not among them."""
        known = [one_line(option.value) for option in self.options]
        unknown = [each for each in self.values(value) if one_line(each) not in ["", *known]]
        return [*self.options, *(SelectOption(each, str(each)) for each in unknown)]

    def shown(self, value: Any) -> list[str]:
        return list(filter(None, map(one_line, self.values(value))))

    def parsed(self, texts: list[str], old: Any) -> Any:
        return self.chosen(texts[-1], old) if texts else None

    def chosen(self, text: str, old: Any) -> Any:
        return next((o.value for o in self.offered(old) if one_line(o.value) == text), text)


@dataclass(kw_only=True)
class RadioControl(SelectControl):
    widget = "radio"


@dataclass(kw_only=True)
class CheckboxesControl(SelectControl):
    widget = "checkboxes"

    def values(self, value: Any) -> list[Any]:
        return as_list(self.default if value is None else value)

    def parsed(self, texts: list[str], old: Any) -> Any:
        if {*texts} == {*self.shown(old)}:
            return old
        # The order of the values can matter, as that of conditions does, so it is kept.
        order = dict.fromkeys([*self.shown(old), *texts])
        ticked = [self.chosen(text, old) for text in order if text in texts]
        return ticked if ticked or self.default else None


@dataclass(kw_only=True)
class TableControl(Control):
    controls: dict[str, Control] = field(default_factory=dict)
    ruled_out: set[str] = field(default_factory=set)
    """The keys that do not apply. The page keeps their values, in case they apply again."""
    first_advanced: str = ""
    """The key from which on the controls are folded away, if any are."""

    widget = "table"

    def read(self, data: QueryDict, path: KeyPath, old: Any) -> Any:
        before = as_table(old)
        read = {k: c.read(data, (*path, k), before.get(k)) for k, c in self.controls.items()}
        if all(value is before.get(key) for key, value in read.items()):
            return old
        return {key: value for key, value in (before | read).items() if value is not None} or None

    def members(self, value: Any) -> Iterator[tuple[str | int, Control, Any]]:
        for key, control in self.controls.items():
            if key not in self.ruled_out:
                yield key, control, as_table(value).get(key)

    def pruned(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {
            key: self.controls[key].pruned(each) if key in self.controls else each
            for key, each in value.items()
            if key not in self.ruled_out
        }


@dataclass(kw_only=True)
class RowsControl(Control):
    """A list whose rows can be added, removed and moved."""

    noun: str
    row: Callable[[Any], Control]
    """The function that gives a row's control, which may depend on the row's values."""
    new_row: Callable[[list[Any]], Any] = lambda rows: {}
    presets: Sequence[SelectOption] = ()
    """Ready-made rows."""
    unique_key: str = ""
    """The key that every row must fill in differently."""
    most: int | None = None

    widget = "rows"

    def read(self, data: QueryDict, path: KeyPath, old: Any) -> Any:
        rows = as_list(old)
        read = [self.row(row).read(data, (*path, at), row) for at, row in enumerate(rows)]
        if all(new is row for new, row in zip(read, rows, strict=True)):
            return old
        return [self.new_row([]) if row is None else row for row in read]

    def members(self, value: Any) -> Iterator[tuple[str | int, Control, Any]]:
        return ((at, self.row(row), row) for at, row in enumerate(as_list(value)))

    def pruned(self, value: Any) -> Any:
        return [self.row(row).pruned(row) for row in value] if isinstance(value, list) else value
