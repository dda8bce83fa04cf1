"""Storing an imported bundle in the database in parts, so that no write takes long."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from apps.studies.models import ImportedStudy
from ml.progress import Progress

from .models import BundlePart, StoredBundle

PART_BYTES = 2**20
_PAUSE_SECONDS = 0.03
"""The pause between two writes, in which annotators who wait for SQLite's lock can take it."""


@contextmanager
def bundle_stored(data: bytes, progress: Progress) -> Iterator[StoredBundle]:
    """Store a bundle, and delete it again unless the block gives it a study."""
    abandoned_bundles_delete()
    bundle, starts = StoredBundle.objects.create(), range(0, len(data), PART_BYTES)
    try:
        for number, start in enumerate(starts):
            progress("storing the bundle", number, len(starts))
            time.sleep(_PAUSE_SECONDS if number else 0)
            bundle.parts.create(number=number, content=data[start : start + PART_BYTES])
        yield bundle
    finally:
        _delete_unused(StoredBundle.objects.filter(pk=bundle.pk))


def abandoned_bundles_delete() -> None:
    """Delete the bundles of deleted studies, and those that a killed import has left."""
    day_ago = timezone.now() - timedelta(days=1)
    _delete_unused(StoredBundle.objects.filter(created_at__lt=day_ago))


def bundle_of(study: ImportedStudy) -> bytes:
    """Return the study's bundle. Release 0.1.0 kept it whole, in the study's own row."""
    parts = BundlePart.objects.filter(bundle__study=study).order_by("number")
    return b"".join(parts.values_list("content", flat=True).iterator(1)) or bytes(study.bundle)


def _delete_unused(bundles: QuerySet[StoredBundle]) -> None:
    for bundle in bundles.filter(study=None):
        for pk in bundle.parts.values_list("pk", flat=True):
            BundlePart.objects.filter(pk=pk).delete()
            time.sleep(_PAUSE_SECONDS)
        bundle.delete()
