"""Qualtrics' exports: a row for each response, under the names, the questions and their ids."""

import re
from dataclasses import replace

from ...errors import quoted
from ..headers import MAX_TITLE_ROWS, Line, table_with_header
from ..labels import label_key
from ..table import ReadRequest, Table, ToolLayout, name_key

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
    if not (header := _header_rows([cells for _, cells in lines[:MAX_TITLE_ROWS]])):
        return None
    if header.start:
        request.note(
            f"skipped what stands above the header on {request.unit} {lines[header.start][0]}."
        )
    top, header_rows = [lines[index][1] for index in header], len(header)
    # The legacy format calls its own columns V1 to V10, and names them in its second row.
    keys = list(map(name_key, top[0]))
    if keys[0] == "v1" and header_rows > 1:
        keys[:10] = [name_key(b if a[:1] == "V" else a) for a, b in zip(*top[:2], strict=False)][
            :10
        ]
    own = {key: index for index, key in enumerate(keys) if key in _METADATA}
    if header_rows > 1:
        request.note(f"skipped {header_rows - 1} row(s) of Qualtrics' own under the header.")
    body = [line for line in lines[header.stop :] if line[1] not in top]
    table = table_with_header(request, top[0], body)
    roles = {"annotator": [top[0][own["responseid"]]]} if "responseid" in own else {}
    table = replace(table, layout=ToolLayout("Qualtrics", roles, [top[0][i] for i in own.values()]))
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


def _header_rows(rows: list[list[str]]) -> range:
    """Return the indices of the header's rows. There are none if the file is not from Qualtrics."""
    for index, cells in enumerate(rows[1:], 1):
        if ids := sum(bool(_IMPORT_ID.match(cell)) for cell in cells):
            has_questions = index > 1 and sum(map(bool, rows[index - 2])) >= ids
            return range(index - 1 - has_questions, index + 1)
    # A workbook may have no row of ids, and its second row is in the researcher's language.
    for index, cells in enumerate(rows[:-1]):
        keys, below = list(map(name_key, cells)), rows[index + 1 : index + 3]
        if keys[0] == "v1" and name_key(below[0][0]) == "responseid":
            return range(index, index + 2)
        if "responseid" in keys:
            at = keys.index("responseid")
            is_data = [bool(_RESPONSE_ID.fullmatch("".join(row[at : at + 1]))) for row in below]
            if any(is_data) and len({*keys} & _METADATA) > is_data[0]:
                return range(index, index + 1 + is_data.index(True))
    return range(0)


def _exclusion(*marks: str) -> str:
    for kind, bit in _STATUS_BITS.items():
        for mark in map(label_key, marks):
            if int(mark) & bit if mark.isdecimal() and len(mark) < 9 else kind in mark.split():
                return f"a {kind} response on Qualtrics"
    return ""
