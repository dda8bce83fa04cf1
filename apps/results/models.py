import uuid

from django.db import models

from apps.accounts.models import Project
from apps.jobs.models import Job
from apps.studies.models import ImportedStudy, Study


class ScoreTable(models.Model):
    """A study's latest scores. They can always be made again from the answers."""

    study = models.OneToOneField(Study, models.CASCADE)
    analysis = models.JSONField()
    answers = models.PositiveIntegerField()
    revision = models.PositiveIntegerField(default=0)
    """The study's revision when scored.

    With `answers`, it shows whether the table is out of date.
    """

    def __str__(self) -> str:
        return f"scores of {self.study}"


class InterimLook(models.Model):
    """An interim analysis of a sequential study. It is kept as it was, whatever happens later."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="looks")
    number = models.PositiveSmallIntegerField()
    annotators = models.PositiveIntegerField()
    """The number of people who were analysed in each questionnaire."""
    tests = models.JSONField()
    """Each primary comparison's `LookTest`."""
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_look_each")]

    def __str__(self) -> str:
        return f"look {self.number} at {self.study}"


class StoredExport(models.Model):
    """A file that a job made from one or more studies, kept in the default storage.

    The row is written before the studies are read, so that a withdrawal finds even a file that is
    still being made. Backups lack the file, so a restored row counts for nothing.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    key = models.CharField(max_length=64, db_index=True)
    """A digest of what was asked for, which every version of the file shares."""
    slugs = models.TextField()
    """The studies' slugs, each with a space before and after it."""
    follows_answers = models.BooleanField()
    fingerprint = models.CharField(max_length=64, default="")
    """The digest of the studies' state, or empty if that changed while the file was made."""
    read_at = models.DateTimeField(null=True)
    """When the job began to read the studies. It is null until the file is whole."""
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"export {self.pk}"


class BundleImport(models.Model):
    """The import of a bundle that was uploaded on the page."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="bundle_imports")
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    upload = models.CharField(max_length=100, default="")
    """The uploaded file's path in the default storage, until the job has ended."""
    outcome = models.JSONField(null=True)
    """The job's result: the study's `slug`, and the bundle's tables that are `differing`."""
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"import {self.pk}"


class StoredBundle(models.Model):
    """An imported bundle. It gets its study once all of its parts are written."""

    study = models.OneToOneField(ImportedStudy, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"bundle {self.pk}"


class BundlePart(models.Model):
    """A piece of an imported bundle, small enough to be written in a moment."""

    bundle = models.ForeignKey(StoredBundle, models.CASCADE, related_name="parts")
    number = models.PositiveIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bundle", "number"], name="one_part_each")]

    def __str__(self) -> str:
        return f"part {self.number} of bundle {self.bundle_id}"
