"""Saved models, through Django's storage."""

import functools
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from ml.errors import InputError
from ml.hashing import folder_digest
from ml.models.base import Classifier, ModelKind
from ml.models.saving import MANIFEST, load_model, save_model


def checkpoint_folder(key: str) -> Path:
    """Where every attempt at one model keeps its progress. They all write the same things."""
    return settings.HOME / "checkpoints" / key


@contextmanager
def model_stored(model: Classifier, kind: ModelKind) -> Iterator[tuple[str, str]]:
    """Store a model and yield its folder and digest. If the block fails, the files are removed."""
    # Each attempt has its own folder, so a stalled one cannot write over its successor's.
    folder, names = f"models/{uuid.uuid4().hex}", []
    try:
        with tempfile.TemporaryDirectory(dir=settings.HOME) as scratch:
            save_model(model, kind, Path(scratch))
            files_digest = folder_digest(Path(scratch))
            for path in Path(scratch).iterdir():
                with path.open("rb") as file:
                    names.append(default_storage.save(f"{folder}/{path.name}", File(file)))
        yield folder, files_digest
    except BaseException:
        for name in [*names, folder]:
            default_storage.delete(name)
        raise


@functools.lru_cache(maxsize=1)
def model_open(folder: str) -> Classifier:
    """Load a stored model. The latest stays in memory for the jobs that follow."""
    if not default_storage.exists(f"{folder}/{MANIFEST}"):
        raise InputError(
            f"The saved model {default_storage.path(folder)} is missing. Every process that uses "
            "this database needs the same SECONDGUESS_HOME."
        )
    return load_model(default_storage.path(folder))
