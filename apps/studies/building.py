"""From a plan to a study.

The model, its predictions and its explanations are each stored when their job ends, and found
again by their inputs, so an interrupted build resumes. The study is written last, in one
transaction, so there is never half of one.
"""

from collections.abc import Iterable
from dataclasses import replace

from apps.accounts.models import Project
from apps.classifiers.services import (
    classifier_obtain,
    explanations_ask,
    predictions_obtain,
    substitutions_obtain,
)
from apps.corpora.services import corpus_store
from apps.jobs.outages import retry_on_disconnect
from apps.jobs.services import orders_withdraw
from apps.jobs.waiting import JobFailed
from ml.data.examples import Example
from ml.errors import about, settings_of
from ml.models.base import BackboneKind, ModelKind
from ml.models.external import External
from ml.progress import Stage, unreported
from ml.study.edits import Edit
from ml.study.loading import LoadedStudy
from ml.study.plan import Plan, make_plan

from .models import Study
from .services import (
    project_for,
    study_check_exclusive_of,
    study_check_not_imported,
    study_check_replaceable,
)
from .work import ModelWork
from .writing import study_write


def study_build(plan: Plan, stage: Stage = unreported, project: Project | None = None) -> Study:
    """Build the study, or return the one that this same plan built before."""
    study = retry_on_disconnect(lambda: _build(plan, stage, project))
    retry_on_disconnect(lambda: orders_withdraw(study.slug))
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
        edits = _edits(plan, work, stage) if plan.protocol.shows_edits else None
    # Only now can items be chosen by what the model makes of them.
    plan = make_plan(loaded, work.outputs, edits)
    with about(loaded.path):
        shared = [name for name in plan.conditions if name not in loaded.own_models]
        work = _explain(plan, _with_edits(work, plan.edits.values()), shared, stage)
        own = {}
        for name, kind in loaded.own_models.items():
            with settings_of(name):
                its = _predict(loaded, kind, f"the model for {name}", stage)
                its = _with_edits(its, _predicted(loaded, its, list(plan.edits.values()), stage))
                own[name] = _explain(plan, its, [name], stage)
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


def _edits(plan: Plan, work: ModelWork, stage: Stage) -> list[Edit]:
    """All that there are to choose from, with the model's outputs."""
    study, edits = plan.study, plan.study.edits
    if isinstance(study.masked_model, BackboneKind):
        rows = sorted(plan.to_edit(), key=lambda example: example.row)
        with stage(f"Editing {len(rows):,} rows") as progress:
            edits = substitutions_obtain(
                source=study.masked_model.backbone,
                settings=plan.substitution() | {"seed": study.file.seed},
                corpus=corpus_store(examples=rows, labels=study.labels),
                owner=study.file.slug,
                progress=progress,
            )
    return _predicted(study, work, edits, stage)


def _predicted(study: LoadedStudy, work: ModelWork, edits: list[Edit], stage: Stage) -> list[Edit]:
    if work.classifier is None or not edits:
        return edits
    # Predicting reads no label, so an edit that has none takes any.
    examples = [Example(row, edit.texts, edit.label or 0) for row, edit in enumerate(edits, 1)]
    with stage(f"Predicting {len(edits):,} edits") as progress:
        outputs = predictions_obtain(
            classifier=work.classifier,
            corpus=corpus_store(examples=examples, labels=study.labels),
            owner=study.file.slug,
            progress=progress,
        )
    return [replace(edit, output=output) for edit, output in zip(edits, outputs, strict=True)]


def _with_edits(work: ModelWork, edits: Iterable[Edit]) -> ModelWork:
    return replace(work, edit_outputs={e.of: e.output for e in edits if e.output is not None})


def _explain(plan: Plan, work: ModelWork, conditions: list[str], stage: Stage) -> ModelWork:
    if work.classifier is None:
        return work
    # Every method is asked for before any is waited for, so that no worker idles between them.
    asked = {
        method.name: explanations_ask(
            classifier=work.classifier,
            items=plan.explained,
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
