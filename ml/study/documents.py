"""Parsing a study file's text, with the checks that do not need to read its data."""

import re
import tomllib
from pathlib import PurePath
from typing import Any

from ..data import hub
from ..data.decoding import decode_text
from ..data.files import File, read_file_bytes
from ..data.limits import MAX_DEPTH
from ..data.storable import UNSTORABLE, is_storable
from ..errors import InputError
from ..models.registry import parse_model
from ..settings import parse_settings
from .schema import StudyFile

MAX_DOCUMENT_BYTES = 2**20

PRIVATE_KEYS = ("completion_code", "return_code", "completion_url")
_PATHS = {"file", "learning_file", "predictions"}
_TOO_DEEP = f"the TOML is nested too deeply: the limit is {MAX_DEPTH} levels."
# The parser's time and memory grow with the square of the number of parts in a key.
_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.){0,200}+"|'[^'\n]{0,200}+')"""
_LONG_KEY = re.compile(rf"(?<![\w-])(?:{_PART}[ \t]*+\.[ \t]*+){{{MAX_DEPTH}}}")


def read_document(file: File, notes: list[str]) -> str:
    return decode_text(*read_file_bytes(file, MAX_DOCUMENT_BYTES), notes)


def parse_document(text: str) -> dict[str, Any]:
    if len(text) > MAX_DOCUMENT_BYTES:
        raise InputError(f"is larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MB.")
    if _LONG_KEY.search(text):
        raise InputError(_TOO_DEEP)
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    _check(document, "", 0)
    return document


def validate_document(document: dict[str, Any]) -> StudyFile:
    file = parse_settings(StudyFile, document)
    parse_model(file.model)
    return file


def storable_document(file: StudyFile) -> dict[str, Any]:
    """Return a file's values for a database, which may reorder the keys of a table."""
    document = file.model_dump()
    document["labels"] = file.labels and list(map(list, file.labels.items()))
    document["items"]["fields"] = file.items.fields and list(map(list, file.items.fields.items()))
    return document


def restored_document(stored: dict[str, Any]) -> dict[str, Any]:
    """Undo `storable_document`, returning values that TOML can hold, in a fixed order."""
    document = sorted_without_nulls(stored)
    for table, key in [(document, "labels"), (document["items"], "fields")]:
        if key in table:
            table[key] = dict(table[key])
    return document


def shareable_document(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the study file without the researcher's folders or any code that claims pay."""
    document = restored_document(stored)
    tables = [document.get(table, {}) for table in ("train", "items", "model", "mrd", "edits")]
    for condition in document.get("conditions", {}).values():
        tables += [condition, *condition.get("show", ())]
    for values in tables:
        for key in values.keys() & _PATHS:
            if not re.match(rf"{hub.PREFIX}{hub.NAME.pattern}(:|$)", values[key]):
                values[key] = PurePath(values[key]).name
        for key in ("backbone", "embeddings"):
            if PurePath(values.get(key, "")).is_absolute():
                values[key] = PurePath(values[key]).name
    for key in PRIVATE_KEYS:
        document.get("recruiting", {}).pop(key, None)
    return document


def sorted_without_nulls(value: Any) -> Any:
    """Return the value with its keys sorted and its nulls removed.

    TOML has no null, and each database orders keys in its own way.
    """
    if isinstance(value, dict):
        keys = sorted(key for key in value if value[key] is not None)
        return {key: sorted_without_nulls(value[key]) for key in keys}
    return list(map(sorted_without_nulls, value)) if isinstance(value, list) else value


def _check(value: Any, key: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    if isinstance(value, str) and not is_storable(value):
        raise InputError(f"{key.lstrip('.')!r} {UNSTORABLE}")
    if isinstance(value, list):
        for member in value:
            _check(member, key, depth + 1)
    if isinstance(value, dict):
        for name, member in value.items():
            for part in (name, member):
                _check(part, f"{key}.{name}", depth + 1)
