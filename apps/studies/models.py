import secrets

from django.db import models
from django.urls import reverse

from apps.classifiers.models import Classifier, Explanation


def new_join_code() -> str:
    return secrets.token_hex(10)


class Study(models.Model):
    """Written whole in one transaction, and never changed once it is open."""

    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=300)
    fingerprint = models.CharField(max_length=64)
    document = models.JSONField()
    """The study file, with its defaults filled in."""
    labels = models.JSONField()
    """The name shown for each class, in order."""
    consent = models.JSONField()
    """The consent page's paragraphs."""
    classifier = models.ForeignKey(Classifier, models.PROTECT, null=True)
    model_accuracy = models.FloatField()
    evaluated_rows = models.PositiveIntegerField()
    cautions = models.JSONField(default=list)
    """What the researcher should know before opening it."""
    join_code = models.CharField(max_length=40, unique=True, default=new_join_code)
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.slug

    @property
    def join_path(self) -> str:
        return reverse("annotate:join", args=[self.join_code])


class OwnModel(models.Model):
    """The model that one condition explains, in place of the study's."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="own_models")
    condition = models.CharField(max_length=40)
    classifier = models.ForeignKey(Classifier, models.PROTECT)
    accuracy = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "condition"], name="one_own_model")]

    def __str__(self) -> str:
        return f"{self.classifier} for {self.condition}"


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    row = models.PositiveIntegerField()
    texts = models.JSONField()
    gold = models.PositiveIntegerField()
    model_output = models.PositiveIntegerField()
    """Of the study's model. Answers are scored against their card's."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "row"], name="one_item_a_row")]

    def __str__(self) -> str:
        return f"row {self.row}"


class Card(models.Model):
    """An item as one condition shows it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="cards")
    condition = models.CharField(max_length=40)
    explanation = models.ForeignKey(Explanation, models.PROTECT, null=True)
    model_output = models.PositiveIntegerField()
    """Of the model that this condition explains."""
    content = models.JSONField()
    """All that the page is given about the item. `cards.make_card` keeps it blind."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "condition"], name="one_card_each")]

    def __str__(self) -> str:
        return f"{self.item} in {self.condition}"


class Questionnaire(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="questionnaires")
    question = models.CharField(max_length=40)
    condition = models.CharField(max_length=40)
    wording = models.JSONField()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "question", "condition"], name="one_each_cell")
        ]

    def __str__(self) -> str:
        return f"{self.question}, {self.condition}"


class Seat(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="seats")
    questionnaire = models.ForeignKey(Questionnaire, models.CASCADE, related_name="seats")
    number = models.PositiveIntegerField()
    """Seats are filled in this order."""
    card_ids = models.JSONField()
    """What its annotator sees, in order."""
    taken_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_seat_each")]

    def __str__(self) -> str:
        return f"seat {self.number}"
