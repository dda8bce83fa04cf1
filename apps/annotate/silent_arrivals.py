"""People, or scripts, who agreed to take part and have not sent a single page since."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef
from django.utils import timezone

from apps.jobs.steps import write_in_steps
from apps.studies.models import Study

from .models import Annotator, AnnotatorQuerySet, Trial

FLOOD_SIZE = 20
"""The number of silent arrivals from which Live points them out."""


@dataclass(frozen=True)
class SilentArrivals:
    holding: int
    """The number who hold a seat now."""
    lapsed: int

    def is_a_flood(self, seats: int) -> bool:
        """Return whether they hold many seats, or half of a small study's."""
        return self.holding >= max(3, min(FLOOD_SIZE, seats / 2))


def silent_arrivals(study: Study) -> AnnotatorQuerySet:
    sent = Trial.objects.filter(annotator=OuterRef("pk"), answers__isnull=False)
    unfinished = Annotator.objects.filter(study=study, finished_at=None, withdrawn_at=None)
    return unfinished.filter(~Exists(sent))


def silent_arrivals_count(study: Study) -> SilentArrivals:
    holding = silent_arrivals(study).seated().count()
    return SilentArrivals(holding, max(0, silent_arrivals(study).count() - holding))


def silent_arrivals_clear(study: Study) -> str:
    """Free their seats, and say so. Nothing is deleted, so a real person can still finish."""
    holding, cleared = silent_arrivals(study).seated(), list[int]()
    write_in_steps(
        list(holding.values_list("pk", flat=True)),
        lambda keys: cleared.append(
            holding.filter(pk__in=keys).update(lease_ends_at=timezone.now())
        ),
    )
    return (
        f"Freed {sum(cleared):,} seat(s) that were held without an answer. Anyone who was only "
        "reading can still finish."
    )
