import uuid

from django.db import models


class Queue(models.TextChoices):
    GPU = "gpu"
    """The queue for jobs that run a model. They use a GPU if there is one."""
    CPU = "cpu"
    EXPORT = "export"
    """The queue for jobs that a researcher's request waits for.

    `serve` runs it with or without Celery, so that no download waits for a build or for training.
    """


WORKER_QUEUES = (Queue.GPU.value, Queue.CPU.value)
"""The queues that Celery's workers take."""


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"
        """The job is suspended until the jobs that it asked for end.

        It occupies no worker, and then runs again from its start.
        """
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING, State.WAITING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    key = models.CharField(max_length=64, unique=True)
    """A digest of the kind and the payload, so that asking twice gives one job."""
    kind = models.CharField(max_length=40)
    title = models.CharField(max_length=80, default="")
    """The stage's name, as people see it. Jobs with one title take about equally long."""
    payload = models.JSONField()
    queue = models.CharField(max_length=8, choices=Queue)
    state = models.CharField(max_length=9, choices=State, default=State.QUEUED, db_index=True)

    attempt = models.PositiveIntegerField(default=0)
    """A fencing token that rises with each claim, so that a stalled worker's writes are refused."""
    failures = models.PositiveIntegerField(default=0)
    leased_until = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    awaits = models.CharField(max_length=80, default="")
    """The owner of the orders that this job last waited for."""
    worker = models.CharField(max_length=100, default="")
    """The machine and process of the latest attempt."""

    activity = models.CharField(max_length=80, default="")
    steps_done = models.PositiveIntegerField(default=0)
    steps = models.PositiveIntegerField(default=0)
    seconds_left = models.FloatField(null=True)
    """The estimated time left in the current activity."""
    error = models.TextField(default="")
    is_bad_input = models.BooleanField(default=False)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"


class Order(models.Model):
    """A study's request for a job.

    Studies share jobs, so a job is cancelled only when its last order is withdrawn.
    """

    job = models.ForeignKey(Job, models.CASCADE, related_name="orders")
    owner = models.CharField(max_length=80)
    """The study's slug, or for a model that is trained by itself, `model/` and its id."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "job"], name="ordered_once")]

    def __str__(self) -> str:
        return f"{self.job} for {self.owner}"
