"""Qualtrics' exports: a row for each response, under the names, the questions and their ids."""

import re
from dataclasses import replace

from ...errors import quoted
from ..headers import Line, table_with_header
from ..labels import label_key
from ..table import Layout, ReadRequest, Table, name_key

_METADATA = {
    *("startdate", "enddate", "status", "ipaddress", "progress", "duration(inseconds)", "finished"),
    *("recordeddate", "responseid", "responseset", "recipientlastname", "recipientfirstname"),
    *("recipientemail", "externalreference", "externaldatareference", "locationlatitude"),
    *("locationlongitude", "locationaccuracy", "distributionchannel", "userlanguage"),
    *("name", "emailaddress"),
}
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_RESPONSE_ID = re.compile(r"(R|FS)_\w+")
_STATUS_BITS = {"preview": 1, "test": 2, "spam": 8, "synthetic": 256}
"""The kinds of response that no participant gave. A numeric status is a sum of such bits."""


def read(request: ReadRequest, lines: list[Line]) -> Table | None:
    if not (header_rows := _header_rows([cells for _, cells in lines[:4]])):
        return None
    top = [cells for _, cells in lines[:header_rows]]
    # The legacy format calls its own columns V1 to V10, and names them in its second row.
    keys = list(map(name_key, top[0]))
    if keys[0] == "v1" and header_rows > 1:
        keys[:10] = [name_key(b if a[:1] == "V" else a) for a, b in zip(*top[:2], strict=False)][
            :10
        ]
    own = {key: index for index, key in enumerate(keys) if key in _METADATA}
    if header_rows > 1:
        request.note(f"skipped {header_rows - 1} row(s) of Qualtrics' own under the header.")
    body = [line for line in lines[header_rows:] if line[1] not in top]
    table = table_with_header(request, top[0], body)
    roles = {"annotator": [top[0][own["responseid"]]]} if "responseid" in own else {}
    table = replace(table, layout=Layout("Qualtrics", roles, [top[0][i] for i in own.values()]))
    marks = [table.column(own[key]) for key in ("status", "distributionchannel") if key in own]
    reasons = [_exclusion(*cells) for cells in zip(*marks, strict=True)]
    if "finished" in own:
        unfinished = sum(label_key(c) in ("0", "false") for c in table.column(own["finished"]))
        if unfinished:
            request.note(f"{unfinished:,} response(s) are unfinished. Their answers are kept.")
    if not any(reasons):
        return table
    if request.for_scoring:
        return table.with_exclusions(reasons)
    places = [row.place for row, reason in zip(table.rows, reasons, strict=True) if reason]
    request.note(f"the previews, tests or spam in {quoted(places, 10)} are read like other rows.")
    return table


def _header_rows(top: list[list[str]]) -> int:
    """Return the number of rows above the responses, or 0 if the file is not from Qualtrics."""
    for count, cells in enumerate(top[1:3], 2):
        if any(_IMPORT_ID.match(cell) for cell in cells):
            return count
    if len(top) < 2:
        return 0
    first, second = ([name_key(cell) for cell in cells] for cells in top[:2])
    if first[0] == "v1" and second[0] == "responseid":
        return 2
    if "responseid" not in first:
        return 0
    # A workbook has no row of ids, and its second row is in the researcher's language.
    at = first.index("responseid")
    ids = [bool(_RESPONSE_ID.fullmatch("".join(cells[at : at + 1]))) for cells in top[1:3]]
    return ids.index(True) + 1 if any(ids) and len({*first} & _METADATA) > ids[0] else 0


def _exclusion(*marks: str) -> str:
    for kind, bit in _STATUS_BITS.items():
        for mark in map(label_key, marks):
            if int(mark) & bit if mark.isdecimal() and len(mark) < 9 else kind in mark.split():
                return f"a {kind} response on Qualtrics"
    return ""
