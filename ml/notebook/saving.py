"""Writing a study's files to a folder, without losing anything that is already there."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from ..errors import InputError, quoted
from ..folders import writing_to

_MANIFEST = ".secondguess-saved"
"""The file with the slug and the digest of each file that the last save wrote."""


def save_files(slug: str, contents: Mapping[str, bytes], folder: Path, *, overwrite: bool) -> None:
    """Write the files. Only those that the same study saved, and no one changed, are replaced."""
    with writing_to(folder):
        saved = _unchanged_since_saving(slug, folder)
        others = [
            name
            for name, content in contents.items()
            if name not in saved
            and (folder / name).exists()
            and (folder / name).read_bytes() != content
        ]
        if others and not overwrite:
            raise InputError(
                f"{folder}: saving would overwrite {quoted(others)}, which this study did not "
                "write, or which someone has edited since. Choose another folder, or pass "
                "overwrite=True."
            )
        for name in saved - contents.keys():
            (folder / name).unlink()
        for name, content in contents.items():
            (folder / name).write_bytes(content)
        entries = [_entry(slug, name, content) for name, content in contents.items()]
        (folder / _MANIFEST).write_text("\n".join(entries), encoding="utf-8")


def _unchanged_since_saving(slug: str, folder: Path) -> set[str]:
    if not (manifest := folder / _MANIFEST).exists():
        return set()
    entries = manifest.read_text("utf-8", errors="replace")
    listed = (path for path in folder.iterdir() if json.dumps(path.name) in entries)
    return {path.name for path in listed if _entry(slug, path.name, path.read_bytes()) in entries}


def _entry(slug: str, name: str, content: bytes) -> str:
    return json.dumps([slug, name, sha256(content).hexdigest()])
