"""The layouts in which other tools save their files.

Each module recognises one tool by its signature, and returns None for any other file. A layout
keeps a file's own columns in their places, and adds any that it derives after them.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..table import ReadRequest, Table
from . import (
    doccano,
    fasttext,
    jatos,
    label_studio,
    mturk,
    own_annotations,
    pandas_split,
    qualtrics,
    r_table,
)

_Content = TypeVar("_Content")

FROM_TEXT = [fasttext.read, r_table.read_quoted]
FROM_LINES = [qualtrics.read, r_table.read_row_names]
FROM_JSON = [pandas_split.read, label_studio.read_tasks, jatos.read]
FROM_TABLE = [mturk.read, label_studio.read_flat, doccano.read, own_annotations.read]


def recognised(
    readers: Sequence[Callable[[ReadRequest, _Content], Table | None]],
    request: ReadRequest,
    content: _Content,
) -> Table | None:
    """Return the table from the first reader that recognises the content, or None."""
    return next(filter(None, (read(request, content) for read in readers)), None)
