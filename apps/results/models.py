from django.db import models

from apps.studies.models import Study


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
