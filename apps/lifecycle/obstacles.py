"""The reasons for which something cannot be archived, renamed or deleted yet.

Each function makes a fixed number of queries, since it also runs inside a transaction.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Project
from apps.annotate.models import Annotator
from apps.jobs.models import Job, Order
from apps.pilots.models import Pilot
from apps.recruiting.models import Bonus, Listing
from apps.recruiting.prolific.admission import RECRUITING_STATUSES
from apps.recruiting.prolific.syncing import PAID_STATUSES
from apps.studies.models import Study
from apps.studies.services import studies_exclusive_of
from ml.errors import InputError
from ml.study.documents import parse_document

from .study_sets import StudySet
from .wording import counted

_LINK_TEXTS = {
    "builder:build": "See the build",
    "fieldwork:live": "Go to its Live tab",
    "fieldwork:recruiting": "Go to its Recruiting tab",
    "pilots:pilots": "Go to its Pilot tab",
}
_PAID_BONUS = Exists(Bonus.objects.filter(annotator=OuterRef("pk"), is_paid=True))


class Obstacle(NamedTuple):
    text: str
    path: str = ""
    """The page on which the researcher can remove the obstacle."""
    link_text: str = ""


def refuse_if_any(obstacles: Iterable[Obstacle]) -> None:
    if texts := [obstacle.text for obstacle in obstacles]:
        raise InputError(" ".join(texts))


def fieldwork_obstacles(studies: StudySet) -> Iterator[Obstacle]:
    """Yield the ways in which annotators still depend on these studies."""
    running = studies.built.exclude(opened_at=None).exclude(admission=Study.Admission.CLOSED)
    for slug, state in running.values_list("slug", "admission"):
        yield _at("fieldwork:live", slug, f"The study “{slug}” is {state}. Close it first.")
    answering = studies.people.filter(
        finished_at=None,
        screened_at=None,
        withdrawn_at=None,
        is_released=False,
        lease_ends_at__gt=timezone.now(),
    )
    for slug, count in _counts_by_study(answering):
        who = counted(count, "annotator is", "annotators are")
        advice = "Wait until they finish, or until their seat expires."
        yield _at("fieldwork:live", slug, f"{who} still answering “{slug}”. {advice}")
    recruiting = Listing.objects.filter(study__in=studies.built, status__in=RECRUITING_STATUSES)
    for slug in recruiting.values_list("study__slug", flat=True):
        text = f"Prolific is still recruiting for “{slug}”. Stop it first."
        yield _at("fieldwork:recruiting", slug, text)
    for slug, count in _counts_by_study(_unpaid_on_prolific(studies)):
        who = counted(count, "annotator has", "annotators have")
        advice = "Approve their submissions, and then check Prolific again."
        text = f"{who} finished “{slug}” without being paid on Prolific. {advice}"
        yield _at("fieldwork:recruiting", slug, text)
    for slug, count in _counts_by_study(studies.people.filter(bonuses__is_paid=False)):
        bonuses = counted(count, "bonus", "bonuses")
        text = f"Prolific has not confirmed {bonuses} for “{slug}”. Settle the payment first."
        yield _at("fieldwork:recruiting", slug, text)


def work_obstacles(studies: StudySet) -> Iterator[Obstacle]:
    """Yield the builds, pilots and additions of seats that are under way."""
    advice = "Wait for that to finish, or cancel it."
    unfinished = Order.objects.filter(job__state__in=Job.UNFINISHED)
    owners = set(unfinished.values_list("owner", flat=True).distinct())
    drafts = studies.drafts.filter(job__state__in=Job.UNFINISHED)
    for slug in (from_pages := list(drafts.values_list("slug", flat=True))):
        yield _at("builder:build", slug, f"The study “{slug}” is being built. {advice}")
    for slug in sorted(owners & studies.slugs - {*from_pages}):
        yield Obstacle(f"The study “{slug}” is being built from the command line. {advice}")
    for study in studies.built.only("slug"):
        if study.seats_owner in owners:
            yield _at("fieldwork:live", study.slug, f"Seats are being added to “{study}”. {advice}")
    pilots = Pilot.objects.filter(study__in=studies.built)
    for pilot in pilots.annotate(slug=F("study__slug"), state=F("job__state")):
        if pilot.owner in owners or pilot.state in Job.UNFINISHED:
            text = f"A model pilot of “{pilot.slug}” is running. {advice}"
            yield _at("pilots:pilots", pilot.slug, text)


def model_obstacles(project: Project, ids: Iterable[int] | None = None) -> Iterator[Obstacle]:
    """Yield the project's models that are being trained or evaluated, or only those in `ids`."""
    working = project.project_models.filter(job__state__in=Job.UNFINISHED)
    working = working if ids is None else working.filter(pk__in=ids)
    for pk, name in working.values_list("pk", "name"):
        yield Obstacle(
            f"The model “{name}” is being trained or evaluated. Wait for that to finish, or cancel "
            "it.",
            reverse("builder:model", args=[project.slug, pk]),
            "See the model",
        )


