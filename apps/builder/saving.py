"""Saving a draft as it is edited, without losing unfinished input or anyone else's changes.

`Draft.text` is always a valid study file. What the editing pages last saved, valid or not, is the
text of the draft's `WorkingCopy`. A text that cannot be saved without undoing other changes is
set aside as a `SetAsideVersion`, until an editor applies or discards it.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from apps.studies.models import Draft
from ml.errors import InputError
from ml.study.schema import StudyFile

from . import drafts
from .merging import pending_changes, with_changes
from .models import SetAsideVersion, WorkingCopy


class EditConflict(InputError):
    """The draft has changed since a page showed it."""


@dataclass(frozen=True)
class EditingTab:
    """One loaded editing page."""

    id: str
    author: str
    seen: str
    """The text that the page was loaded with, or has last saved."""


def working_copy(draft: Draft) -> WorkingCopy:
    """Return the draft's working copy, which is not stored until something is saved."""
    copy = WorkingCopy.objects.filter(draft=draft).first()
    if copy and copy.draft_text != draft.text:
        with transaction.atomic():
            return _locked_copy(draft)
    return copy or _new_copy(draft)


def working_copy_save(draft: Draft, text: str, tab: EditingTab) -> None:
    """Save a page's text. If that is refused, the text is set aside and InputError is raised."""
    file = valid_file(draft, text)
    working_copy(draft)  # A refusal must not roll back what this sets aside.
    try:
        with transaction.atomic():
            copy = _locked_copy(draft)
            # A page whose last save was never answered has not seen its own text.
            if copy.text not in (tab.seen, text) and copy.tab != tab.id:
                raise EditConflict("This draft was changed elsewhere while this page was open.")
            _write(draft, copy, text, file, tab)
            draft.set_aside_versions.filter(tab=tab.id).delete()
    except InputError:
        if text != tab.seen:
            values = {"author": tab.author, "base": tab.seen, "text": text}
            SetAsideVersion.objects.update_or_create(draft=draft, tab=tab.id, defaults=values)
        raise


def working_copy_revert(draft: Draft) -> None:
    """Go back to the last valid text. The unfinished one is set aside."""
    with transaction.atomic():
        copy = _locked_copy(draft)
        _set_aside(copy, base=draft.text)
        copy.text, copy.tab = draft.text, ""
        copy.save()


def planning_inputs_save(draft: Draft, changed: dict[str, Any]) -> None:
    with transaction.atomic():
        copy = _locked_copy(draft)
        copy.planning_inputs |= changed
        copy.save()


def version_apply(draft: Draft, version: SetAsideVersion) -> None:
    """Apply a version's changes. If they replace someone else's, those are set aside in turn."""
    current = working_copy(draft).text
    changes = pending_changes(version.base, version.text, current)
    file = valid_file(draft, text := with_changes(current, changes))
    with transaction.atomic():
        if (copy := _locked_copy(draft)).text != current:
            raise EditConflict("The draft has just changed again. Check the changes once more.")
        if contested := [each for each in changes if each.is_contested]:
            undone = with_changes(text, [each._replace(value=each.current) for each in contested])
            draft.set_aside_versions.create(author=copy.author, base=text, text=undone)
        _write(draft, copy, text, file, EditingTab("", version.author, current))
        version.delete()


def valid_file(draft: Draft, text: str) -> StudyFile | None:
    with suppress(InputError):
        return drafts.validated_file(draft, text)
    return None


def _write(
    draft: Draft, copy: WorkingCopy, text: str, file: StudyFile | None, tab: EditingTab
) -> None:
    drafts.draft_write(draft, *((text, file.title) if file else (draft.text, draft.title)))
    if text != copy.text:
        copy.text, copy.tab, copy.author = text, tab.id, tab.author
    copy.draft_text = draft.text
    copy.save()


def _new_copy(draft: Draft) -> WorkingCopy:
    return WorkingCopy(draft=draft, text=draft.text, draft_text=draft.text, origin=draft.text)


def _locked_copy(draft: Draft) -> WorkingCopy:
    """Lock the draft and return its working copy, after taking in any save made elsewhere."""
    draft.refresh_from_db(from_queryset=Draft.objects.select_for_update())
    copy = WorkingCopy.objects.filter(draft=draft).first() or _new_copy(draft)
    if copy.draft_text != draft.text:
        if pending_changes(copy.origin, copy.text, draft.text):
            _set_aside(copy, base=copy.origin)
        copy.text = copy.draft_text = copy.origin = draft.text
        copy.tab = copy.author = ""
        copy.save()
    return copy


def _set_aside(copy: WorkingCopy, base: str) -> None:
    if copy.text != base:
        copy.draft.set_aside_versions.create(author=copy.author, base=base, text=copy.text)
