"""A study file's text, and all that can be checked without reading its data."""

import re
import tomllib
from typing import Any

from ..data.decoding import decoded
from ..data.files import File, opened
from ..data.limits import DEEPEST
from ..data.storable import UNSTORABLE, is_storable
from ..errors import InputError
from ..models.registry import parse_model
from ..settings import parse_settings
from .schema import StudyFile

LARGEST = 2**20

_TOO_DEEP = f"the TOML is nested too deeply: the limit is {DEEPEST} levels."
# The parser takes time and memory by the square of a key's parts.
_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.){0,200}+"|'[^'\n]{0,200}+')"""
_LONG_KEY = re.compile(rf"(?<![\w-])(?:{_PART}[ \t]*+\.[ \t]*+){{{DEEPEST}}}")


def read_document(file: File, notes: list[str]) -> str:
    return decoded(*opened(file, LARGEST), notes)


def parse_document(text: str) -> dict[str, Any]:
    if len(text) > LARGEST:
        raise InputError(f"is larger than the limit of {LARGEST // 2**20} MB.")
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


def checked(document: dict[str, Any]) -> StudyFile:
    file = parse_settings(StudyFile, document)
    parse_model(file.model)
    return file


def _check(value: Any, key: str, depth: int) -> None:
    if depth > DEEPEST:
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
