"""The help that `secondguess` prints with no command.

Django's own list would bury our commands among forty others.
"""

from django.core.management import load_command_class

from ml.versions import versions

GROUPS = {
    "Studies": ["demo", "study", "power", "prolific"],
    "Without a database": ["data", "model", "explain", "score", "check"],
    "The server": ["serve", "worker", "jobs", "createsuperuser", "account"],
    "Moving it": ["backup", "restore", "accept"],
}


def version() -> str:
    return f"secondguess {versions().get('secondguess', '(not installed)')}"


def overview() -> str:
    lines = ["Find out whether a text classifier's explanations help people predict it."]
    for title, names in GROUPS.items():
        lines += ["", f"{title}:"]
        lines += [f"  {n:17}{load_command_class('apps.console', n).help}" for n in names]
    more = (
        "`secondguess COMMAND --help` says more. `secondguess help --commands` adds Django's own."
    )
    return "\n".join([*lines, "", more])
