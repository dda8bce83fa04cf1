from django.db import models


class Corpus(models.Model):
    """A set of examples, known by its contents and never changed."""

    digest = models.CharField(max_length=64, unique=True)
    labels = models.JSONField()
    """[value, name] for each class, in order."""

    def __str__(self) -> str:
        return self.digest[:12]


class Example(models.Model):
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="examples")
    row = models.PositiveIntegerField()
    texts = models.JSONField()
    label = models.PositiveIntegerField()

    class Meta:
        ordering = ["row"]
        constraints = [models.UniqueConstraint(fields=["corpus", "row"], name="one_example_a_row")]

    def __str__(self) -> str:
        return f"row {self.row}"
