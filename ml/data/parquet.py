"""Reading Parquet files."""

import json
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..errors import InputError, first_line
from .limits import MAX_BYTES, check_bytes, check_table
from .table import Row, Table, cell_text, only_member, plain_text

_shared_text = lru_cache(maxsize=2**16, typed=True)(plain_text)


def parse_parquet(path: Path, data: bytes, notes: list[str]) -> Table:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        about = ParquetFile(pyarrow.BufferReader(data)).metadata
        check_table(path, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = [group.column(i) for group in groups for i in range(about.num_columns)]
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        check_bytes(path, size, limit=2 * MAX_BYTES, unpacked=True)
        check_table(
            path, about.num_rows, sum(c.num_values for c in chunks) // (about.num_rows or 1)
        )
        # With dictionary encoding kept, a long text that many rows share is held in memory once.
        shared = {c.path_in_schema for c in chunks if c.has_dictionary_page}
        file = ParquetFile(pyarrow.BufferReader(data), read_dictionary=shared)
        header, rows = file.schema_arrow.names, list[Row]()
        for number in range(about.num_row_groups):
            rows += _rows(path, file.read_row_group(number, use_threads=False), len(rows) + 1)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is no Parquet that can be read: {first_line(error)}") from None
    notes += _class_names(path, file.schema_arrow.metadata or {})
    return Table(path, header, rows)


def _rows(path: Path, group: Any, first: int) -> list[Row]:
    from pyarrow import types

    places = [f"row {number}" for number in range(first, first + group.num_rows)]
    columns: list[list[Any]] = []
    lists = {}
    for index, column in enumerate(group.columns):
        if not types.is_nested(kind := column.type):
            columns.append(_cells(path, places, column))
            continue
        member = getattr(kind, "value_type", kind)
        if types.is_integer(member) or types.is_boolean(member):
            lists[index] = [tuple(map(_shared_text, row or [])) for row in column.to_pylist()]
            columns.append(list(map(only_member, lists[index])))
        else:
            columns.append([None] * len(places))
    return [
        Row(place, cells, {index: members[row] for index, members in lists.items()})
        for row, (place, *cells) in enumerate(zip(places, *columns, strict=True))
        if lists or any(cell != "" for cell in cells)
    ]


def _cells(path: Path, places: list[str], column: Any) -> list[str | None]:
    cells: list[str | None] = []
    for chunk in column.chunks:
        if not hasattr(chunk, "dictionary"):
            cells += map(partial(_cell, path), places[len(cells) :], chunk.to_pylist())
            continue
        values, known = chunk.dictionary.to_pylist(), dict[int | None, str | None]({None: ""})
        for index in chunk.indices.to_pylist():
            if index not in known:
                known[index] = _cell(path, places[len(cells)], values[index])
            cells.append(known[index])
    return cells


def _cell(path: Path, place: str, value: Any) -> str | None:
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            return None
    return cell_text(path, place, plain_text(value))


def _class_names(path: Path, metadata: dict[bytes, bytes]) -> list[str]:
    """Return notes that give the class names.

    The Hub stores labels as numbers, and their names in the metadata.
    """
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return [
            f"{path}: in column {column!r}, "
            + ", ".join(f"{number} is {name!r}" for number, name in enumerate(its["names"][:20]))
            + "."
            for column, its in features.items()
            if "names" in its
        ]
    return []
