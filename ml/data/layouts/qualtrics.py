"""Qualtrics' exports: a row for each response, under the names, the questions and their ids."""

import re
from dataclasses import replace
from itertools import pairwise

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
_STATUS_BITS = {"preview": 1, "test": 2, "spam": 8, "synthetic": 256}
"""The kinds of response that no participant gave. A numeric status is a sum of such bits."""


def read(request: ReadRequest, lines: list[Line]) -> Table | None:
    if not (header_rows := _header_rows([cells for _, cells in lines[:MAX_TITLE_ROWS]])):
        return None
    top = [lines[index][1] for index in header_rows]
    if skipped := header_rows.stop - 1:
        request.note(f"skipped {skipped} row(s) around the header, such as Qualtrics' questions.")
    # The legacy format calls its own columns V1 to V10, and names them in its second row.
    is_legacy = top[0][0] == "V1" and len(top) > 1
    names = top[1][:10] + top[0][10:] if is_legacy else top[0]
    own = {key: index for index, key in enumerate(map(name_key, names)) if key in _METADATA}
    # Columns may be named by their questions too.
    wanted = set() if request.for_scoring else set(map(name_key, request.names))
    header = max(top[:2], key=lambda cells: len(wanted & {*map(name_key, cells)}))
    body = [line for line in lines[header_rows.stop :] if line[1] not in top]
    table = table_with_header(request, header, body)
    own = {key: index for key, index in own.items() if index < len(header)}
    roles = {"annotator": [header[own["responseid"]]]} if "responseid" in own else {}
    table = replace(table, layout=ToolLayout("Qualtrics", roles, [header[i] for i in own.values()]))
    return _without_trial_runs(request, table, own)


def _header_rows(rows: list[list[str]]) -> range:
    """Return the indices of the header's rows. There are none if the file is not from Qualtrics."""
    for index, cells in enumerate(rows[1:], 1):
        if ids := sum(bool(_IMPORT_ID.match(cell)) for cell in cells):
            has_questions = index > 1 and sum(map(bool, rows[index - 2])) >= ids
            return range(index - (2 if has_questions else 1), index + 1)
    # A workbook may have no row of ids, and its second row is in the researcher's language.
    for index, (cells, below) in enumerate(pairwise(rows)):
        keys = list(map(name_key, cells))
        if keys[0] == "v1" and name_key(below[0]) == "responseid":
            return range(index, index + 2)
        if "responseid" in keys:
            title = "".join(below[keys.index("responseid") :][:1])
            if name_key(title) == "responseid" or len({*keys} & _METADATA) >= 3:
                has_questions = bool(re.fullmatch(r"[^\d_]+", title))
                return range(index, index + (2 if has_questions else 1))
    return range(0)


def _without_trial_runs(request: ReadRequest, table: Table, own: dict[str, int]) -> Table:
    """Note unfinished responses, and those that no participant gave, which are not scored."""
    finished = table.column(own["finished"]) if "finished" in own else []
    if unfinished := sum(label_key(cell) in ("0", "false") for cell in finished):
        request.note(f"{unfinished:,} response(s) are unfinished. Their answers are kept.")
    marks = [own[key] for key in ("status", "distributionchannel") if key in own]
    runs = {r.place: r for r in table.rows if any(_is_trial_run(r.cells[i] or "") for i in marks)}
    if runs:
        fate = "are not scored" if request.for_scoring else "are read like other rows"
        request.note(f"{len(runs):,} preview(s), test(s) or spam, in {quoted(runs, 10)}, {fate}.")
    rows = [row for row in table.rows if row.place not in runs or not request.for_scoring]
    return replace(table, rows=rows)


def _is_trial_run(status: str) -> bool:
    if re.fullmatch(r"[0-9]{1,4}", status := label_key(status)):
        return bool(int(status) & sum(_STATUS_BITS.values()))
    return not _STATUS_BITS.keys().isdisjoint(status.split())
