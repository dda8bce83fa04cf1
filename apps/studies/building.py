"""From a plan to a study.

The model, its predictions and its explanations are each stored when their job ends, and found
again by their inputs, so an interrupted build resumes. The study is written last, in one
transaction, so there is never half of one.
"""

from dataclasses import replace

from apps.accounts.models import Project
from apps.classifiers.services import classifier_obtain, explanations_ask, predictions_obtain
from apps.corpora.services import corpus_store
from apps.jobs.outages import outlasting
from apps.jobs.services import orders_withdraw
from apps.jobs.waiting import JobFailed
from ml.models.base import ModelKind
from ml.models.external import External
from ml.progress import Stage, unreported
from ml.study.loading import LoadedStudy, about, settings_of
from ml.study.plan import Plan, make_plan

from .models import Study
from .services import (
    project_for,
    study_check_exclusive_of,
    study_check_not_imported,
    study_check_replaceable,
)
from .writing import ModelWork, study_write


def study_build(plan: Plan, stage: Stage = unreported, project: Project | None = None) -> Study:
    """Build the study, or return the one that this same plan built before."""
    study = outlasting(lambda: _build(plan, stage, project))
    outlasting(lambda: orders_withdraw(study.slug))
    return study


def _build(plan: Plan, stage: Stage, asked: Project | None) -> Study:
    fingerprint, loaded = plan.fingerprint(), plan.study
    with about(loaded.path):
        project = project_for(loaded.file.slug, asked)
        if existing := Study.objects.filter(slug=loaded.file.slug).first():
            if existing.fingerprint == fingerprint:
                return existing
            study_check_replaceable(existing)
        study_check_not_imported(loaded.file.slug)
        study_check_exclusive_of(loaded.file, project)
        work = _predict(loaded, loaded.model, "the model", stage)
    # Only now can items be chosen by what the model makes of them.
    plan = make_plan(loaded, work.outputs)
    with about(loaded.path):
        shared = [name for name in plan.conditions if name not in loaded.own_models]
        work, own = _explain(plan, work, shared, stage), {}
        for name, kind in loaded.own_models.items():
            with settings_of(name):
                predicted = _predict(loaded, kind, f"the model for {name}", stage)
                own[name] = _explain(plan, predicted, [name], stage)
        with stage("Writing the questionnaires"):
            return study_write(
                project=project, plan=plan, fingerprint=fingerprint, work=work, own=own
            )


def _predict(study: LoadedStudy, kind: ModelKind, title: str, stage: Stage) -> ModelWork:
    owner = study.file.slug
    if isinstance(kind, External):
        return ModelWork(None, {e.row: e.output for e in study.items if e.output is not None}, {})
    with stage(f"{'Training' if kind.trains else 'Loading'} {title}") as progress:
        train = corpus_store(examples=study.train, labels=study.labels) if kind.trains else None
        classifier = classifier_obtain(
            kind=kind,
            labels=study.labels,
            train=train,
            seed=study.file.seed,
            owner=owner,
            progress=progress,
        )
    with stage(f"Predicting {len(study.items):,} rows") as progress:
        corpus = corpus_store(examples=study.items, labels=study.labels)
        predicted = predictions_obtain(
            classifier=classifier, corpus=corpus, owner=owner, progress=progress
        )
    outputs = dict(zip((example.row for example in study.items), predicted, strict=True))
    return ModelWork(classifier, outputs, {})


def _explain(plan: Plan, work: ModelWork, conditions: list[str], stage: Stage) -> ModelWork:
    if work.classifier is None:
        return work
    # Every method is asked for before any is waited for, so that no worker idles between them.
    asked = {
        method.name: explanations_ask(
            classifier=work.classifier,
            items=plan.items + plan.practice,
            outputs=work.outputs,
            method=method,
            owner=plan.study.file.slug,
        )
        for method in plan.methods_for(conditions)
    }
    explanations, failures = {}, []
    for name, request in asked.items():
        try:
            with stage(request.title) as progress:
                explanations[name] = request.wait(progress)
        except JobFailed as failure:
            failures.append(str(failure))
    if failures:
        raise JobFailed(" ".join(failures))
    return replace(work, explanations=explanations)
