from django.db import models

from apps.corpora.models import Corpus


class StoredModel(models.Model):
    """A saved model. The row is written only once all its files are stored."""

    key = models.CharField(max_length=64, unique=True)
    """A digest of the model's settings, labels, training data and seed."""
    settings = models.JSONField()
    folder = models.CharField(max_length=100)
    """The folder that holds the model's files, in the default storage."""
    files_digest = models.CharField(max_length=64)
    model_hash = models.CharField(max_length=64)
    """A hash of what determines the outputs. Unlike `files_digest`, it ignores label names."""
    history = models.JSONField(default=list)
    """The metrics of each training epoch, as [name, value] pairs."""
    prompt = models.JSONField(null=True)
    """A language model's `labels` and worked `examples`. Its `folder` serves all its prompts."""
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.settings['kind']} {self.model_hash[:12]}"


class Predictions(models.Model):
    classifier = models.ForeignKey(StoredModel, models.CASCADE)
    corpus = models.ForeignKey(Corpus, models.CASCADE)
    outputs = models.JSONField()
    """The predicted class of each example, in the order of their rows."""
    confidences = models.JSONField(null=True)
    """The probability of each predicted class. Format 1 did not store these."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["classifier", "corpus"], name="predicted_once")
        ]

    def __str__(self) -> str:
        return f"{self.classifier} on {self.corpus}"


class StoredEvaluation(models.Model):
    classifier = models.ForeignKey(StoredModel, models.CASCADE)
    corpus = models.ForeignKey(Corpus, models.CASCADE)
    content = models.TextField()
    """The kind's evaluation as JSON, stored as text so that its keys keep their order."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["classifier", "corpus"], name="evaluated_once")
        ]

    def __str__(self) -> str:
        return f"{self.classifier} on {self.corpus}"


class Explanation(models.Model):
    key = models.CharField(max_length=64, unique=True)
    """A digest of the model's hash, the method, its settings and seed, the texts and the class."""
    classifier = models.ForeignKey(StoredModel, models.CASCADE)
    texts = models.JSONField()
    content = models.JSONField()
    """The result of `Method.explain`, with the method, settings, seed and model's hash."""

    def __str__(self) -> str:
        return f"{self.content['method']} {self.key[:12]}"


class StoredFaithfulness(models.Model):
    """The faithfulness of one item's uploaded word scores, or of its selected words."""

    key = models.CharField(max_length=64, unique=True)
    """A digest of the model's hash, the texts, the class, the scores and the seed."""
    measures = models.JSONField(null=True)
    """The result of `faithfulness_of_given`, which is None if the model read no word."""

    def __str__(self) -> str:
        return self.key[:12]


class Substitutions(models.Model):
    """A masked language model's edits of a corpus."""

    key = models.CharField(max_length=64, unique=True)
    """A digest of the model, its settings and seed, and the corpus."""
    edits = models.JSONField()
    """The edits, each as its original's row and its own texts."""

    def __str__(self) -> str:
        return self.key[:12]


class PromptResult(models.Model):
    """A language model's answer to one input, or its follow-ups of one."""

    key = models.CharField(max_length=64, unique=True)
    """A digest of the model's hash, the request and the input."""
    content = models.JSONField()

    def __str__(self) -> str:
        return self.key[:12]


class PaidReply(models.Model):
    """A reply from the endpoint. It is stored as it arrives, so that it is paid for only once."""

    key = models.CharField(max_length=64, unique=True)
    """A digest of the model's name and the prompt."""
    content = models.JSONField()

    def __str__(self) -> str:
        return self.key[:12]


class EndpointUsage(models.Model):
    """What was sent to the endpoint on one day (UTC). A call in flight counts at its most."""

    day = models.DateField(unique=True)
    calls = models.PositiveIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.calls} calls on {self.day}"