def study_obstacles(study: StudySet) -> Iterator[Obstacle]:
    """Yield the reasons for which one study cannot be deleted yet."""
    yield from fieldwork_obstacles(study)
    yield from work_obstacles(study)
    built = studies_excluding_its_people(study)
    for other in built:
        if other.state != Study.Admission.CLOSED:
            yield Obstacle(
                f"The study “{other}” turns away everyone who took part in “{study.slug}”, and "
                f"needs their ids for that. Close or delete “{other}” first.",
                reverse("fieldwork:live", args=[other.slug]),
                f"See “{other}”",
            )
    for slug in sorted(_drafts_excluding_its_people(study) - {other.slug for other in built}):
        yield Obstacle(
            f"The draft “{slug}” is set to turn away everyone who took part in “{study.slug}”, and "
            "needs their ids for that. Change or delete that draft first.",
            reverse("builder:edit", args=[slug]),
            f"See “{slug}”",
        )


def project_obstacles(project: Project) -> Iterator[Obstacle]:
    """Yield the reasons for which a project cannot be deleted yet."""
    yield from fieldwork_obstacles(StudySet(project))
    yield from work_obstacles(StudySet(project))
    yield from model_obstacles(project)
    if project.bundle_imports.filter(job__state__in=Job.UNFINISHED).exists():
        yield Obstacle("A bundle is being imported. Wait for that to finish.")


def studies_excluding_its_people(study: StudySet) -> list[Study]:
    """Return the other studies that turn people away because they took part in this one."""
    built = study.built.first()
    if built is None or not study.people.exclude(person_key="").exists():
        return []
    return list(Study.objects.filter(pk__in=studies_exclusive_of(built)).order_by("slug"))


def unrecorded_payments(studies: StudySet) -> int:
    """Return how many people finished or earned a bonus, with no record here of its payment."""
    settled = Q(submission__status__in=[*PAID_STATUSES, "REJECTED"])
    finished = studies.people.exclude(finished_at=None)
    return finished.filter(~settled | Q(~_PAID_BONUS, bonus_earned__gt=0)).count()


def _drafts_excluding_its_people(study: StudySet) -> set[str]:
    if not study.people.exclude(person_key="").exists():
        return set()
    opened = study.project.studies.exclude(opened_at=None).values("slug")
    drafts = study.project.drafts.filter(text__contains=str(study.slug)).exclude(slug__in=opened)
    return {
        slug
        for slug, text in drafts.values_list("slug", "text")
        if study.slug in parse_document(text).get("recruiting", {}).get("exclusive_of", ())
    }


def _unpaid_on_prolific(studies: StudySet) -> QuerySet[Annotator]:
    published = Listing.objects.exclude(status__in=["", "UNPUBLISHED"])
    finished = studies.people.filter(study__listing__in=published).exclude(finished_at=None)
    # Someone whom Prolific still did not know after they had finished can never be approved.
    unchecked = Q(study__listing__synced_at=None) | Q(
        study__listing__synced_at__lt=F("finished_at")
    )
    return finished.filter(
        Q(submission__status__in=["ACTIVE", "AWAITING REVIEW"])
        | Q(~_PAID_BONUS, submission__status="TIMED-OUT")
        | Q(unchecked, submission=None)
    )


def _counts_by_study(people: QuerySet[Annotator]) -> Iterable[tuple[str, int]]:
    return people.values_list("study__slug").annotate(Count("pk")).order_by("study__slug")


def _at(page: str, slug: str, text: str) -> Obstacle:
    return Obstacle(text, reverse(page, args=[slug]), _LINK_TEXTS[page])
