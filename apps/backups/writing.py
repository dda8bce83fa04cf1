import logging
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from apps.installation.disk import check_room
from apps.installation.models import InstallationState
from ml.errors import InputError, errors_about
from ml.folders import writing_to
from ml.progress import Progress
from ml.versions import versions

from . import tables
from .manifest import FORMAT, MANIFEST, SECRET_KEY_FILE, Manifest

logger = logging.getLogger(__name__)

_FOLDERS = ("models", "uploads")


def backup(path: Path, progress: Progress) -> dict[str, int]:
    """Write a backup. The file appears atomically, and only its owner can read it."""
    if path.exists():
        raise InputError(f"{path}: exists already. Choose another name, or move it.")
    started_at = timezone.now()
    with writing_to(path.parent), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        (unfinished := Path(scratch) / "backup").touch(mode=0o600)
        with (
            errors_about(path),
            zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            counts = _write(archive, path.parent, started_at, progress)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)
    try:
        InstallationState.store(backed_up_at=started_at)
    except Error as error:
        # A database that takes no more writes is the one that most needs its backup.
        logger.warning("The backup is whole, but the database could not note it: %s", error)
    return counts


def _write(
    archive: zipfile.ZipFile, destination: Path, started_at: datetime, progress: Progress
) -> dict[str, int]:
    nodes, rows = tables.latest_migrations(MigrationLoader(connection).applied_migrations), {}
    models = tables.models_at(nodes)
    with tables.read_snapshot():
        for done, model in enumerate(models):
            progress("tables", done, len(models))
            check_room(destination)
            with archive.open(name := tables.archive_name(model), "w", force_zip64=True) as member:
                rows[name] = sum(bool(member.write(line)) for line in tables.dump_rows(model))
    # Files are listed after the rows are read, since a file is stored before any row refers to it.
    names = [name for folder in _FOLDERS for name in _stored_files(folder)]
    for done, name in enumerate(listed := list(names)):
        progress("files", done, len(listed))
        try:
            file = default_storage.open(name)
        except FileNotFoundError:
            logger.warning("%s was deleted during the backup, so the backup lacks it.", name)
            names.remove(name)
            continue
        with file:
            check_room(destination, file.size)
            # Files are stored uncompressed, because model weights hardly compress.
            with archive.open(zipfile.ZipInfo(f"files/{name}"), "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member)
    archive.writestr(SECRET_KEY_FILE, settings.SECRET_KEY)
    manifest = Manifest(
        format=FORMAT,
        migrations=nodes,
        rows=rows,
        files=names,
        made_at=started_at.isoformat(),
        versions=versions(),
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
    return {"rows": sum(rows.values()), "files": len(names)}


def _stored_files(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (f"{folder}/{name}" for name in sorted(files))
        for name in sorted(folders):
            yield from _stored_files(f"{folder}/{name}")
