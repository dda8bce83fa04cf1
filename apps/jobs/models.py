import uuid

from django.db import models


class Queue(models.TextChoices):
    GPU = "gpu"
    """Work that runs a model, on a GPU where there is one."""
    CPU = "cpu"


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    key = models.CharField(max_length=64, unique=True)
    """A digest of the work, so that asking twice gives one job."""
    kind = models.CharField(max_length=40)
    payload = models.JSONField()
    queue = models.CharField(max_length=8, choices=Queue)
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED, db_index=True)

    attempt = models.PositiveIntegerField(default=0)
    """Rises with each claim. Every write checks it, so a stalled worker's writes are void."""
    failures = models.PositiveIntegerField(default=0)
    leased_until = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)

    activity = models.CharField(max_length=40, default="")
    steps_done = models.PositiveIntegerField(default=0)
    steps = models.PositiveIntegerField(default=0)
    error = models.TextField(default="")
    is_bad_input = models.BooleanField(default=False)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"
