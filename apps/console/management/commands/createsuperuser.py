from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from apps.server.database import prepare_database


class Command(createsuperuser.Command):
    help = "Make an administrator's account, which has an owner's rights in every project."

    def execute(self, *args: Any, **options: Any) -> Any:
        prepare_database()
        return super().execute(*args, **options)
