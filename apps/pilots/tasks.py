from collections.abc import Callable
from functools import partial

from django.conf import settings

from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.services import task
from ml.data.storable import storable
from ml.pilot.endpoint import Endpoint

from .models import Pilot
from .services import endpoint_check, pilot_run


@task("pilot", Queue.CPU)
def run(lease: Lease, *, pilot_id: int) -> None:
    """Run a pilot. The job restarts whenever the jobs that it asked for have ended."""
    # Building an unopened study again deletes its pilots.
    if pilot := Pilot.objects.filter(pk=pilot_id).first():
        pilot_run(pilot)
    lease.finish(lambda: None)


# An endpoint needs no GPU, but on the CPU queue it would hold up scoring.
@task("reply", Queue.GPU)
def reply(lease: Lease, *, pilot_id: int, keys: list[str]) -> None:
    if pilot := Pilot.objects.filter(pk=pilot_id).first():
        waiting, ask = pilot.replies.filter(key__in=keys, is_given=False), _reply_function(pilot)
        prompts = dict(waiting.values_list("key", "prompt"))
        for done, (key, prompt) in enumerate(prompts.items()):
            lease.progress("", done, len(prompts))
            said = ask(prompt)
            # Each reply is saved at once, since an endpoint's replies have been paid for.
            fields = {"is_given": True, "is_too_long": said is None, "text": storable(said or "")}
            lease.save_partial(partial(waiting.filter(key=key).update, **fields))
    lease.finish(lambda: None)


def _reply_function(pilot: Pilot) -> Callable[[str], str | None]:
    if pilot.at_endpoint:
        endpoint_check()
        return Endpoint(settings.LLM_URL or "", pilot.source, settings.LLM_KEY).reply
    from ml.pilot.local import local_model

    return local_model(pilot.source).reply
