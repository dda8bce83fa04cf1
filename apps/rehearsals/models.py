from functools import cached_property

from django.db import models

from apps.studies.models import Study
from ml.rehearsal.gains import describe_gains


class Rehearsal(models.Model):
    """A copy of a study that is marked as simulated, and that scripts have answered."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="rehearsal")
    original_slug = models.SlugField(max_length=80)
    """The slug of the study that was copied. It is no foreign key, since building replaces that."""
    original_fingerprint = models.CharField(max_length=64)
    gains = models.JSONField(default=dict)
    """The planted gain of each condition that has one, as a proportion."""
    seed = models.PositiveIntegerField()
    annotators = models.PositiveIntegerField()
    """The number of scripts in each questionnaire."""

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"a rehearsal of {self.original_slug}"

    @cached_property
    def original(self) -> Study | None:
        """The study that now has the original's slug in this project, if any has."""
        return Study.objects.filter(project=self.study.project_id, slug=self.original_slug).first()

    @property
    def is_of_earlier_build(self) -> bool:
        built = (self.original_fingerprint, self.study.page_format)
        return not self.original or built != (self.original.fingerprint, self.original.page_format)

    @property
    def gains_phrase(self) -> str:
        return describe_gains(self.gains)
