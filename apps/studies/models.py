import secrets
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import models
from django.urls import reverse

from apps.accounts.models import Project
from apps.classifiers.models import Explanation, StoredModel
from apps.corpora.readings import FileChange, changes_since
from apps.jobs.models import Job
from ml.pages.blocks.base import Block, parse_blocks
from ml.pages.page import PAGE_FORMAT, Instructions, PageContent
from ml.pages.phrases import complete_phrases
from ml.study.analysis_settings import AnalysisSettings
from ml.study.design import Design
from ml.study.documents import parse_document, restored_document, sorted_without_nulls
from ml.study.edit_settings import EditSettings
from ml.study.fieldwork import Checks, PageSettings, Recruiting
from ml.study.protocols.base import Protocol
from ml.study.schema import StudyFile
from ml.study.workload import ShownItem, Workload, built_workload

if TYPE_CHECKING:
    from ml.study.plan import Plan

# The alphabet has no vowels, so codes spell no words, and no characters that are easily misread.
_CODE_ALPHABET = "BCDFGHJKMNPQRTVWX346789"


def new_join_code() -> str:
    return secrets.token_hex(10)


def new_code() -> str:
    return "".join(secrets.choice(_CODE_ALPHABET) for _ in range(8))


class VisibleStudyManager(models.Manager["Study"]):
    def get_queryset(self) -> models.QuerySet["Study"]:
        return super().get_queryset().filter(purge_after=None)


class ListedStudy(models.Model):
    """How a study appears in researchers' lists. Annotators and exports see none of this."""

    name = models.CharField(max_length=100, default="")
    """The name that a researcher has given the study. If it is empty, the title is shown."""
    is_archived = models.BooleanField(default=False)

    class Meta:
        abstract = True


class Study(ListedStudy):
    """A built study.

    It is hidden until it is whole, and never changes what it shows once open.
    """

    class Admission(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.PROTECT, related_name="studies")
    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=300)
    fingerprint = models.CharField(max_length=64)
    fingerprint_slug = models.CharField(max_length=80, default="")
    """The slug that the fingerprint was computed with, if the study has since been renamed."""
    page_format = models.PositiveSmallIntegerField(default=PAGE_FORMAT)
    """The version of the marks and wording that the study was built with."""
    document = models.JSONField()
    """The study file, with its defaults filled in."""
    labels = models.JSONField()
    """The name shown for each class, in order."""
    consent = models.JSONField()
    """The consent page's parts, in Markdown."""
    classifier = models.ForeignKey(StoredModel, models.PROTECT, null=True)
    model_accuracy = models.FloatField(null=True)
    """The share of `evaluated_rows` that the model gets right, if they have gold labels."""
    evaluated_rows = models.PositiveIntegerField()
    cautions = models.JSONField(default=list)
    """Warnings for the researcher to read before opening the study."""
    provenance = models.JSONField(default=dict)
    """The `versions` of the software that built the study, and `hashes` of its data."""
    join_code = models.CharField(max_length=40, unique=True, default=new_join_code)
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True)
    planned_each = models.PositiveIntegerField(null=True)
    """The seats in each questionnaire on opening. Format 1 did not record that."""
    frozen_hash = models.CharField(max_length=64, default="")
    """The SHA-256 hash of the study as it was opened, which its preregistration states."""
    admission = models.CharField(max_length=10, choices=Admission, default=Admission.OPEN)
    """Whether new participants are admitted, once the study has been opened."""
    completion_code = models.CharField(max_length=80, default="")
    """The code that everyone gets. If it is empty, each person has their own."""
    return_code = models.CharField(max_length=80, default="")
    """The code for those who cannot finish, once the platform knows of it."""
    last_seat = models.PositiveIntegerField(default=0)
    """The number of the last seat on offer. Any beyond it are being added, or were taken back."""
    purge_after = models.DateTimeField(null=True)
    """Set while the study is hidden, to be written or deleted: when its rows may be deleted."""
    is_deleted = models.BooleanField(default=False)
    """Whether a researcher has deleted the hidden study. Only then may people's answers go."""

    objects = VisibleStudyManager()
    all_objects = models.Manager()  # noqa: DJ012

    def __str__(self) -> str:
        return self.slug

    @property
    def join_path(self) -> str:
        return reverse("annotate:join", args=[self.join_code])

    @property
    def seats_owner(self) -> str:
        """The owner name under which a job that adds seats is ordered."""
        return f"seats/{self.pk}"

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
    def has_replies(self) -> bool:
        """Whether a language model answered the items, or wrote their follow-ups."""
        return self.document["model"]["kind"] == "llm" or self.has_follow_ups

    @cached_property
    def has_follow_ups(self) -> bool:
        return self._table("edits").get("kind") == "llm"

    def is_built_from(self, fingerprint: str) -> bool:
        """Return whether building again would change nothing that can still be changed."""
        is_current = self.opened_at is not None or self.page_format == PAGE_FORMAT
        return self.fingerprint == fingerprint and is_current

    def is_built_to(self, plan: "Plan") -> bool:
        """Return whether this is the plan's study. One that format 1 opened keeps its defaults."""
        if self.fingerprint_slug:
            file = plan.study.file.model_copy(update={"slug": self.fingerprint_slug})
            plan = replace(plan, study=replace(plan.study, file=file))
        if self.is_built_from(plan.fingerprint()):
            return True
        return self.page_format == 1 and self.is_built_from(plan.format1_fingerprint())

    @cached_property
    def design(self) -> Design:
        return Design.model_validate(self._table("design"))

    @cached_property
    def protocol(self) -> Protocol:
        edits = EditSettings.model_validate(self._table("edits"))
        return self.design.make_protocol(seed=self.document["seed"], edits=edits)

    @cached_property
    def workload(self) -> Workload:
        items = [
            ShownItem(
                item.texts,
                item.options,
                item.is_learning,
                {card.condition: card.blocks for card in item.cards.all()},
            )
            for item in self.items.prefetch_related("cards")
        ]
        file = StudyFile.model_validate(restored_document(self.document))
        return built_workload(file, self.protocol, items)

    @cached_property
    def pages(self) -> PageSettings:
        return PageSettings.model_validate(self._table("pages"))

    @cached_property
    def analysis(self) -> AnalysisSettings:
        """The analysis plan that the study was built with, before any amendment."""
        return AnalysisSettings.model_validate(self._table("analysis"))

    @cached_property
    def checks(self) -> Checks:
        return Checks.model_validate(self._table("checks"))

    @cached_property
    def recruiting(self) -> Recruiting:
        return Recruiting.model_validate(self._table("recruiting"))

    @cached_property
    def phrases(self) -> dict[str, str]:
        return complete_phrases(self._table("phrases"))

    def _table(self, name: str) -> dict[str, Any]:
        return sorted_without_nulls(self.document.get(name) or {})


