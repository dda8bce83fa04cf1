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
