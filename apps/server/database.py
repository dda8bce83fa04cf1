"""Creating and migrating the database before a command uses it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from ml.errors import InputError

_ADVISORY_LOCK_ID = 0x5EC0_6E55


def prepare_database() -> None:
    """Create or migrate the database.

    A server and its workers may all start at once, so this takes a lock.
    """
    with migration_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)


@contextmanager
def migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"):
            _connect()
            yield
        return
    _connect()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK_ID])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK_ID])


def _connect() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"Cannot open the database; check DATABASE_URL. {cause}") from None