class Amendment(models.Model):
    """A change to an open study's analysis plan. None is ever deleted, so all are reported."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="amendments")
    settings = models.JSONField()
    """The whole of `[analysis]` from then on."""
    reason = models.TextField()
    finished = models.PositiveIntegerField()
    """The number of people who had finished by then."""
    by = models.CharField(max_length=150)
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"an amendment to {self.study}"


class Draft(ListedStudy):
    """A study file stored on the server. Building it writes the study with the same slug."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="drafts")
    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=300)
    text = models.TextField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    """The job of the draft's latest build."""
    notes = models.JSONField(default=list)
    """Warnings from reading the files in the last build."""
    readings = models.JSONField(default=list)
    """The `Reading` of each upload at the last build, or else when the draft was started."""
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
        """Whether the draft's present text has been built."""
        job = self.job
        return job is not None and job.state == Job.State.DONE and job.payload["text"] == self.text

    @property
    def has_unfinished_changes(self) -> bool:
        """Whether the editing pages have saved changes whose errors keep them out of the text."""
        edited = Draft.objects.filter(pk=self.pk, working_copy__draft_text=self.text)
        return edited.exclude(working_copy__text=self.text).exists()

    def file_changes(self) -> list[FileChange]:
        """Return the changes to the files since the build, which must be rebuilt to be opened."""
        if not self.is_built or not self.study or self.study.opened_at:
            return []
        return changes_since(self.readings, self.project_id, parse_document(self.text))


class ImportedStudy(ListedStudy):
    """A study that ran elsewhere. No other study may have its slug."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="imported_studies")
    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=300)
    bundle = models.BinaryField()
    """The bundle as it was imported. It never changes."""
    digest = models.CharField(max_length=64)
    is_simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    has_replies = models.BooleanField(default=False)
    """Whether the bundle has a language model's replies."""

    is_imported = True

    def __str__(self) -> str:
        return self.slug


