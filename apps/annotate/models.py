import secrets

from django.db import models

from apps.studies.models import Card, Seat

# No vowels, so no words, and nothing that is easily misread.
_CODE_ALPHABET = "BCDFGHJKMNPQRTVWX346789"


def new_pseudonym() -> str:
    # The letter keeps a spreadsheet from reading a pseudonym as a number.
    return "a" + secrets.token_hex(6)


def new_completion_code() -> str:
    return "".join(secrets.choice(_CODE_ALPHABET) for _ in range(8))


class Annotator(models.Model):
    seat = models.ForeignKey(Seat, models.PROTECT, related_name="annotators")
    pseudonym = models.CharField(max_length=20, unique=True, default=new_pseudonym)
    ticket = models.CharField(max_length=32, unique=True)
    """From their consent form, so that sending it twice takes one seat."""
    completion_code = models.CharField(max_length=20, default=new_completion_code)
    consented_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.pseudonym


class Trial(models.Model):
    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="trials")
    position = models.PositiveIntegerField()
    card = models.ForeignKey(Card, models.PROTECT, related_name="trials")
    shown_at = models.DateTimeField(null=True)
    answer = models.PositiveIntegerField(null=True)
    answered_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["annotator", "position"], name="one_trial_a_position")
        ]

    def __str__(self) -> str:
        return f"{self.annotator}, trial {self.position}"
