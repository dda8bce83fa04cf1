"""Stable digests, for naming work by its inputs and for deriving seeds."""

import hashlib
import json
from pathlib import Path
from typing import Any


def digest(*values: Any) -> str:
    """Return the SHA-256 of JSON-serialisable values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def folder_digest(folder: Path) -> str:
    """Return the SHA-256 of the names and contents of the files directly in a folder."""
    files = {}
    for path in folder.iterdir():
        if path.is_file():
            with path.open("rb") as file:
                files[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(files)
