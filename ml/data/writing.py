"""Writing tables as CSV that a spreadsheet opens safely."""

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


def unescape_formula(text: str) -> str:
    """Return a cell's text without the formula escape that `csv_bytes` added."""
    return text[1:] if text.startswith("'") and _needs_escape(text[1:]) else text


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _needs_escape(value) else value


def _needs_escape(text: str) -> bool:
    """Return whether a spreadsheet would run the text as a formula, or it looks escaped already."""
    return bool(_FORMULA.match(text)) and as_number(text) is None
