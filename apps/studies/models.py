import secrets
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from apps.accounts.models import Project
from apps.classifiers.models import Explanation, StoredModel
from apps.jobs.models import Job
from ml.study.design import Design
from ml.study.fieldwork import Checks, Pages, Recruiting
from ml.study.phrases import PHRASES
from ml.study.protocols.base import Protocol
from ml.study.workload import Workload, mean_words, workload_of

# No vowels, so no words, and nothing that is easily misread.
_CODE_ALPHABET = "BCDFGHJKMNPQRTVWX346789"


def new_join_code() -> str:
    return secrets.token_hex(10)


def new_code() -> str:
    return "".join(secrets.choice(_CODE_ALPHABET) for _ in range(8))


class Study(models.Model):
    """Written whole in one transaction. What it shows never changes once it is open."""

    class Admission(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.PROTECT, related_name="studies")
    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=300)
    fingerprint = models.CharField(max_length=64)
    document = models.JSONField()
    """The study file, with its defaults filled in."""
    labels = models.JSONField()
    """The name shown for each class, in order."""
    consent = models.JSONField()
    """The consent page's parts, in Markdown."""
    classifier = models.ForeignKey(StoredModel, models.PROTECT, null=True)
    model_accuracy = models.FloatField()
    evaluated_rows = models.PositiveIntegerField()
    cautions = models.JSONField(default=list)
    """What the researcher should know before opening it."""
    provenance = models.JSONField(default=dict)
    """The `versions` of the software that built it, and `hashes` of its data."""
    join_code = models.CharField(max_length=40, unique=True, default=new_join_code)
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True)
    admission = models.CharField(max_length=10, choices=Admission, default=Admission.OPEN)
    """Whether newcomers are let in, once it has been opened."""
    completion_code = models.CharField(max_length=80, default="")
    """For everyone. If it is empty, each person has their own."""
    return_code = models.CharField(max_length=80, default="")
    """For those who cannot finish, once the platform knows of it."""

    def __str__(self) -> str:
        return self.slug

    @property
    def join_path(self) -> str:
        return reverse("annotate:join", args=[self.join_code])

    @property
    def state(self) -> str:
        return self.admission if self.opened_at else "unopened"

    @cached_property
    def is_simulated(self) -> bool:
        return self.document.get("simulated", False)

    @cached_property
    def draft(self) -> "Draft | None":
        return Draft.objects.filter(project=self.project_id, slug=self.slug).first()

    @cached_property
    def design(self) -> Design:
        return Design.model_validate(self._given("design"))

    @cached_property
    def protocol(self) -> Protocol:
        return self.design.laid_out(seed=self.document["seed"])

    @property
    def workload(self) -> Workload:
        items = list(self.items.values_list("texts", "is_practice"))
        texts, practice = zip(*items, strict=True)
        return workload_of(self.protocol, sum(practice), mean_words(texts))

    @cached_property
    def pages(self) -> Pages:
        return Pages.model_validate(self._given("pages"))

    @cached_property
    def checks(self) -> Checks:
        return Checks.model_validate(self._given("checks"))

    @cached_property
    def recruiting(self) -> Recruiting:
        return Recruiting.model_validate(self._given("recruiting"))

    @cached_property
    def phrases(self) -> dict[str, str]:
        return PHRASES | self._given("phrases")

    def _given(self, table: str) -> dict[str, Any]:
        values = self.document.get(table, {})
        return {key: value for key, value in values.items() if value is not None}


class Draft(models.Model):
    """A study file that is kept here. Building it writes the study with its slug."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="drafts")
    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=300)
    text = models.TextField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    """Its latest build."""
    notes = models.JSONField(default=list)
    """What that guessed or skipped while reading."""
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.slug

    @cached_property
    def study(self) -> Study | None:
        return Study.objects.filter(project=self.project_id, slug=self.slug).first()

    @property
    def is_building(self) -> bool:
        return self.job is not None and self.job.state in Job.UNFINISHED

    @property
    def is_built(self) -> bool:
        """As it now stands."""
        job = self.job
        return job is not None and job.state == Job.State.DONE and job.payload["text"] == self.text


class ImportedStudy(models.Model):
    """A study that ran elsewhere. Its slug is no other study's."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="imported_studies")
    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=300)
    bundle = models.BinaryField()
    """As it came. It never changes."""
    digest = models.CharField(max_length=64)
    is_simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    is_imported = True

    def __str__(self) -> str:
        return self.slug


class OwnModel(models.Model):
    """The model that one condition explains, in place of the study's."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="own_models")
    condition = models.CharField(max_length=40)
    classifier = models.ForeignKey(StoredModel, models.PROTECT)
    accuracy = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "condition"], name="one_own_model")]

    def __str__(self) -> str:
        return f"{self.classifier} for {self.condition}"


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    row = models.PositiveIntegerField()
    texts = models.JSONField()
    gold = models.PositiveIntegerField(null=True)
    """No one has labelled a language model's edit."""
    model_output = models.PositiveIntegerField()
    """Of the study's model. Answers are scored against their card's."""
    is_practice = models.BooleanField(default=False)
    is_learning = models.BooleanField(default=False)
    """It is studied with its answers, and never judged."""
    original = models.JSONField(null=True)
    """If it is an edited copy, the `texts`, `gold` and `model_output` of the row itself."""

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
    """Or `all`, if each of its seats has every one."""
    wording = models.JSONField()
    parts = models.JSONField(default=list)
    """Each stretch of a seat's cards as a protocol's `Part`, with the `guide` that opens it.

    With none, a seat's cards are judged in one stretch.
    """
    comprehension = models.JSONField(default=list)
    """Each check's `question`, `choices` and `expected` choice."""
    practice = models.JSONField(default=list)
    """Each practice item's `card`, `expected` class and `feedback`."""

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
    """Among equally filled questionnaires, seats are taken in this order."""
    card_ids = models.JSONField()
    """What its annotator sees, in order."""
    attention = models.JSONField(default=list)
    """For each attention check, how many items come before it and the class that it asks for."""

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_seat_each")]

    def __str__(self) -> str:
        return f"seat {self.number}"
