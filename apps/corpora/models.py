from collections.abc import Collection
from functools import cached_property

from django.core.files.storage import default_storage
from django.db import models
from pydantic import TypeAdapter

from apps.accounts.models import Project
from apps.jobs.models import Job
from ml.data.files import NamedFile
from ml.data.labels import label_key
from ml.data.outline import Outline
from ml.data.table import Column
from ml.errors import InputError

_OUTLINE = TypeAdapter(Outline)
ENCODING_OPTION = "the upload's Encoding option"


class Upload(models.Model):
    """A file that a project's study files can name. Its contents never change."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="uploads")
    name = models.CharField(max_length=200)
    origin = models.CharField(max_length=300, default="")
    """The Hub data set that the file was copied from, if any."""
    stored = models.CharField(max_length=100, default="")
    """The file's path in the default storage. It is empty until a Hub data set is downloaded."""
    digest = models.CharField(max_length=64, default="")
    encoding = models.CharField(max_length=40, default="")
    """The encoding in which the file is read. If it is empty, the encoding is detected."""
    about = models.ForeignKey("self", models.CASCADE, null=True, related_name="companions")
    """For a file of explanations or predictions, the upload that holds their texts."""
    condition = models.CharField(max_length=40, default="")
    is_sample = models.BooleanField(default=False)
    """Whether the file is a template's sample data, which a language model wrote."""
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    summary = models.JSONField(null=True)
    """The result of reading the file: an `Outline`, or a summary of its explanations."""
    notes = models.JSONField(default=list)
    columns = models.JSONField(null=True)
    """The confirmed columns: a study file's `text`, `label`, `output` and `skip_labels`.

    `labels` has each class's value and name, as pairs.
    """
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_file_a_name")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def outline(self) -> Outline | None:
        return (
            _OUTLINE.validate_python(self.summary) if self.summary and not self.about_id else None
        )

    def count_labelled(self, column: Column | None, values: Collection[str]) -> int:
        """Return the number of rows that have one of these labels in a column."""
        columns, keys = self.outline.columns if self.outline else [], set(map(label_key, values))
        classes = next((each.classes for each in columns if each.key == column), None)
        return sum(count for value, count in classes or () if label_key(value) in keys)

    @property
    def encoding_warning(self) -> str | None:
        """The note that the file is not Unicode, which shows a line as it was read."""
        return next((note for note in self.notes if note.endswith(f"{ENCODING_OPTION}.")), None)

    @property
    def file(self) -> NamedFile:
        def content() -> bytes:
            if not self.stored or not default_storage.exists(self.stored):
                raise InputError(f"{self.name}: is not in the server's storage. Upload it again.")
            with default_storage.open(self.stored) as file:
                return file.read()

        return NamedFile(self.name, content, self.encoding or None)


class Corpus(models.Model):
    """An immutable set of examples, identified by a digest of its contents."""

    digest = models.CharField(max_length=64, unique=True)
    labels = models.JSONField()
    """A [value, name] pair for each class, in order."""

    def __str__(self) -> str:
        return self.digest[:12]


class CorpusRow(models.Model):
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="examples")
    row = models.PositiveIntegerField()
    texts = models.JSONField()
    label = models.PositiveIntegerField()

    class Meta:
        ordering = ["row"]
        constraints = [models.UniqueConstraint(fields=["corpus", "row"], name="one_example_a_row")]

    def __str__(self) -> str:
        return f"row {self.row}"
