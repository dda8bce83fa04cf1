"""Hiding a study while it is written or deleted, so that either can take many short steps."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import Error
from django.utils import timezone

from apps.jobs.steps import delete_in_steps

from .models import Study, new_join_code

_LONGEST_WRITE = timedelta(hours=6)
"""The time after which a hidden study is taken to have been left by a process that was killed."""


@contextmanager
def staged_study(**fields: Any) -> Iterator[Study]:
    """Yield a hidden study to write rows into. It is deleted unless the block reveals it."""
    study = Study.objects.create(**fields | _hiding(_LONGEST_WRITE))
    try:
        yield study
    finally:
        # A later purge does what a failure here leaves undone, and the block's own error matters.
        with suppress(Error):
            Study.all_objects.filter(pk=study.pk).exclude(purge_after=None).update(
                purge_after=timezone.now()
            )
            studies_purge()


def study_reveal(study: Study, *, slug: str, **fields: Any) -> None:
    """Make a staged study visible, with all its rows at once."""
    Study.all_objects.filter(pk=study.pk).update(slug=slug, purge_after=None, **fields)
    study.refresh_from_db()


def study_discard(study: Study) -> None:
    """Hide a study at once and free its slug. Call `studies_purge` after the transaction."""
    Study.all_objects.filter(pk=study.pk).update(**_hiding(timedelta()))


def studies_purge() -> None:
    """Delete the hidden studies that are due. People's answers go only if an owner said so."""
    for study in Study.all_objects.filter(purge_after__lte=timezone.now()):
        with_answers = study.is_simulated or study.is_deleted
        delete_in_steps(Study.all_objects.filter(pk=study.pk), even_protected=with_answers)


def _hiding(kept_for: timedelta) -> dict[str, Any]:
    # No study file can give a slug with a tilde.
    names = {"slug": f"~{secrets.token_hex(16)}", "join_code": new_join_code()}
    return names | {"purge_after": timezone.now() + kept_for}
