from functools import partial

from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.outages import retry_on_disconnect
from apps.jobs.services import task
from ml.models.llm.replies import LanguageReply
from ml.pilot.asking import ask_endpoint, ask_local_model

from .models import Pilot
from .services import pilot_run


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
        waiting = pilot.replies.filter(key__in=keys, is_given=False)
        prompts = dict(waiting.values_list("key", "prompt"))

        # A reply is saved at once, even after a stop, since an endpoint's has been paid for.
        def keep(index: int, said: LanguageReply) -> None:
            fields = {"status": said.status, "decoding": said.decoding, "is_given": True}
            same = waiting.filter(key=list(prompts)[index])
            text = said.text or said.detail or said.thinking * (said.status == "cut off")
            retry_on_disconnect(partial(same.update, text=text, **fields))

        ask = ask_endpoint if pilot.at_endpoint else ask_local_model
        ask(pilot.source, list(prompts.values()), keep, lease.progress)
    lease.finish(lambda: None)
