import secrets

from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.studies.models import Card, Seat, Study, new_code
from ml.pages.questions.label import ANSWER


def new_pseudonym() -> str:
    # The letter keeps a spreadsheet from reading a pseudonym as a number.
    return "a" + secrets.token_hex(6)


class AnnotatorQuerySet(models.QuerySet["Annotator"]):
    def seated(self) -> "AnnotatorQuerySet":
        """Keep those who fill a seat. Nothing else records that, so a lease needs no sweep."""
        return self.filter(
            Q(finished_at__isnull=False) | Q(lease_ends_at__gt=timezone.now()),
            exclusion="",
            is_released=False,
            screened_at=None,
            withdrawn_at=None,
        )


class Annotator(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="annotators")
    seat = models.ForeignKey(Seat, models.PROTECT, related_name="annotators")
    pseudonym = models.CharField(max_length=20, unique=True, default=new_pseudonym)
    ticket = models.CharField(max_length=32)
    """A random value from the consent form, so that sending it twice takes one seat."""
    platform_id = models.CharField(max_length=100, default="")
    person_key = models.CharField(max_length=100, default="")
    """The platform id in lower case, by which they are known again."""
    submission_id = models.CharField(max_length=100, default="")
    completion_code = models.CharField(max_length=80, default=new_code)

    consented_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    lease_ends_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    screened_at = models.DateTimeField(null=True)
    """When they ran out of tries at a comprehension check."""
    withdrawn_at = models.DateTimeField(null=True)
    commented_at = models.DateTimeField(null=True)
    debriefed_at = models.DateTimeField(null=True)
    redirected_at = models.DateTimeField(null=True)
    is_released = models.BooleanField(default=False)
    """Whether the platform has given their place to someone else."""

    comment = models.TextField(default="")
    median_seconds = models.FloatField(null=True)
    failed_checks = models.PositiveIntegerField(null=True)
    bonus_earned = models.PositiveIntegerField(default=0)
    """In pence or cents. It is set on finishing, and is still owed after a withdrawal."""
    flags = models.JSONField(default=list)
    exclusion = models.TextField(default="")
    """The reason for which they are excluded, or empty."""

    objects = AnnotatorQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "ticket"], name="one_seat_a_ticket"),
            models.UniqueConstraint(
                fields=["study", "person_key"],
                condition=~Q(person_key=""),
                name="one_seat_a_person",
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def status(self) -> str:
        if self.withdrawn_at:
            return "withdrawn"
        if self.screened_at:
            return "screened out"
        if self.finished_at:
            return "finished"
        is_here = self.lease_ends_at > timezone.now() and not self.is_released
        return "answering" if is_here else "incomplete"

    @property
    def minutes(self) -> float | None:
        """The minutes from consent to the last answer."""
        if self.finished_at is None:
            return None
        return round((self.finished_at - self.consented_at).total_seconds() / 60, 2)


class Trial(models.Model):
    """One annotator's visit to one of their seat's pages, with a copy of what scoring needs."""

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="trials")
    position = models.PositiveIntegerField()
    kind = models.CharField(max_length=20)
    card = models.ForeignKey(Card, models.PROTECT, related_name="trials", null=True)
    beside = models.ForeignKey(Card, models.PROTECT, related_name="+", null=True)
    """The card that stood beside `card`, where two were compared."""
    expected = models.PositiveIntegerField(null=True)
    """The right answer to a check, a practice item, or a page that can earn a bonus."""
    shown_at = models.DateTimeField(null=True)
    answered_at = models.DateTimeField(null=True)
    phase = models.CharField(max_length=10, default="")
    answers = models.JSONField(null=True)
    """The answer to each of the page's questions, by name. It is null until the page is sent."""
    signals = models.JSONField(null=True)
    """The counts for `checks.signals`, by name. It is null unless the browser reported them."""

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["annotator", "position"], name="one_trial_a_position")
        ]

    def __str__(self) -> str:
        return f"{self.annotator}, trial {self.position}"

    @property
    def answer(self) -> int | str | None:
        """The answer to the page's main question, if it has one."""
        return (self.answers or {}).get(ANSWER)

    @property
    def seconds(self) -> float | None:
        if self.shown_at and self.answered_at:
            return round((self.answered_at - self.shown_at).total_seconds(), 3)
        return None


class Decision(models.Model):
    """An exclusion or its undoing. None is ever deleted, so a paper can report them all."""

    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="decisions")
    excludes = models.BooleanField()
    reason = models.TextField()
    by = models.CharField(max_length=150)
    """A researcher's username, the command line, or the study's rules."""
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{'Excluded' if self.excludes else 'Included'} {self.annotator}"
