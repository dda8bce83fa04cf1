import os
import zipfile
import zlib
from pathlib import Path

from django.conf import settings
from django.core.exceptions import SuspiciousOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from apps.installation.models import InstallationState
from apps.server.database import migration_lock
from apps.server.secret_key import key_remember
from apps.server.storage_marker import storage_remember
from ml.errors import InputError, first_line
from ml.progress import Progress

from . import tables
from .manifest import SECRET_KEY_FILE, Manifest, read_manifest

_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError)
_DATA_ERRORS = (DataError, IntegrityError, SuspiciousOperation, ValidationError)


def restore(path: Path, progress: Progress) -> dict[str, int]:
    """Restore a backup into an empty installation. After a failure, the database is still empty."""
    try:
        with zipfile.ZipFile(path) as archive, migration_lock():
            manifest, key = read_manifest(path, archive), archive.read(SECRET_KEY_FILE).decode()
            _check_destination(path, key)
            _restore_files(archive, manifest.files, progress)
            _restore_rows(archive, manifest, key, progress)
            call_command("migrate", interactive=False, verbosity=0)
            key_remember(key)
            storage_remember()
            InstallationState.store(backed_up_at=manifest.made_at)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}.") from None
    except (*_ARCHIVE_ERRORS, *_DATA_ERRORS) as error:
        raise InputError(f"{path}: is not a whole backup: {first_line(error)}") from None
    return {"rows": sum(manifest.rows.values()), "files": len(manifest.files)}


def _check_destination(path: Path, key: str) -> None:
    if os.environ.get("SECONDGUESS_SECRET_KEY") and key != settings.SECRET_KEY:
        raise InputError(
            f"SECONDGUESS_SECRET_KEY is not the backup's, so annotators' links would break. Set it "
            f"to the contents of {SECRET_KEY_FILE} in {path}, or unset it."
        )
    nodes = tables.latest_migrations(MigrationLoader(connection).applied_migrations)
    if nodes and any(model._base_manager.exists() for model in tables.models_at(nodes)):
        raise InputError(
            "This database is not empty, and restoring never overwrites. Point SECONDGUESS_HOME "
            "or DATABASE_URL at a new one."
        )


def _restore_files(archive: zipfile.ZipFile, names: list[str], progress: Progress) -> None:
    for done, name in enumerate(names):
        progress("files", done, len(names))
        # Reading the file verifies its checksum, so that a damaged copy cannot replace a good one
        # in a shared storage.
        with archive.open(f"files/{name}") as member:
            while member.read(2**20):
                pass
        size = archive.getinfo(f"files/{name}").file_size
        if default_storage.exists(name) and default_storage.size(name) == size:
            continue
        default_storage.delete(name)
        with archive.open(f"files/{name}") as member:
            default_storage.save(name, File(member))


def _restore_rows(
    archive: zipfile.ZipFile, manifest: Manifest, key: str, progress: Progress
) -> None:
    nodes, loader = manifest.migrations, MigrationLoader(connection)
    wanted = {node for leaf in nodes for node in loader.graph.forwards_plan(leaf)}
    if later := [
        node for node in tables.latest_migrations(loader.applied_migrations) if node not in wanted
    ]:
        MigrationExecutor(connection).migrate([(app, None) for app, _ in later])
    MigrationExecutor(connection).migrate(nodes)
    models = tables.models_at(nodes)
    # Both databases check foreign keys only at the commit, so tables can load in any order.
    with transaction.atomic():
        for done, model in enumerate(models):
            progress("tables", done, len(models))
            with archive.open(name := tables.archive_name(model)) as member:
                if tables.load_rows(model, member) != manifest.rows[name]:
                    raise ValueError(f"{name} has lost rows")
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
        if key != settings.SECRET_KEY:
            (settings.HOME / "secret_key").write_text(key)
