from django.db import models

from apps.accounts.models import Project
from apps.corpora.readings import FileChange, changes_since
from apps.jobs.models import Job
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
