"""The help that `secondguess` prints with no command.

Django's own list would bury our commands among forty others.
"""

from django.core.management import load_command_class

from ml.versions import versions

GROUPS = {
    "Studies": ["demo", "study", "power", "prolific"],
    "Without a database": ["data", "model", "explain", "score", "check"],
    "The server": ["serve", "worker", "jobs", "createsuperuser", "account"],
    "Backup and restore": ["backup", "restore", "accept"],
}


def version() -> str:
    return f"secondguess {versions().get('secondguess', '(not installed)')}"


def overview() -> str:
    lines = [
        "Run human studies of whether explanations help people understand and use a text model."
    ]
    for title, names in GROUPS.items():
        lines += ["", f"{title}:"]
        lines += [f"  {n:17}{load_command_class('apps.console', n).help}" for n in names]
    more = (
        "For a command's options, run `secondguess COMMAND --help`.\nTo list Django's commands "
        "too, run `secondguess help --commands`."
    )
    return "\n".join([*lines, "", more])
