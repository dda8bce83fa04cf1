"""A pretrained model's source: a folder, a Hub name, or a Hub name and revision as NAME@REVISION.

Settings hold the revision within the source. So it is part of a model's identity, reaches every
loader and appears in every report, wherever the name does.
"""

import re
from pathlib import Path
from typing import Any

from ..errors import InputError

REVISION = re.compile(r"\w[\w.+-]{0,99}(/\w[\w.+-]{0,99}){0,4}", re.ASCII)
"""The pattern of a branch, tag or commit. No matching revision can escape the download cache."""


def with_revision(source: str, revision: str | None) -> str:
    return source if revision is None else f"{source}@{revision}"


def split_revision(source: str) -> tuple[str, str | None]:
    """Return the folder or Hub name in a source, and the revision if it has one."""
    name, at, revision = source.partition("@")
    return (name, revision) if at and not Path(source).is_dir() else (source, None)


def check_revision(name: str, revision: str | None) -> None:
    """Refuse a revision that is malformed, or that a loader would ignore."""
    if revision is None:
        return
    if Path(name).is_dir():
        raise InputError(f"{name!r} is a folder, which has no revisions.")
    if not REVISION.fullmatch(revision):
        raise InputError(
            f"The revision {revision[:100]!r} of {name[:100]!r} should be one branch, tag or "
            "commit, such as 'v1.0' or 'refs/pr/1'."
        )


def fold_revision(table: Any, default_backbone: str | None) -> Any:
    """Return a table of settings with its `revision` moved into its `backbone`."""
    if not isinstance(table, dict) or not isinstance(revision := table.get("revision"), str):
        return table
    backbone = table.get("backbone")
    if not isinstance(backbone, str) or backbone in ("", default_backbone):
        raise ValueError("revision is for a model on the Hub. Name that model in backbone.")
    return table | {"backbone": with_revision(backbone, revision), "revision": None}
