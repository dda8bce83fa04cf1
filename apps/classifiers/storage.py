"""Saved models, through Django's storage: a folder that the machines share, or a bucket."""

import json
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import Error
from filelock import FileLock

from apps.installation.disk import check_room
from ml.errors import InputError, first_line
from ml.hashing import folder_digest
from ml.models.base import Classifier, ModelKind
from ml.models.resident import resident_model
from ml.models.saving import MANIFEST, load_model, save_model


def check_storage() -> None:
    """Check that the storage is writable, so that training does not fail at its end."""
    try:
        default_storage.delete(default_storage.save(f"probe-{uuid.uuid4().hex}", ContentFile(b"?")))
    # A folder, the network and a bucket's permissions each fail with their own library's errors.
    except Exception as error:
        raise InputError(f"SECONDGUESS_STORAGE: cannot write there: {first_line(error)}") from None


def checkpoint_folder(key: str) -> Path:
    """Return the folder for a model's training checkpoints, unless the disk is too full to train.

    Attempts can share it, because training is deterministic and they write the same contents.
    """
    check_room(settings.HOME)
    return settings.HOME / "checkpoints" / key


@contextmanager
def model_stored(model: Classifier, kind: ModelKind) -> Iterator[tuple[str, str]]:
    """Store a model and yield its folder and digest. If the block fails, the files are removed."""
    # Each attempt has its own folder, so a stalled one cannot write over its successor's.
    folder, names = f"models/{uuid.uuid4().hex}", []
    try:
        with tempfile.TemporaryDirectory(dir=settings.HOME) as scratch:
            check_room(settings.HOME)
            save_model(model, kind, Path(scratch))
            files_digest = folder_digest(Path(scratch))
            for path in Path(scratch).iterdir():
                with path.open("rb") as file:
                    names.append(default_storage.save(f"{folder}/{path.name}", File(file)))
        yield folder, files_digest
    except Error:
        # After a database error the row may still have been committed, so the files must stay.
        raise
    except BaseException:
        for name in [*names, folder]:
            with suppress(Exception):
                default_storage.delete(name)
        raise


def model_open(folder: str, files_digest: str) -> Classifier:
    """Load a stored model. The latest stays in memory for the jobs that follow."""
    return resident_model((folder, files_digest), lambda: _load(folder, files_digest))


def _load(folder: str, files_digest: str) -> Classifier:
    if isinstance(default_storage, FileSystemStorage):
        path = Path(default_storage.path(folder))
        _check_digest(path, folder, files_digest)
    else:
        path = _cached_download(folder, files_digest)
    return load_model(path)


def model_json(folder: str, name: str) -> Any:
    """Read one JSON file of a stored model, without loading the model."""
    if not default_storage.exists(f"{folder}/{name}"):
        raise _missing(folder)
    with default_storage.open(f"{folder}/{name}") as file:
        try:
            return json.load(file)
        except ValueError:
            raise _changed(folder) from None


def _cached_download(folder: str, files_digest: str) -> Path:
    """Download a model into the cache that this machine's workers share, and return its folder."""
    path = settings.HOME / "cache" / files_digest
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.is_dir() or folder_digest(path) != files_digest:
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir()
            for name in default_storage.listdir(folder)[1]:
                check_room(path, default_storage.size(f"{folder}/{name}"))
                target = path / Path(name).name
                with default_storage.open(f"{folder}/{name}") as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            _check_digest(path, folder, files_digest)
    return path


def _check_digest(path: Path, folder: str, files_digest: str) -> None:
    if not (path / MANIFEST).is_file():
        raise _missing(folder)
    if folder_digest(path) != files_digest:
        raise _changed(folder)


def _missing(folder: str) -> InputError:
    return InputError(
        f"The saved model {folder} is missing. Every process that uses this database needs "
        "the same SECONDGUESS_STORAGE, which by default is in SECONDGUESS_HOME."
    )


def _changed(folder: str) -> InputError:
    return InputError(
        f"The files of the saved model {folder} have changed since they were stored. Restore "
        "them in SECONDGUESS_STORAGE, which by default is in SECONDGUESS_HOME."
    )
