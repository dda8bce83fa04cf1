"""The builder's jobs. Each restarts whenever the jobs that it asked for have ended."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from apps.jobs.leases import Lease
from apps.jobs.models import Queue
from apps.jobs.services import orders_withdraw, task
from apps.studies.building import study_build
from apps.studies.models import Draft
from ml.progress import Progress, silent
from ml.study.loading import load_text
from ml.study.plan import make_plan

from .freshness import readings_for_job
from .models import ProjectModel
from .resolver import UploadResolver
from .training import model_assess, owner_of

_NAME = Path("study.toml")


@task("build", Queue.CPU)
def build(lease: Lease, *, draft_id: int, text: str) -> None:
    def stage(title: str) -> AbstractContextManager[Progress]:
        lease.check()
        return nullcontext(silent)

    draft = Draft.objects.get(pk=draft_id)
    project, readings = draft.project, readings_for_job(draft)
    study = load_text(text, _NAME, UploadResolver(project.pk), [])
    study_build(make_plan(study), stage, project)
    same = Draft.objects.filter(pk=draft_id)
    lease.finish(lambda: same.update(notes=study.notes, readings=readings))


@task("report", Queue.CPU)
def report(lease: Lease, *, model_id: int) -> None:
    model = ProjectModel.objects.get(pk=model_id)
    fields: dict[str, Any] = {"readings": readings_for_job(model)}
    study = load_text(model.text, _NAME, UploadResolver(model.project_id), [])
    fields |= model_assess(model, study)
    lease.finish(lambda: ProjectModel.objects.filter(pk=model_id).update(**fields))
    orders_withdraw(owner_of(model))
