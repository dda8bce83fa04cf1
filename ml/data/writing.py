"""Tables as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from .labels import as_number

_FORMULA = re.compile(r"'*\s*[=+@-]")


def csv_bytes(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in chain([columns], rows))
    return text.getvalue().encode()


def unguarded(text: str) -> str:
    """A cell's text as it was before `csv_bytes` wrote it."""
    return text[1:] if text.startswith("'") and _needs_guard(text[1:]) else text


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _needs_guard(value) else value


def _needs_guard(text: str) -> bool:
    """Whether a spreadsheet would run it as a formula, or it looks guarded already."""
    return bool(_FORMULA.match(text)) and as_number(text) is None