class OwnModel(models.Model):
    """The model that one condition explains, in place of the study's."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="own_models")
    condition = models.CharField(max_length=40)
    classifier = models.ForeignKey(StoredModel, models.PROTECT, null=True)
    """The stored model, or None if its predictions came in a column."""
    accuracy = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "condition"], name="one_own_model")]

    def __str__(self) -> str:
        return f"the model for {self.condition}"


class Transcript(models.Model):
    """What a study's language models were asked, and what they replied.

    Each field is JSON of a class in `ml.study.prompting`, as text so that keys keep their order.
    """

    study = models.OneToOneField(Study, models.CASCADE, related_name="transcript")
    summary = models.TextField()
    exchanges = models.TextField()
    follow_ups = models.TextField()

    def __str__(self) -> str:
        return f"the transcript of {self.study}"


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    row = models.PositiveIntegerField()
    texts = models.JSONField()
    options = models.JSONField(default=list)
    """The item's own answer options, by class. An option that it lacks is empty."""
    gold = models.PositiveIntegerField(null=True)
    model_output = models.PositiveIntegerField(null=True)
    """The output of the study's model. Answers are scored against the card's output instead."""
    is_practice = models.BooleanField(default=False)
    is_learning = models.BooleanField(default=False)
    """Whether the item is studied with its answers, and never judged."""
    original = models.JSONField(null=True)
    """For an edited copy, the `texts`, `gold` and `model_output` of the row itself."""
    word = models.PositiveIntegerField(null=True)
    """The index of the word that a question points at."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "row"], name="one_item_a_row")]

    def __str__(self) -> str:
        return f"row {self.row}"


class Card(models.Model):
    """An item as one condition shows it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="cards")
    condition = models.CharField(max_length=40)
    explanation = models.ForeignKey(Explanation, models.PROTECT, null=True)
    model_output = models.PositiveIntegerField(null=True)
    """The output of the model that this condition explains."""
    confidence = models.FloatField(null=True)
    content = models.JSONField()
    """The card's `blocks` as JSON. `ml.study.cards` keeps them blinded."""
    unhidden = models.JSONField(null=True)
    """The blocks before the classes' names were hidden in them. Only the audit reads these."""
    measures = models.JSONField(null=True)
    """The `faithfulness`, `agreement` and `is_placebo` of the card's marked words, if it has any.

    Format 1 stored only a method's faithfulness, in the explanation.
    """

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "condition"], name="one_card_each")]

    def __str__(self) -> str:
        return f"{self.item} in {self.condition}"

    @cached_property
    def blocks(self) -> list[Block]:
        return parse_blocks(self.content)


class Questionnaire(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="questionnaires")
    question = models.CharField(max_length=40)
    condition = models.CharField(max_length=40)
    """The name of a condition, or `all` if each seat has every one."""
    content = models.JSONField(default=dict)
    """The questionnaire's `instructions`, as JSON."""

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "question", "condition"], name="one_each_cell")
        ]

    def __str__(self) -> str:
        return f"{self.question}, {self.condition}"

    @cached_property
    def instructions(self) -> Instructions:
        return Instructions.model_validate(self.content)


class Page(models.Model):
    """One of the pages that a questionnaire's seats are made of. `PlannedPage` has its fields."""

    questionnaire = models.ForeignKey(Questionnaire, models.CASCADE, related_name="pages")
    kind = models.CharField(max_length=20)
    part = models.PositiveSmallIntegerField(null=True)
    card = models.ForeignKey(Card, models.CASCADE, null=True, related_name="pages")
    beside = models.ForeignKey(Card, models.CASCADE, null=True, related_name="+")
    expected = models.PositiveIntegerField(null=True)
    phase = models.CharField(max_length=10, default="")
    number = models.PositiveIntegerField(default=0)
    count = models.PositiveIntegerField(default=0)
    content = models.JSONField()

    def __str__(self) -> str:
        return f"{self.kind} page {self.pk}"

    @cached_property
    def parsed(self) -> PageContent:
        return PageContent.model_validate(self.content)


class OfferedSeatManager(models.Manager["Seat"]):
    def get_queryset(self) -> models.QuerySet["Seat"]:
        return super().get_queryset().filter(number__lte=models.F("study__last_seat"))


class Seat(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="seats")
    questionnaire = models.ForeignKey(Questionnaire, models.CASCADE, related_name="seats")
    number = models.PositiveIntegerField()
    """The order in which seats are taken, among questionnaires that are equally full."""
    pages = models.JSONField(default=list)
    """A `SeatPage` for each page that the seat's annotator goes through, in order."""

    objects = OfferedSeatManager()
    all_objects = models.Manager()  # noqa: DJ012

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_seat_each")]

    def __str__(self) -> str:
        return f"seat {self.number}"
