"""The local copy of a study's state on Prolific. Money is in minor units, as in Prolific's API."""

from django.db import models
from django.utils import timezone

from apps.annotate.models import Annotator
from apps.studies.models import Study


class Listing(models.Model):
    study = models.OneToOneField(Study, models.PROTECT, related_name="listing")
    remote_id = models.CharField(max_length=100)
    status = models.CharField(max_length=40)
    currency = models.CharField(max_length=3)
    reward = models.PositiveIntegerField()
    minutes = models.PositiveIntegerField()
    places = models.PositiveIntegerField()
    synced_at = models.DateTimeField(null=True)
    sync_due_at = models.DateTimeField(default=timezone.now)
    """The earliest time at which an arrival at a full study triggers another sync."""
    sync_error = models.TextField(default="")

    def __str__(self) -> str:
        return self.remote_id


class Submission(models.Model):
    annotator = models.OneToOneField(Annotator, models.PROTECT, related_name="submission")
    remote_id = models.CharField(max_length=100)
    status = models.CharField(max_length=40)

    def __str__(self) -> str:
        return self.remote_id


class Bonus(models.Model):
    """A bonus payment. The row is committed before the request, since a repeated one pays twice."""

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="bonuses")
    name = models.CharField(max_length=80)
    amount = models.PositiveIntegerField()
    batch = models.CharField(max_length=100)
    """Prolific's id for the bulk payment that includes this bonus."""
    is_paid = models.BooleanField(default=False)
    """Whether the payment is confirmed. If False, the bonus may or may not have been paid."""
    sent_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "name"], name="one_bonus_each")]

    def __str__(self) -> str:
        return f"{self.name} for {self.annotator}"
