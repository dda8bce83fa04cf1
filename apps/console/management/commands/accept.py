from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from apps.console import base
from apps.installation.models import InstallationState
from apps.server.database import migration_lock, prepare_database
from apps.server.secret_key import key_problem, key_remember
from apps.server.storage_marker import missing_files, storage_problem, storage_remember


class Command(base.ConsoleCommand):
    help = "Accept a new secret key or storage, which the server would otherwise refuse."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, help in [
            ("key", "use this secret key, although annotators' earlier links stop working"),
            ("storage", "use this storage, although it may lack uploads and saved models"),
        ]:
            base.add_json_option(actions.add_parser(name, help=help))

    def handle(self, *args: Any, action: str, json: bool, **options: Any) -> None:
        prepare_database()
        with migration_lock():
            accept = _accept_key if action == "key" else _accept_storage
            message, data = accept(InstallationState.load())
        if data["changed"]:
            self.log("If a server or a worker is running on this installation, restart it.")
        self.print_result(message, data, as_json=json)


def _accept_key(state: InstallationState) -> base.CommandResult:
    changed = bool(key_problem(state.key_fingerprint))
    key_remember(settings.SECRET_KEY)
    message = (
        "The database now expects this secret key. Personal links, annotators' own addresses and "
        "sign-ins from before no longer work. To undo that, go back to the earlier key and run "
        "this again."
    )
    return message if changed else "The secret key already matches the database.", {
        "changed": changed
    }


def _accept_storage(state: InstallationState) -> base.CommandResult:
    changed, missing = bool(storage_problem(state.storage_marker)), missing_files()
    if changed or not state.storage_marker:
        storage_remember()
    lead = (
        "The database now expects this storage."
        if changed
        else "The storage already matches the database."
    )
    found = "The storage has every upload and saved model."
    if missing:
        found = f"The storage lacks {len(missing):,} stored file(s), such as {missing[0]}."
    return f"{lead} {found}", {"changed": changed, "missing": missing}
