from django.db import models

from apps.corpora.models import Corpus, Example


class Classifier(models.Model):
    """A saved model. The row is written only once all its files are stored."""

    key = models.CharField(max_length=64, unique=True)
    """A digest of its settings, labels, training data and seed."""
    settings = models.JSONField()
    folder = models.CharField(max_length=100)
    """In the default storage."""
    files_digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.settings['kind']} {self.files_digest[:12]}"


class Predictions(models.Model):
    classifier = models.ForeignKey(Classifier, models.CASCADE)
    corpus = models.ForeignKey(Corpus, models.CASCADE)
    outputs = models.JSONField()
    """A class for each example, in the order of their rows."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["classifier", "corpus"], name="predicted_once")
        ]

    def __str__(self) -> str:
        return f"{self.classifier} on {self.corpus}"


class Explanation(models.Model):
    classifier = models.ForeignKey(Classifier, models.CASCADE)
    example = models.ForeignKey(Example, models.CASCADE)
    method_key = models.CharField(max_length=64)
    """A digest of the method's name and settings."""
    content = models.JSONField()
    """As `Method.explain` returns it, with the method, settings and seed."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["classifier", "example", "method_key"], name="explained_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.content['method']} of {self.example}"
