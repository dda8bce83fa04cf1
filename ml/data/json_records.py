"""JSON and JSON Lines: a list of records, an object of records, or an object of columns."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError, suggestion
from .files import format_of
from .limits import MAX_CELLS, MAX_DEPTH, MAX_ROWS, check_table
from .table import Row, Table, cell_text, plain_text

_TOO_DEEP = f"the JSON is nested too deeply: the limit is {MAX_DEPTH} levels."
_SPACE = re.compile(r"\s*")

PlacedRecord = tuple[str, Any]
"""A record's place in the file, and the record."""


def parse_json(path: Path, text: str, names: Sequence[str] = ()) -> Table:
    """Read one JSON document, or several one after another.

    Each of `names` that is a path into the records, such as `data.text`, becomes a column too.
    """
    # Numbers stay as they were written, so that a long id or "1.10" is not changed.
    documents = json_documents(path, text, str)
    is_lines = format_of(path) in {".jsonl", ".ndjson"}
    records = None
    if len(documents) == 1 and not (is_lines and isinstance(documents[0][1], dict)):
        records = _records(path, documents[0][1])
    records = documents if records is None else records
    return _table(path, records, [name for name in dict.fromkeys(names) if "." in name])


def json_documents(
    path: Path, text: str, number: Callable[[str], Any] | None = None
) -> list[PlacedRecord]:
    """Return each JSON document in the text, with its line.

    If given, `number` parses numbers. NaN, which Python writes though JSON lacks it, is then null.
    """
    # Characters inside strings are counted too. That is quick, and wrong only for files far larger
    # than real ones.
    if text.count(",") > MAX_CELLS or text.count("[") + text.count("{") > 3 * MAX_ROWS:
        raise InputError(
            f"{path}: has more than the limit of {MAX_CELLS:,} values or {3 * MAX_ROWS:,} lists "
            "and objects."
        )
    decoder = json.JSONDecoder(
        object_pairs_hook=_without_repeats,
        parse_int=number,
        parse_float=number,
        parse_constant=(lambda name: None) if number else None,
    )
    documents, line, start, end = [], 1, 0, 0
    while (following := _skip_space(text, end)) < len(text):
        line, start = line + text.count("\n", start, following), following
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.") from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: {_TOO_DEEP}") from None
        except KeyError as error:
            raise InputError(f"{path}, from line {line}: the key {error} appears twice.") from None
        except ValueError:
            raise InputError(f"{path}, from line {line}: a number has too many digits.") from None
        if end - start > 2 * MAX_DEPTH and _depth(document) > MAX_DEPTH:
            raise InputError(f"{path}, line {line}: {_TOO_DEEP}")
        documents.append((f"line {line}", document))
        if len(documents) > MAX_ROWS:
            check_table(path, len(documents), 1)
    return documents


def _depth(document: Any) -> int:
    depth, level = 0, [document]
    while level := [each for each in level if isinstance(each, list | dict)]:
        depth += 1
        level = [m for each in level for m in (each.values() if isinstance(each, dict) else each)]
    return depth


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return result


def _records(path: Path, document: Any) -> list[PlacedRecord] | None:
    """Return the records within a document, or None if it is a single record itself."""
    if isinstance(document, list | dict):
        check_table(path, len(document), 1)
    if isinstance(document, list):
        return [(f"record {number}", record) for number, record in enumerate(document, 1)]
    if not isinstance(document, dict):
        return None
    values = list(document.values())
    if all(isinstance(value, dict) for value in values):
        keyed_by_row = all(key.isdecimal() for key in document)
        if not keyed_by_row and all(key.isdecimal() for value in values for key in value):
            return _from_columns(path, document)
        return [(f"record {key!r}", record) for key, record in document.items()]
    wrapped = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    # A record that shares fields with the ones inside it is a row itself, with annotations.
    if len(wrapped) == 1 and not wrapped[0][0].keys() & document.keys():
        return _records(path, wrapped[0])
    if all(isinstance(value, list) for value in values):
        check_table(path, max(map(len, values)), len(values))
        return _from_columns(path, {name: dict(enumerate(v, 1)) for name, v in document.items()})
    return None


def _from_columns(path: Path, columns: dict[str, dict[Any, Any]]) -> list[PlacedRecord]:
    keys = dict.fromkeys(key for column in columns.values() for key in column)
    check_table(path, len(keys), len(columns))
    return [
        (f"record {key!r}", {name: column.get(key) for name, column in columns.items()})
        for key in keys
    ]


def _nested(value: Any, name: str) -> Any:
    """Follow a dotted path. A list's members are numbered from 0, and a key may hold dots."""
    if isinstance(value, list):
        value = {str(index): member for index, member in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    steps = (key for key in value if name.startswith(f"{key}."))
    found = (_nested(value[key], name[len(key) + 1 :]) for key in steps)
    return next((each for each in found if each is not None), None)


def _paths(record: dict[Any, Any]) -> Iterator[str]:
    """Yield the dotted path of each plain value in a record."""
    for key, value in record.items():
        if isinstance(value, list):
            value = {str(index): member for index, member in enumerate(value[:10])}
        if isinstance(value, dict):
            yield from (f"{key}.{rest}" for rest in _paths(value))
        else:
            yield key


def _table(path: Path, records: list[PlacedRecord], nested: Sequence[str]) -> Table:
    shape = list if records and isinstance(records[0][1], list) else dict
    for place, record in records:
        if not isinstance(record, shape):
            raise InputError(f'{path}, {place}: expected a record such as {{"text": "…"}}.')
    fields = [(place, dict(enumerate(r)) if shape is list else r) for place, r in records]
    keys: list[Any] = list(dict.fromkeys(key for _, record in fields for key in record))
    for name in nested if shape is dict else ():
        if name not in keys and any(name.startswith(f"{key}.") for key in keys):
            values = [_nested(record, name) for _, record in fields]
            if all(value is None for value in values):
                hint = suggestion(name, _paths(fields[0][1]))
                raise InputError(f"{path}: no record has a value at {name!r}. {hint}")
            fields = [(at, r and r | {name: v}) for (at, r), v in zip(fields, values, strict=True)]
            keys.append(name)
    check_table(path, len(fields), len(keys))
    if shape is dict:
        cell_text(path, "a key", "".join(keys))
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
    return None if isinstance(value, list | dict) else cell_text(path, place, plain_text(value))
