from typing import Any, Self

from django.db import models


class InstallationState(models.Model):
    """The one row in which a database remembers its installation. Backups leave it out."""

    key_fingerprint = models.CharField(max_length=64, default="")
    """A one-way digest of the secret key. It is empty until a command has needed the key."""
    storage_marker = models.CharField(max_length=64, default="")
    """The name of the file that identifies the storage. It is empty until that was needed."""
    backed_up_at = models.DateTimeField(null=True)
    """The moment that the latest successful backup holds."""
    probed_at = models.DateTimeField(null=True)
    """When the health check last tried a write."""
    model_speed = models.JSONField(null=True)
    """The `device` and the `flops_per_second` of the latest predictions that were worth timing."""

    def __str__(self) -> str:
        return "the installation's state"

    @classmethod
    def load(cls) -> Self:
        return cls.objects.filter(pk=1).first() or cls()

    @staticmethod
    def store(**fields: Any) -> None:
        """Set these fields and no others, in one statement."""
        InstallationState.objects.bulk_create(
            [InstallationState(pk=1, **fields)],
            update_conflicts=True,
            update_fields=list(fields),
            unique_fields=["pk"],
        )
