"""fastText's training files, in which any word of a line that starts with `__label__` is a label.

If a tab or a comma sets the label apart, the file is an ordinary table, and the prefix is kept.
"""

import re

from ..files import format_of
from ..limits import check_table
from ..table import ReadRequest, Row, Table, ToolLayout, only_member

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_SIGNATURE = re.compile(r'"?__label__[^\s,;|]+ +\S|.*[^\s,;|] +__label__\S+\s*$')
_SAMPLE_CHARACTERS = 100_000


def read(request: ReadRequest, text: str) -> Table | None:
    if "__label__" not in (top := text[:_SAMPLE_CHARACTERS]):
        return None
    sample = [line for line in map(str.strip, top.split("\n")) if line]
    if format_of(request.path) == ".csv" and "__label__" not in sample[0]:
        return None
    labelled = [line for line in sample if "\t" not in line and _SIGNATURE.match(line)]
    # In a file that is partly labelled, one line alone could be a text about fastText.
    if len(labelled) <= len(sample) / 2 and sum(s.startswith("__label__") for s in labelled) < 2:
        return None
    check_table(request.path, text.count("\n"), 2)
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    rows = [_row(f"line {number}", line) for number, line in lines if line]
    layout = ToolLayout("fastText", {"label": ["label"], "text": ["text"]})
    return Table(request.path, ["text", "label"], rows, layout)


def _row(place: str, line: str) -> Row:
    # doccano writes this format with CSV quoting, and adds its comments.
    if line.startswith('"__label__') and line.endswith('"'):
        line = line[1:-1].replace('""', '"')
    labels = list(dict.fromkeys(_LABEL.findall(line)))
    text = _LABEL.sub("", line.partition(" __comment__")[0]).strip()
    # fastText's own examples put a comma between the label and the text.
    cells = [text.removeprefix(", ").lstrip(), only_member(labels)]
    return Row(place, cells, {1: labels}) if len(labels) > 1 else Row(place, cells)
