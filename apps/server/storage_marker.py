"""Checking that the storage is the one that holds this database's files.

A marker file identifies it, so it can move to another folder or bucket as a whole.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from apps.classifiers.models import StoredModel
from apps.corpora.models import Upload
from apps.installation.models import InstallationState
from ml.errors import InputError, first_line
from ml.models.saving import MANIFEST

_MARKER_TEXT = b"This file tells secondguess which database these files belong to. Keep it.\n"


def storage_remember() -> None:
    """Mark the storage as this database's own, in place of any earlier one."""
    with _storage_errors("write"):
        name = default_storage.save(f"installation-{uuid.uuid4().hex}", ContentFile(_MARKER_TEXT))
    InstallationState.store(storage_marker=name)


def storage_problem(marker: str) -> str:
    """Return what is wrong with the storage and how to fix it, or an empty string."""
    if marker:
        with _storage_errors("read"):
            lacking = "" if default_storage.exists(marker) else f"the marker file {marker}"
    else:
        missing = missing_files()
        lacking = f"{len(missing):,} stored file(s), such as {missing[0]}" if missing else ""
    if not lacking:
        return ""
    return (
        f"The storage {_location()} is not the one that holds this database's uploads and models: "
        f"it lacks {lacking}. Set SECONDGUESS_STORAGE to the right folder or bucket, which by "
        "default is `files` in SECONDGUESS_HOME, or copy all of its contents here. To use this "
        "storage as it is, run: secondguess accept storage"
    )


def missing_files() -> list[str]:
    """Return the uploads and saved models that the database refers to, and the storage lacks."""
    uploads = Upload.objects.exclude(stored="").values_list("stored", flat=True)
    folders = StoredModel.objects.values_list("folder", flat=True).distinct()
    names = sorted([*uploads, *(f"{folder}/{MANIFEST}" for folder in folders)])
    with _storage_errors("read"):
        return [name for name in names if not default_storage.exists(name)]


def _location() -> str:
    options = settings.STORAGES["default"]["OPTIONS"]
    bucket = options.get("bucket_name")
    return f"s3://{bucket}/{options['location']}" if bucket else str(options["location"])


@contextmanager
def _storage_errors(verb: str) -> Iterator[None]:
    try:
        yield
    # A folder, the network and a bucket's permissions each fail with their own library's errors.
    except Exception as error:
        raise InputError(f"SECONDGUESS_STORAGE: cannot {verb} there: {first_line(error)}") from None
