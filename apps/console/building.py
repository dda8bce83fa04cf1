"""Building a study from the command line, for `study build` and `demo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from apps.jobs.services import JobFailed
from apps.studies.building import study_build
from apps.studies.models import Study
from ml.progress import Progress
from ml.study.loading import load_study
from ml.study.plan import make_plan

from .base import Command
from .database import prepare_database
from .stages import stage


def build(command: Command, path: Path) -> Study:
    plan = make_plan(load_study(path))
    prepare_database()
    if settings.REDIS_URL and (plan.study.model.abilities or plan.study.own_models):
        from apps.jobs.broker import check_reachable

        check_reachable()
        command.say("REDIS_URL is set, so the work goes to `secondguess worker`.")
    notes = list(plan.study.notes)

    @contextmanager
    def stage_then_notes(title: str) -> Iterator[Progress]:
        with stage(title) as progress:
            yield progress
        # Held back until the model has loaded, so that a failure there is the only message.
        command.say_notes(notes)
        notes.clear()

    try:
        study = study_build(plan, stage_then_notes)
    except JobFailed as error:
        raise CommandError(f"{error} Run the command again to resume.") from None
    command.say_warnings(study.cautions)
    return study


def summary(study: Study) -> dict[str, Any]:
    return {
        "slug": study.slug,
        "seats": study.seats.count(),
        "join_path": study.join_path,
        "model_accuracy": study.model_accuracy,
    }
