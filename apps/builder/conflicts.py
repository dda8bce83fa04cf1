"""Describing the versions of a draft that were set aside, for an editor to decide on."""

from typing import Any, NamedTuple

from apps.studies.models import Draft

from .editor.wording import key_title
from .merging import pending_changes
from .models import SetAsideVersion


class DescribedChange(NamedTuple):
    title: str
    value: str
    current: str


def set_aside_changes(
    draft: Draft, current: str
) -> list[tuple[SetAsideVersion, list[DescribedChange]]]:
    """Return each version that has changes which the current text lacks, with those changes.

    Any other version is deleted, so that it does not return when those keys change again.
    """
    found = []
    for version in draft.set_aside_versions.all():
        described = [
            DescribedChange(
                key_title(each.path) or "Study file", _text(each.value), _text(each.current)
            )
            for each in pending_changes(version.base, version.text, current)
        ]
        if described:
            found.append((version, described))
        else:
            draft.set_aside_versions.filter(pk=version.pk, text=version.text).delete()
    return found


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_text(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ("\n\n" if any(isinstance(v, dict) for v in value) else ", ").join(map(_text, value))
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "(empty)" if value is None else str(value)
