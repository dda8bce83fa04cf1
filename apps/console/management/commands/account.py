from argparse import ArgumentParser
from typing import Any

from apps.accounts.keys import invitation_create
from apps.accounts.models import Role
from apps.accounts.projects import project_get
from apps.accounts.services import researcher_get, reset_path
from apps.console import base
from apps.server.database import prepare_database


class Command(base.ConsoleCommand):
    help = "Print a link that invites a researcher, or lets one choose a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        inviting = actions.add_parser(
            "invite", help="print an invitation link, which works once and expires in a week"
        )
        base.add_project_option(inviting)
        roles = [name.lower() for name in Role.names]
        inviting.add_argument(
            "--role",
            choices=roles,
            default="editor",
            help="the researcher's role in the project; default: editor",
        )
        resetting = actions.add_parser(
            "reset", help="print a password reset link, which works once and expires in a day"
        )
        resetting.add_argument("username", metavar="USERNAME")
        for action in (inviting, resetting):
            base.add_json_option(action)

    def handle(self, *args: Any, action: str, json: bool, **options: Any) -> None:
        prepare_database(needs_key=action == "reset")
        if action == "invite":
            project, role = project_get(options["project"]), Role[options["role"].upper()]
            path = invitation_create(project=project, role=role, by=None)
        else:
            path = reset_path(researcher_get(options["username"]))
        link = base.origin() + path
        self.print_result(link, {"link": link, "path": path}, as_json=json)
