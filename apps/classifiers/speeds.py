"""The speed at which this installation runs models, as its jobs measured it or as probed."""

from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings

from apps.installation.models import InstallationState
from apps.jobs.models import Job, Queue
from ml.data.words import Texts
from ml.errors import InputError
from ml.models.base import BackboneKind
from ml.models.network_size import NetworkSize
from ml.models.registry import parse_model
from ml.models.speed import device_description, device_speed, processor_speed
from ml.study.build_costs import CostModel
from ml.study.build_time import WorkerSpeed

from .models import StoredModel
from .storage import model_json

_FEWEST_FLOPS_TO_TIME = 1e11
"""Less work than this, such as 50 sentences on DistilBERT, is mostly overhead."""
_RECENT_JOBS = 50


def stored_size(classifier: StoredModel) -> NetworkSize | None:
    with suppress(InputError):
        return NetworkSize.from_config(model_json(classifier.folder, "config.json"))
    return None


def speed_record(*, classifier_id: int, inputs: Sequence[Texts], seconds: float) -> None:
    """Remember the speed at which this process has just predicted these inputs."""
    classifier = StoredModel.objects.get(pk=classifier_id)
    kind, size = parse_model(classifier.settings), stored_size(classifier)
    if not (size and isinstance(kind, BackboneKind)):
        return
    if (flops := CostModel(kind, size).predicting(inputs)) >= _FEWEST_FLOPS_TO_TIME:
        speed = {"device": device_description(), "flops_per_second": flops / seconds}
        InstallationState.store(model_speed=speed)


def worker_speed(*, is_command: bool) -> WorkerSpeed:
    """Return the speed to expect of a build. Only a command's process may import torch."""
    recorded = InstallationState.load().model_speed
    if is_command and not settings.REDIS_URL:
        # The command does its own jobs, perhaps on another device than the last build did.
        device = device_description()
        if not recorded or recorded["device"] != device:
            return WorkerSpeed(device_speed(), 1, f"a short test of the device ({device})")
    if not recorded:
        source = "a short test of this machine's processor, which a GPU would beat"
        return WorkerSpeed(processor_speed(), 1, source)
    source = f"the speed of the latest predictions ({recorded['device']})"
    return WorkerSpeed(recorded["flops_per_second"], _worker_count(), source)


def _worker_count() -> int:
    """Return the most of the latest model jobs that ran at once."""
    if not settings.REDIS_URL:
        return 1
    done = Job.objects.filter(queue=Queue.GPU, state=Job.State.DONE).order_by("-finished_at")
    times = done.values_list("started_at", "finished_at")[:_RECENT_JOBS]
    spans = [(start, end) for start, end in times if start and end]
    return max([1, *(sum(start <= moment < end for start, end in spans) for moment, _ in spans)])
