"""Starting a pilot, and having its prompts answered."""

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from apps.classifiers.ledger import estimate_check
from apps.classifiers.library import resolve_model_source
from apps.jobs.models import Job
from apps.jobs.services import job_cancel, job_enqueue, orders_withdraw
from apps.jobs.steps import delete_in_steps, write_in_steps
from apps.jobs.waiting import jobs_wait
from apps.studies.models import Study
from ml.errors import InputError
from ml.hashing import digest
from ml.models.llm.access import endpoint_access
from ml.models.llm.replies import user
from ml.progress import Progress, silent
from ml.study.endpoint_calls import CallEstimate

from .models import Pilot, Reply
from .prompts import prompts_of

DEFAULT_MODEL = "google/flan-t5-base"

_PROMPTS_PER_JOB = 25


def pilot_get(study: Study, source: str, *, at_endpoint: bool) -> Pilot:
    """Return the study's pilot with this model, creating it if there is none."""
    if not study.design.asks_for_labels:
        raise InputError(
            f"A pilot answers only with labels, and {study.slug!r} asks for "
            f"{study.design.asked[0]}. Preview it instead."
        )
    if at_endpoint:
        endpoint_access().settings().check()
    if not 0 < len(source) <= 500 or not source.isprintable():
        raise InputError(
            "Name the model, in up to 500 characters. For an endpoint, SECONDGUESS_LLM_MODEL "
            "names it."
        )
    return Pilot.objects.get_or_create(study=study, source=source, at_endpoint=at_endpoint)[0]


def pilot_start(study: Study, name: str, *, at_endpoint: bool) -> Pilot:
    """Start a pilot from the pages.

    They cannot name a path, and at the endpoint they get only the operator's model.
    """
    try:
        source = settings.LLM_MODEL if at_endpoint else resolve_model_source(name, DEFAULT_MODEL)
    except InputError as error:
        raise InputError(f"The model {error}") from None
    pilot = pilot_get(study, source, at_endpoint=at_endpoint)
    try:
        pilot_resume(pilot)
    except InputError:
        # A pilot that was refused at its first start is not listed.
        Pilot.objects.filter(pk=pilot.pk, job=None, replies=None).delete()
        raise
    return pilot


def pilot_resume(pilot: Pilot) -> None:
    """Have the pilot's unanswered prompts asked, unless that is under way."""
    if pilot.job and pilot.job.state in Job.UNFINISHED:
        return
    failures_reopen(pilot)
    if not pilot.is_done:
        if pilot.at_endpoint:
            estimate_check(pilot_calls(pilot.study, pilot.source))
        with transaction.atomic():
            # Otherwise an earlier run's failure would count against this one.
            orders_withdraw(pilot.owner)
            pilot.job = job_enqueue("pilot", title="Preparing", pilot_id=pilot.pk)
            pilot.save(update_fields=["job"])


def failures_reopen(pilot: Pilot) -> None:
    """Mark the prompts for which asking again could help as unanswered."""
    if pilot.at_endpoint:
        pilot.replies.filter(_may_succeed_now()).update(is_given=False, status="answered", text="")


def pilot_calls(study: Study, source: str) -> CallEstimate:
    """Estimate the calls that a pilot of this model at the endpoint still has to make."""
    replies = Reply.objects.filter(
        pilot__study=study, pilot__source=source, pilot__at_endpoint=True
    )
    if replies.filter(is_given=True).exists():
        waiting = replies.filter(Q(is_given=False) | _may_succeed_now())
        prompts = set(waiting.values_list("prompt", flat=True))
    else:
        prompts = {asked.prompt for asked in prompts_of(study)}
    return CallEstimate.of([user(prompt)] for prompt in prompts)


def _may_succeed_now() -> Q:
    """Match the refused replies, and those that were cut off at a lower limit than today's."""
    limit = settings.LLM_REPLY_TOKENS
    was_lower = Q(decoding__max_tokens__lt=limit) | Q(decoding__max_completion_tokens__lt=limit)
    return Q(status="refused") | (Q(status="cut off") & was_lower)


def pilot_run(pilot: Pilot, progress: Progress = silent) -> None:
    """Queue jobs for the pilot's unanswered prompts, and wait for them."""
    if not pilot.replies.filter(is_given=True).exists():
        _prompts_write(pilot)
    waiting = set(pilot.replies.filter(is_given=False).values_list("key", flat=True))
    # Jobs are cut from all the prompts, so that a resumed pilot asks for the same jobs as before.
    keys = list(dict.fromkeys(pilot.replies.values_list("key", flat=True)))
    parts = [
        keys[start : start + _PROMPTS_PER_JOB] for start in range(0, len(keys), _PROMPTS_PER_JOB)
    ]
    jobs = [
        job_enqueue(
            "reply", title="Asking the model", owner=pilot.owner, pilot_id=pilot.pk, keys=part
        )
        for part in parts
        if waiting.intersection(part)
    ]
    jobs_wait(jobs, progress, owner=pilot.owner)
    orders_withdraw(pilot.owner)


def pilot_stop(pilot: Pilot) -> None:
    """Cancel the pilot's jobs, keeping the replies so far."""
    if pilot.job:
        job_cancel(pilot.job)
    orders_withdraw(pilot.owner)


def pilot_delete(pilot: Pilot) -> None:
    pilot_stop(pilot)
    delete_in_steps(Pilot.objects.filter(pk=pilot.pk))


def _prompts_write(pilot: Pilot) -> None:
    """Write the prompts that a pilot lacks. No prompt is asked until all are written."""

    @transaction.atomic
    def write(batch: list[tuple[int, Reply]]) -> None:
        Pilot.objects.select_for_update().values("pk").get(pk=pilot.pk)
        written = pilot.replies.count()
        Reply.objects.bulk_create(reply for index, reply in batch if index >= written)

    replies = (
        Reply(pilot=pilot, key=digest(asked.prompt), **asked._asdict())
        for asked in prompts_of(pilot.study)
    )
    write_in_steps(enumerate(replies), write)
