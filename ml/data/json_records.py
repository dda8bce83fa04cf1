"""JSON and JSON Lines: a list of records, an object of records, or an object of columns."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import MAX_REPORTED_ROWS, InputError, bad_rows_error, map_rows, suggestion
from .files import format_of
from .limits import MAX_CELLS, MAX_DEPTH, MAX_ROWS, check_table
from .table import ReadRequest, Row, Table, cell_text, only_member, plain_text

_TOO_DEEP = f"the JSON is nested too deeply: the limit is {MAX_DEPTH} levels."
_SPACE = re.compile(r"\s*")
_NEXT_LINE_RECORD = re.compile(r'\n(?=\[?\{")')
_MAX_NESTED_COLUMNS = 20

PlacedRecord = tuple[str, Any]
"""A record's place in the file, and the record."""


def records_in(path: Path, documents: list[PlacedRecord]) -> list[PlacedRecord]:
    """Return the records within a lone document, or else the documents themselves."""
    is_lines = format_of(path) in {".jsonl", ".ndjson"}
    if len(documents) != 1 or (is_lines and isinstance(documents[0][1], dict)):
        return documents
    records = _records(path, documents[0][1])
    return documents if records is None else records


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
    documents, errors, line, start, end = list[PlacedRecord](), list[str](), 1, 0, 0
    while (following := _skip_space(text, end)) < len(text):
        line, start = line + text.count("\n", start, following), following
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # In JSON Lines, the records after a bad one can still be checked.
            is_a_line = text.startswith(('{"', '[{"'), start) or (errors or documents)
            following_record = _NEXT_LINE_RECORD.search(text, start) if is_a_line else None
            ran_over = following_record and error.pos >= following_record.end()
            where = f"{path}, line {line if ran_over else error.lineno}"
            errors.append(f"{where}: not valid JSON: {error.msg}.")
            if not following_record or len(errors) == MAX_REPORTED_ROWS:
                break
            end = following_record.end()
            continue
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
    if errors:
        raise bad_rows_error(errors)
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


def _paths(record: dict[Any, Any], members: int) -> Iterator[str]:
    """Yield the dotted path of each plain value in a record, and in a list's first `members`."""
    for key, value in record.items():
        if isinstance(value, list):
            value = {str(index): member for index, member in enumerate(value[:members])}
        if isinstance(value, dict):
            yield from (f"{key}.{rest}" for rest in _paths(value, members))
        else:
            yield key


def table_from_records(request: ReadRequest, records: list[PlacedRecord]) -> Table:
    """Make a column of each key, and after those, of nested values such as `data.text`.

    The nested values are those that the request names, and those in the first record's objects.
    """
    path, shape = request.path, list if records and isinstance(records[0][1], list) else dict
    if strays := [place for place, record in records if not isinstance(record, shape)]:
        expected = 'expected a record such as {"text": "…"}.'
        raise bad_rows_error([f"{path}, {place}: {expected}" for place in strays])
    fields = records if shape is dict else [(at, dict(enumerate(r))) for at, r in records]
    keys: list[Any] = list(dict.fromkeys(key for _, record in fields for key in record))
    nested = _nested_columns(request, fields, keys) if fields and shape is dict else []
    check_table(path, len(fields), len(keys) + len(nested))
    if shape is dict:
        cell_text(path, "a key", "".join(keys + nested))

    def row(placed: PlacedRecord) -> Row:
        place, record = placed
        values = [*map(record.get, keys)]
        if nested:
            values += [_nested(record, name) for name in nested]
        return row_of(path, place, values)

    rows = map_rows(row, (placed for placed in fields if placed[1]))
    return Table(path, None if shape is list else keys + nested, rows)


def _nested_columns(
    request: ReadRequest, records: list[PlacedRecord], keys: list[str]
) -> list[str]:
    first = records[0][1]
    named = [
        n for n in request.names if n not in keys and n.startswith(tuple(f"{k}." for k in keys))
    ]
    for name in named:
        if all(_nested(record, name) is None for _, record in records):
            hint = suggestion(name, _paths(first, members=10))
            raise InputError(f"{request.path}: no record has a value at {name!r}. {hint}")
    found = (name for name in _paths(first, members=0) if name not in keys)
    return list(dict.fromkeys([*islice(found, _MAX_NESTED_COLUMNS), *named]))


def row_of(path: Path, place: str, values: list[Any]) -> Row:
    """Return JSON values as a row. A list with one plain member stands for that member."""
    cells: list[str | None] = []
    lists = {}
    for index, value in enumerate(values):
        if not isinstance(value, list | dict):
            cells.append(cell_text(path, place, plain_text(value)))
        elif isinstance(value, list) and all(isinstance(member, str | bool) for member in value):
            lists[index] = members = tuple(map(plain_text, value))
            only = only_member(members)
            cells.append(only and cell_text(path, place, only))
        else:
            cells.append(None)
    return Row(place, cells, lists) if lists else Row(place, cells)
