"""Building a study from the command line, for `study build` and `demo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import OperationalError

from apps.accounts.projects import project_get
from apps.classifiers.storage import check_storage
from apps.jobs.services import orders_withdraw
from apps.jobs.waiting import JobCancelled, JobFailed
from apps.server.database import prepare_database
from apps.studies.build_time import build_estimate
from apps.studies.building import study_build
from apps.studies.models import Study
from ml.errors import InputError, errors_about, first_line
from ml.progress import Progress
from ml.study.build_time import BuildEstimate
from ml.study.endpoint_calls import build_calls
from ml.study.loading import load_study
from ml.study.plan import Plan, make_plan

from ..base import CommandResult, ConsoleCommand
from ..endpoint import announce, estimate_result
from ..stages import stage


def estimate(path: Path) -> CommandResult:
    plan = make_plan(load_study(path, settings.LIBRARY))
    prepare_database()
    with errors_about(path):
        time = BuildEstimate() if _is_built(plan) else build_estimate(plan, is_command=True)
    calls, data = estimate_result(build_calls(plan))
    return f"{time.text()}\n{calls}", data | time.values()


def _is_built(plan: Plan) -> bool:
    built = Study.objects.filter(slug=plan.study.file.slug).first()
    return bool(built and built.is_built_to(plan))


def _announce_time(command: ConsoleCommand, plan: Plan) -> None:
    """Log the build's time, unless the build will end at once or its model will not load."""
    is_open = Study.objects.filter(slug=plan.study.file.slug).exclude(opened_at=None).exists()
    with errors_about(plan.study.path):
        time = BuildEstimate() if is_open else build_estimate(plan, is_command=True)
    # A worker may reach a model that this machine does not.
    is_loadable = settings.REDIS_URL or not time.unsized
    if time.steps and is_loadable and not _is_built(plan):
        command.log(time.text())


def build(command: ConsoleCommand, path: Path, project: str | None = None) -> Study:
    plan = make_plan(load_study(path, settings.LIBRARY))
    has_jobs = plan.study.model.abilities or plan.study.own_models
    prepare_database(needs_storage=bool(has_jobs))
    if has_jobs and not settings.REDIS_URL:
        check_storage()
    elif has_jobs:
        from apps.jobs.broker import check_reachable

        check_reachable()
        command.log("REDIS_URL is set, so the work goes to `secondguess worker`.")
    if (calls := build_calls(plan)) and not _is_built(plan):
        announce(command, calls)
    _announce_time(command, plan)
    notes = list(plan.study.notes)

    @contextmanager
    def stage_then_notes(title: str) -> Iterator[Progress]:
        with stage(title) as progress:
            yield progress
        # Notes wait until the model has loaded, so that a failure to load is the only message.
        command.log_notes(notes)
        notes.clear()

    try:
        study = study_build(plan, stage_then_notes, project_get(project) if project else None)
    except (JobFailed, JobCancelled) as error:
        raise CommandError(f"{error} Run the command again to resume.") from None
    except OperationalError as error:
        raise CommandError(
            f"The database failed: {first_line(error)} Run the command again to resume."
        ) from None
    except InputError:
        if calls:
            # Otherwise the workers would go on calling an endpoint that has failed.
            orders_withdraw(plan.study.file.slug)
        raise
    except KeyboardInterrupt:
        if settings.REDIS_URL:
            slug = plan.study.file.slug
            command.log(
                f"The workers keep running. To stop them, run: secondguess study cancel {slug}"
            )
        raise
    command.log_notes(notes)
    command.log_warnings(study.cautions)
    return study


def summary(study: Study) -> dict[str, Any]:
    return {
        "slug": study.slug,
        "seats": study.seats.count(),
        "join_path": study.join_path,
        "model_accuracy": study.model_accuracy,
    }
