"""Making controls from pydantic settings: their types, bounds, choices, titles and help."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from ml.settings import Settings
from ml.validators import KnownValues

from .controls import (
    CheckboxControl,
    CheckboxesControl,
    Control,
    LinesControl,
    NumberControl,
    RowsControl,
    SelectControl,
    SelectOption,
    TableControl,
    TextControl,
    as_table,
    number_or_text,
)

C = TypeVar("C", bound=Control)

_LONGEST_LINE = 1000
"""A text that may be longer than this gets a box with several lines."""
_BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}
_LARGEST_STATED_BOUND = 1000


def table_for(schema: type[Settings], defaults: Mapping[str, Any] | None = None) -> TableControl:
    """Return a control for each of the schema's keys that has a title."""
    controls = {key: control_for(info) for key, info in schema.model_fields.items() if info.title}
    for key in controls.keys() & (defaults or {}).keys():
        controls[key].default = (defaults or {})[key]
    return TableControl(controls=controls)


def control_for(info: FieldInfo) -> Control:
    types, rules = _unwrapped(info.annotation, info.metadata)
    words: dict[str, Any] = {
        "title": info.title,
        "help": info.description,
        "default": None if info.is_required() else info.default,
        "is_required": info.is_required(),
    }
    if get_origin(kind := types[0]) is list:
        return _list_control(
            info, *_unwrapped(get_args(kind)[0], []), _rule(rules, "max_length"), words
        )
    if options := _options(info, types, rules):
        return SelectControl(options=options, **words)
    if kind is bool:
        return CheckboxControl(**words)
    if kind in (int, float) and len(types) == 1:
        words["help"] = f"{info.description} {_range(rules)}".strip()
        return NumberControl(**words)
    return TextControl(is_long=(_rule(rules, "max_length") or 0) > _LONGEST_LINE, **words)


def recast(table: TableControl, key: str, kind: type[C], **changes: Any) -> C:
    """Give a key another kind of control, with the same words, and return that control."""
    old = table.controls[key]
    shared = {each.name for each in fields(kind)} & {each.name for each in fields(old)}
    control = kind(**{name: getattr(old, name) for name in shared} | changes)
    table.controls[key] = control
    return control


def choice_titles(info: FieldInfo) -> dict[str, str]:
    return as_table(as_table(info.json_schema_extra).get("choices"))


def _list_control(
    info: FieldInfo, types: list[Any], rules: list[Any], most: int | None, words: dict[str, Any]
) -> Control:
    if options := _options(info, types, rules):
        return CheckboxesControl(options=options, **words)
    if isinstance(types[0], type) and issubclass(types[0], Settings):
        return RowsControl(noun="row", row=lambda _: table_for(types[0]), most=most, **words)
    return LinesControl(convert=number_or_text if int in types else str, **words)


def _unwrapped(annotation: Any, rules: list[Any]) -> tuple[list[Any], list[Any]]:
    """Return the types that an annotation allows besides None, and all of their constraints."""
    rules = [each for rule in rules for each in getattr(rule, "metadata", [rule])]
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _unwrapped(arguments[0], [*rules, *arguments[1:]])
    if origin not in (Union, UnionType):
        return [annotation], rules
    parts = [_unwrapped(each, rules) for each in arguments if each is not NoneType]
    return [kind for types, _ in parts for kind in types], parts[0][1]


def _rule(rules: list[Any], name: str) -> Any:
    return next((getattr(rule, name) for rule in rules if hasattr(rule, name)), None)


def _options(info: FieldInfo, types: list[Any], rules: list[Any]) -> list[SelectOption]:
    titles = choice_titles(info)
    return [SelectOption(value, titles.get(value, value)) for value in _allowed(types, rules)]


def _allowed(types: list[Any], rules: list[Any]) -> Iterator[str]:
    if get_origin(types[0]) is Literal:
        yield from get_args(types[0])
    for rule in rules:
        if isinstance(check := getattr(rule, "func", None), KnownValues):
            yield from check.known


def _range(rules: list[Any]) -> str:
    """Return a sentence on a number's bounds, if someone could well pass the upper one."""
    bounds = {name: value for name in _BOUNDS if (value := _rule(rules, name)) is not None}
    if bounds.get("le", bounds.get("lt", float("inf"))) >= _LARGEST_STATED_BOUND:
        return ""
    if bounds.keys() == {"ge", "le"}:
        return f"From {bounds['ge']:g} to {bounds['le']:g}."
    return " and ".join(f"{_BOUNDS[name]} {v:g}" for name, v in bounds.items()).capitalize() + "."
