"""The base class of everything users configure, and readable validation errors."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .errors import InputError, quoted, suggestion

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


def setting(
    default: Any, title: str, description: str = "", *, choices: dict[str, Any] | None = None
) -> Any:
    """Declare a key with the words that a form shows for it. A required key's default is `...`.

    `choices` has a title for each of the key's values. A key without a title gets no form field.
    """
    extra: dict[str, Any] = {"choices": choices or {}}
    return Field(default, title=title, description=description, json_schema_extra=extra)


class Settings(BaseModel):
    """A table of settings. Unknown keys and values of the wrong type are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    format1_values: ClassVar[Mapping[str, Any]] = {}
    """For each key of a model or method that format 1 lacked, the value that behaves as it did."""
    format1_defaults: ClassVar[Mapping[str, Any]] = {}
    """For each key that format 1 had with another default, that default."""

    def significant_values(self) -> dict[str, Any]:
        """Return the values that identify stored work: the same as format 1's for the same work."""
        unchanged = {k for k, value in self.format1_values.items() if getattr(self, k) == value}
        return self.model_dump(exclude=unchanged)

    def as_in_format1(self) -> Self:
        """Return these settings as format 1 read them, whatever the defaults are today.

        Later formats store every key, so this is also the way to read any stored settings.
        """
        values = {**self.format1_values, **self.format1_defaults}
        unset = {key: value for key, value in values.items() if key not in self.model_fields_set}
        return self.model_copy(update=unset)


S = TypeVar("S", bound=Settings)


def parse_settings(schema: type[S], values: Mapping[str, Any], *, prefix: str = "") -> S:
    """Validate values, or raise one InputError that names the key, after `prefix`."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(_describe(schema, first, prefix)) from None


def _describe(schema: type[Settings], problem: Mapping[str, Any], prefix: str) -> str:
    path = [part for part in problem["loc"] if isinstance(part, str)]
    key = ".".join(filter(None, [prefix, *path]))
    places = [part for part in problem["loc"] if isinstance(part, int)]
    if places and (isinstance(problem["loc"][-1], str) or isinstance(problem["input"], dict)):
        # The error is in one of several tables of the same name, so give its number.
        name = problem["loc"][problem["loc"].index(places[0]) - 1]
        key = key.replace(name, f"{name}[{places[0] + 1}]", 1)
    match problem["type"]:
        case "extra_forbidden":
            return f"unknown key {key!r}. {suggestion(path[-1], _keys_at(schema, path[:-1]))}"
        case "missing":
            return f"the key {key!r} is missing."
        case "value_error":
            cause = str(problem["ctx"]["error"])
        case "model_type" | "dict_type":
            cause = f"should be a table, written [{key}]."
        case _:
            rule = problem["msg"].removeprefix("Input ")
            given = problem["input"]
            shown = quoted([given]) if isinstance(given, str) else str(given)[:60]
            cause = f"{rule[0].lower()}{rule[1:]} (it is {shown})."
    return f"{key}: {cause}" if key else cause


def _keys_at(schema: type[Settings], path: list[str]) -> list[str]:
    names = iter(path)
    for name in names:
        annotation = schema.model_fields[name].annotation
        if get_origin(annotation) is dict:
            # The next part of the path is a table name chosen by the user, so skip it.
            next(names)
        options = [annotation, *get_args(annotation)]
        schema = next(o for o in options if isinstance(o, type) and issubclass(o, Settings))
    return list(schema.model_fields)
