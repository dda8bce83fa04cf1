"""Issued links, and a study's state on Prolific. Money is in minor units, as in Prolific's API."""

from django.db import models
from django.utils import timezone

from apps.annotate.models import Annotator
from apps.studies.models import Study


class LinkBatch(models.Model):
    """The ids of personal links that were issued together."""

    join_code = models.CharField(max_length=40)
    """The study's join code. Like the links, it outlasts the rebuilding of an unopened study."""
    key = models.CharField(max_length=64)
    """A digest of the request, so that a form that is sent twice issues one batch."""
    ids = models.JSONField()
    by = models.CharField(max_length=150)
    issued_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["join_code", "key"], name="one_batch_a_request")
        ]

    def __str__(self) -> str:
        return f"{len(self.ids)} links"


class Listing(models.Model):
    study = models.OneToOneField(Study, models.PROTECT, related_name="listing")
    remote_id = models.CharField(max_length=100)
    status = models.CharField(max_length=40)
    currency = models.CharField(max_length=3)
    reward = models.PositiveIntegerField()
    minutes = models.PositiveIntegerField()
    places = models.PositiveIntegerField()
    project = models.CharField(max_length=100, default="")
    """The id of the listing's project on Prolific."""
    description = models.TextField(default="")
    """The researcher's own description, or empty for the standard one."""
    synced_at = models.DateTimeField(null=True)
    sync_due_at = models.DateTimeField(default=timezone.now)
    """The earliest time at which an arrival at a full study triggers another sync."""
    sync_error = models.TextField(default="")

    def __str__(self) -> str:
        return self.remote_id

    @property
    def is_draft(self) -> bool:
        return self.status in ("", "UNPUBLISHED")


class Submission(models.Model):
    annotator = models.OneToOneField(Annotator, models.PROTECT, related_name="submission")
    remote_id = models.CharField(max_length=100)
    status = models.CharField(max_length=40)
    approval_sent_at = models.DateTimeField(null=True)
    """When Prolific accepted a request to approve it. The status changes some time later."""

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


class Spending(models.Model):
    """A researcher's confirmation of a cost. The row is committed before any money is spent."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="spendings")
    key = models.CharField(max_length=100)
    """Identifies the terms and the attempt, so that one confirmation spends once."""
    summary = models.TextField()
    """The cost as it was shown."""
    outcome = models.TextField(default="")
    """What came of it. It is empty until Prolific has answered."""
    by = models.CharField(max_length=150)
    """A researcher's username, or the command line."""
    confirmed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="confirmed_once")]

    def __str__(self) -> str:
        return self.summary
