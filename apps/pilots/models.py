from pathlib import PurePath

from django.db import models

from apps.jobs.models import Job
from apps.studies.models import Card, Study


class Pilot(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="pilots")
    source = models.CharField(max_length=500)
    """The model's Hub name or folder, or its name at the endpoint."""
    at_endpoint = models.BooleanField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    """The job of the latest run that was started from the pages."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "source", "at_endpoint"], name="one_pilot_each"
            )
        ]

    def __str__(self) -> str:
        return self.model

    @property
    def model(self) -> str:
        """Return the model's name, without the server's folders."""
        is_a_folder = not self.at_endpoint and PurePath(self.source).is_absolute()
        return PurePath(self.source).name if is_a_folder else self.source

    @property
    def owner(self) -> str:
        """Return the owner name under which this pilot's jobs are ordered."""
        return f"pilot/{self.pk}"

    @property
    def is_done(self) -> bool:
        return self.replies.exists() and not self.replies.filter(is_given=False).exists()


class Reply(models.Model):
    """One card as a prompt, and what the model wrote."""

    pilot = models.ForeignKey(Pilot, models.CASCADE, related_name="replies")
    question = models.CharField(max_length=40)
    card = models.ForeignKey(Card, models.CASCADE, related_name="+")
    phase = models.CharField(max_length=10)
    prompt = models.TextField()
    choices = models.JSONField(default=list)
    """The valid replies, each with its answer. If there are none, the label names are valid."""
    key = models.CharField(max_length=64, db_index=True)
    """A digest of the prompt, so that one which several conditions share is asked only once."""
    is_given = models.BooleanField(default=False)
    status = models.CharField(max_length=12, default="answered")
    """One of `Status`. Whether an answered reply is readable is decided when it is reported."""
    text = models.TextField(default="")
    """The reply, or the endpoint's reason for refusing."""
    decoding = models.JSONField(default=dict)
    """The decoding settings that were really used."""

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.pilot} on {self.card}"
