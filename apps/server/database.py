"""Creating, migrating and checking the database before a command uses it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from apps.installation.models import InstallationState
from ml.errors import InputError

from .secret_key import key_problem, key_remember
from .storage_marker import storage_problem, storage_remember

_ADVISORY_LOCK_ID = 0x5EC0_6E55


def prepare_database(*, needs_key: bool = False, needs_storage: bool = False) -> None:
    """Create or migrate the database, and refuse a secret key or a storage that is not its own.

    A server and its workers may all start at once, so this takes a lock.
    """
    with migration_lock():
        _migrate()
        _check_installation(needs_key, needs_storage)


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", interactive=False, verbosity=0)


def _check_installation(needs_key: bool, needs_storage: bool) -> None:
    """Check what a command needs, and remember it if this is the first command to need it.

    Nothing is remembered unless all is well, so a start that fails changes no later one.
    """
    state = InstallationState.load()
    problems = [
        needs_key and key_problem(state.key_fingerprint),
        needs_storage and storage_problem(state.storage_marker),
    ]
    if any(problems):
        raise InputError("\n".join(problem for problem in problems if problem))
    if needs_storage and not state.storage_marker:
        storage_remember()
    if needs_key and not state.key_fingerprint:
        key_remember(settings.SECRET_KEY)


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
