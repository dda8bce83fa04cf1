from django.db import models

from apps.accounts.models import Project
from apps.corpora.readings import FileChange, changes_since
from apps.jobs.models import Job
from apps.studies.models import Draft
from ml.study.documents import parse_document


class ProjectModel(models.Model):
    """A model that was trained or chosen outside any study, with its report."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="project_models")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20)
    text = models.TextField()
    """The model's study file. A study that starts from it finds the model by the same settings."""
    readings = models.JSONField(default=list)
    """The `Reading` of each upload that the report was made from."""
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    accuracy = models.FloatField(null=True)
    report = models.TextField(default="")
    """The report as HTML, rendered from our own template."""
    report_files = models.BinaryField(default=b"")
    """The report's files, as a ZIP archive."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def file_changes(self) -> list[FileChange]:
        """Return the changes to the model's files since its report, which make it outdated."""
        if self.accuracy is None:
            return []
        return changes_since(self.readings, self.project_id, parse_document(self.text))


class WorkingCopy(models.Model):
    """What the editing pages last saved of a draft. Unlike the draft, it need not be valid."""

    draft = models.OneToOneField(Draft, models.CASCADE, related_name="working_copy")
    text = models.TextField()
    draft_text = models.TextField()
    """The draft's text after that save. If the draft now has another, it was saved elsewhere."""
    origin = models.TextField()
    """The draft's text before any of the changes that were made on the editing pages."""
    tab = models.CharField(max_length=32, default="")
    """The id of the loaded page that saved `text`."""
    author = models.CharField(max_length=150, default="")
    planning_inputs = models.JSONField(default=dict)
    """The gain, pay, fee and variance preset, as they were typed."""

    def __str__(self) -> str:
        return self.draft.slug

    @property
    def is_unfinished(self) -> bool:
        """Whether the text has errors that keep it out of the draft."""
        return self.text != self.draft_text


class SetAsideVersion(models.Model):
    """A version of a draft that conflicts with the saved one, kept until an editor decides."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="set_aside_versions")
    tab = models.CharField(max_length=32, default="")
    """The id of the loaded page whose saves are being set aside, if there is one."""
    author = models.CharField(max_length=150)
    base = models.TextField()
    """The text that its author changed."""
    text = models.TextField()
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.draft.slug}, by {self.author}"
