"""Queries for the progress and scoring state of studies."""

from collections import Counter
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from apps.accounts.access import projects_of
from apps.accounts.models import Researcher
from apps.annotate.models import Annotator, Decision
from apps.annotate.selectors import answered_items
from apps.studies.models import Amendment, ImportedStudy, Seat, Study

from .models import InterimLook
from .people import scored_people


def study_revision(study_id: int) -> int:
    """Return a counter that rises with every change to the scores other than a new answer."""
    people = Annotator.objects.filter(study=study_id)
    counts = people.aggregate(finished=Count("finished_at"), withdrawn=Count("withdrawn_at"))
    changes = [kind.objects.filter(study=study_id).count() for kind in (Amendment, InterimLook)]
    changes.append(Decision.objects.filter(annotator__study=study_id).count())
    return sum(counts.values()) + sum(changes)


def answer_count(study_id: int) -> int:
    return answered_items().filter(annotator__study=study_id).count()


def scoring_notes(study: Study) -> list[str]:
    """Return notes on whether excluded and unfinished participants are in the scores."""
    answers = answered_items().filter(annotator=OuterRef("pk"))
    people, notes = study.annotators.filter(Exists(answers)), []
    if excluded := people.exclude(exclusion="").count():
        notes.append(f"The scores leave out {_people(excluded, 'is', 'are')} excluded.")
    if unfinished := people.filter(exclusion="", finished_at=None).count():
        who = f"{_people(unfinished, 'has', 'have')} not finished"
        notes.append(
            f"The scores leave out {who}."
            if "incomplete" in study.checks.exclude
            else f"The scores include {who}. Each annotator counts equally, however few answers "
            "they gave."
        )
    return notes


def flag_counts(study: Study) -> tuple[Counter[str], int]:
    """Return how many scored people have each set of flags, and how many are scored in all."""
    people = scored_people(study).filter(Exists(answered_items().filter(annotator=OuterRef("pk"))))
    groups = people.values_list("flags").annotate(Count("pk"), first=Min("pk")).order_by("first")
    counts = Counter[str]()
    for flags, count, _ in groups:
        counts[" ".join(flags)] += count
    scored = counts.total()
    del counts[""]
    return counts, scored


def _people(count: int, one: str, several: str) -> str:
    return f"1 annotator who {one}" if count == 1 else f"{count} annotators who {several}"


def studies_readable_by(researcher: Researcher) -> list[Study | ImportedStudy]:
    """Return the built and imported studies, by slug, with only the fields that list them."""
    projects = projects_of(researcher)
    fields = ("slug", "title", "name", "is_archived", "project__is_archived")
    studies: list[Study | ImportedStudy] = [
        *Study.objects.filter(project__in=projects).select_related("project").only(*fields),
        *ImportedStudy.objects.filter(project__in=projects).select_related("project").only(*fields),
    ]
    return sorted(studies, key=lambda study: study.slug)


def studies_with_progress() -> QuerySet[Study]:
    def count(rows: QuerySet[Any]) -> Coalesce:
        # This is a subquery because a join would repeat the other count for each of its rows.
        own = rows.filter(study=OuterRef("pk")).order_by().values("study")
        return Coalesce(Subquery(own.annotate(count=Count("pk")).values("count")), 0)

    done = Annotator.objects.filter(finished_at__isnull=False, exclusion="", withdrawn_at=None)
    counts = {"seat_count": count(Seat.objects.all()), "finished": count(done)}
    return Study.objects.annotate(**counts).order_by("-created_at")
