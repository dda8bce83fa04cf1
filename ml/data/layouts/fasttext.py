"""fastText's training files, in which any word of a line that starts with `__label__` is a label.

If a tab or a comma sets the label apart, the file is an ordinary table, and the prefix is kept.
"""

import re

from ..limits import check_table
from ..table import ReadRequest, Row, Table, ToolLayout, only_member

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_SIGNATURE = re.compile(r'"?__label__[^\s,;|]+ +\S|[^\t]*[^\s,;|] +__label__\S+\s*$')
_SAMPLE_CHARACTERS = 100_000


def read(request: ReadRequest, text: str) -> Table | None:
    if "__label__" not in (top := text[:_SAMPLE_CHARACTERS]):
        return None
    labelled = [line.strip() for line in top.split("\n") if "__label__" in line]
    if sum(bool(_SIGNATURE.match(line)) for line in labelled) <= len(labelled) / 2:
        return None
    check_table(request.path, text.count("\n"), 2)
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    rows = [_row(f"line {number}", line) for number, line in lines if line]
    layout = ToolLayout("fastText", {"label": ["label"], "text": ["text"]})
    return Table(request.path, ["label", "text"], rows, layout)


def _row(place: str, line: str) -> Row:
    # doccano writes this format with CSV quoting, and adds its comments.
    if line.startswith('"__label__') and line.endswith('"'):
        line = line[1:-1].replace('""', '"')
    labels = list(dict.fromkeys(_LABEL.findall(line)))
    text = _LABEL.sub("", line.partition(" __comment__")[0]).strip()
    # fastText's own examples put a comma between the label and the text.
    cells = [only_member(labels), text.removeprefix(", ").lstrip()]
    return Row(place, cells, {0: labels}) if len(labels) > 1 else Row(place, cells)
