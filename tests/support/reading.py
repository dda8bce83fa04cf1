"""Files that are read from memory."""

import csv
import io
import json

from ml.data.entries import read_entries
from ml.data.files import NamedFile

FILMS = [
    ("A warm, funny film", "good"),
    ('Slow and far too "long"', "bad"),
    ("Lovely cast throughout", "good"),
    ("I left before the end", "bad"),
]


def as_csv(*rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_lines(records):
    return "\n".join(map(json.dumps, records))


def read(name, content, notes=None, **options):
    """Give each row's texts and label, as `data read` does."""
    file = NamedFile(name, lambda: content.encode() if isinstance(content, str) else content)
    entries = read_entries(file, find_label=True, notes=[] if notes is None else notes, **options)
    return [(*entry.texts, entry.label) for entry in entries if not entry.is_skipped]
