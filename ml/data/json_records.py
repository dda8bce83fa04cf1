"""JSON and JSON Lines: a list of records, an object of records, or an object of columns."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from ..errors import InputError
from .table import Row, Table

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SPACE = re.compile(r"\s*")

Record = tuple[str, Any]
"""A record after its place in the file."""


def parse_json(path: Path, text: str) -> Table:
    """Read one JSON document, or several one after another."""
    documents = _documents(path, text)
    is_lines = path.suffix.lower() in {".jsonl", ".ndjson"}
    records = None
    if len(documents) == 1 and not (is_lines and isinstance(documents[0][1], dict)):
        records = _records(documents[0][1])
    return _table(path, documents if records is None else records)


def _documents(path: Path, text: str) -> list[Record]:
    # Numbers stay as they were written, so that a long id or "1.10" is not changed.
    decoder = json.JSONDecoder(
        object_pairs_hook=_without_repeats,
        parse_int=str,
        parse_float=str,
        parse_constant=lambda name: None,
    )
    documents, line, start, end = [], 1, 0, 0
    while (following := _skip_space(text, end)) < len(text):
        line, start = line + text.count("\n", start, following), following
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.") from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: the JSON is nested too deeply.") from None
        except KeyError as error:
            raise InputError(f"{path}, from line {line}: the key {error} appears twice.") from None
        documents.append((f"line {line}", document))
    return documents


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return result


def _records(document: Any) -> list[Record] | None:
    """The records within a document, or None if it is a single record itself."""
    if isinstance(document, list):
        return [(f"record {number}", record) for number, record in enumerate(document, 1)]
    if not isinstance(document, dict):
        return None
    values = list(document.values())
    if all(isinstance(value, dict) for value in values):
        keyed_by_row = all(key.isdecimal() for key in document)
        if not keyed_by_row and all(key.isdecimal() for value in values for key in value):
            return _from_columns(document)
        return [(f"record {key!r}", record) for key, record in document.items()]
    wrapped = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    # A record that shares fields with the ones inside it is a row itself, with annotations.
    if len(wrapped) == 1 and not wrapped[0][0].keys() & document.keys():
        return _records(wrapped[0])
    if all(isinstance(value, list) for value in values):
        return _from_columns({name: dict(enumerate(v, 1)) for name, v in document.items()})
    return None


def _from_columns(columns: dict[str, dict[Any, Any]]) -> list[Record]:
    keys = dict.fromkeys(key for column in columns.values() for key in column)
    return [
        (f"record {key!r}", {name: column.get(key) for name, column in columns.items()})
        for key in keys
    ]


def _table(path: Path, records: list[Record]) -> Table:
    shape = list if records and isinstance(records[0][1], list) else dict
    for place, record in records:
        if not isinstance(record, shape):
            raise InputError(f'{path}, {place}: expected a record such as {{"text": "…"}}.')
    fields = [(place, dict(enumerate(r)) if shape is list else r) for place, r in records]
    keys: list[Any] = list(dict.fromkeys(key for _, record in fields for key in record))
    rows = [
        _row(path, place, [record.get(key) for key in keys]) for place, record in fields if record
    ]
    return Table(path, None if shape is list else keys, rows)


def _row(path: Path, place: str, values: list[Any]) -> Row:
    lists = {
        index: " ".join(map(str, value))
        for index, value in enumerate(values)
        if isinstance(value, list) and all(isinstance(member, str | bool) for member in value)
    }
    return Row(place, [_cell(path, place, value) for value in values], lists)


def _cell(path: Path, place: str, value: Any) -> str | None:
    if isinstance(value, list | dict):
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if _UNSTORABLE.search(value or ""):
        raise InputError(f"{path}, {place}: holds a NUL or half of a surrogate pair.")
    return re.sub(r"\r\n?", "\n", value or "").strip()
