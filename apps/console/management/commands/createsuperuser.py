from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from apps.console.database import prepare_database


class Command(createsuperuser.Command):
    help = "Make a researcher's account."

    def execute(self, *args: Any, **options: Any) -> Any:
        prepare_database()
        return super().execute(*args, **options)
