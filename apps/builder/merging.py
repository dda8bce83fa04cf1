"""Comparing two versions of a study file, and applying one's changes to another."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ml.errors import InputError
from ml.study.documents import parse_document

from .documents import document_text
from .editor.values import form_values, study_document

_ORDERED_TABLES = ("labels", "fields")
"""The tables whose order matters, so that they change as a whole."""


class KeyChange(NamedTuple):
    path: tuple[str, ...]
    """The key, or no key where a text that is not TOML can be compared only as a whole."""
    value: Any
    """The changed value, or None if the key was removed."""
    current: Any
    is_contested: bool
    """Whether the current version has changed the same key."""


def pending_changes(base: str, changed: str, current: str) -> list[KeyChange]:
    """Return the changes from `base` to `changed` that `current` does not have."""
    try:
        return list(_changes((), *map(_respelt, (base, changed, current))))
    except InputError:
        is_pending = changed not in (base, current)
        return [KeyChange((), changed, current, current != base)] * is_pending


def with_changes(text: str, changes: list[KeyChange]) -> str:
    if not changes or not changes[0].path:
        return changes[0].value if changes else text
    document = _respelt(text)
    for change in changes:
        table = document
        for key in change.path[:-1]:
            table = table.setdefault(key, {})
        table[change.path[-1]] = change.value
        if change.value is None:
            del table[change.path[-1]]
    return document_text(document)


def _respelt(text: str) -> dict[str, Any]:
    """Return a study file's values as the form writes them, so that a spelling is no change."""
    return study_document(form_values(parse_document(text)))


def _changes(path: tuple[str, ...], base: Any, changed: Any, current: Any) -> Iterator[KeyChange]:
    versions = (base, changed, current)
    is_ordered = bool(path) and path[-1] in _ORDERED_TABLES
    # A condition that one version lacks changes as a whole, since a part of it means nothing.
    is_whole = is_ordered or (len(path) > 1 and None in versions)
    if not is_whole and all(isinstance(each, dict | None) for each in versions):
        tables = [each or {} for each in versions]
        for key in tables[0] | tables[1]:
            yield from _changes((*path, key), *(table.get(key) for table in tables))
        return
    old, new, now = map(repr, versions) if is_ordered else versions
    if new not in (old, now):
        yield KeyChange(path, changed, current, now != old)
