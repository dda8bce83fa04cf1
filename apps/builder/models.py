from django.db import models

from apps.accounts.models import Project
from apps.jobs.models import Job


class ProjectModel(models.Model):
    """A model that was trained or chosen outside any study, with its report."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="project_models")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20)
    text = models.TextField()
    """The model's study file. A study that starts from it finds the model by the same settings."""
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
