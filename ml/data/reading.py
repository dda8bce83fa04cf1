"""Reading a file of any format as a table. Every command and page uses this reader."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError, bad_rows_error
from . import layouts
from .decoding import UNSTATED, Encoding, decode_text
from .delimited import split_lines
from .files import File, encoding_of, format_of, read_file_bytes
from .headers import Line, table_from_lines
from .json_records import json_documents, records_in, table_from_records
from .layouts import recognised
from .parquet import parse_parquet
from .table import ReadRequest, Table
from .workbooks import workbook_lines

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_START = re.compile(r'\s*+(\[\s*+)?\{\s*+"')
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an Excel workbook of the old kind (.xls), or one with a password",
    b"%PDF-": "a PDF document",
}


def read_table(
    file: File,
    *,
    names: Sequence[str],
    notes: list[str],
    encoding: Encoding = UNSTATED,
    for_scoring: bool = False,
    keep_malformed: bool = False,
) -> Table:
    """Read a table in any format, detected from the file's contents.

    `ReadRequest` describes the arguments. With `keep_malformed`, the caller reports the rows that
    have too many cells, together with the other bad rows that it finds.
    """
    path, data = read_file_bytes(file)
    request = ReadRequest(path, names, notes, for_scoring)
    encoding = encoding._replace(name=encoding.name or encoding_of(file))
    for signature, what in _UNREADABLE.items():
        if data.startswith(signature):
            raise InputError(f"{path}: this is {what}. Save it as UTF-8 text, such as CSV.")
    try:
        if data.startswith(b"PK\x03\x04"):
            table = _from_lines(replace(request, unit="row"), workbook_lines(request, data))
        elif data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data):
            table = parse_parquet(path, data, notes)
        else:
            text = decode_text(path, data, notes, encoding)
            del data
            table = _from_text(request, text)
        if not table.rows:
            raise InputError(f"{path}: has no rows.")
        if table.malformed and not keep_malformed:
            raise bad_rows_error(list(table.malformed.values()))
        table = recognised(layouts.FROM_TABLE, request, table) or table
    except MemoryError:
        raise InputError(f"{path}: is too large for this machine's memory.") from None
    if table.layout.tool:
        request.note(f"read in the layout of {table.layout.tool}.")
    return table


def _from_text(request: ReadRequest, text: str) -> Table:
    if format_of(request.path) in _JSON_SUFFIXES or _JSON_START.match(text):
        # Numbers stay as they were written, so that a long id or "1.10" is not changed.
        documents = json_documents(request.path, text, str)
        return recognised(layouts.FROM_JSON, request, documents) or table_from_records(
            request, records_in(request.path, documents)
        )
    return recognised(layouts.FROM_TEXT, request, text) or _from_lines(
        request, split_lines(request, text)
    )


def _from_lines(request: ReadRequest, lines: list[Line]) -> Table:
    return recognised(layouts.FROM_LINES, request, lines) or table_from_lines(request, lines)
