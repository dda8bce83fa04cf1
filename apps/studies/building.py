"""From a plan to a study: predict, draw the items, explain, measure, lay out and write.

The model, its predictions and its explanations are each stored when their job ends, and found
again by their inputs, so an interrupted build resumes. The study is written last, and is hidden
until it is whole, so no one ever sees half of one.
"""

from collections.abc import Iterable
from dataclasses import replace

from apps.accounts.models import Project
from apps.classifiers.ledger import estimate_check
from apps.classifiers.services import (
    classifier_check_classes,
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
from ml.errors import errors_about, errors_in_table
from ml.models.base import BackboneKind, ModelKind
from ml.models.external import External, NoModel
from ml.models.llm import LLM
from ml.progress import Stage, unreported
from ml.study.drawing import draw_items
from ml.study.edits import Edit, by_original
from ml.study.endpoint_calls import build_calls
from ml.study.loading import LoadedStudy
from ml.study.marked_words import explained_items
from ml.study.plan import Plan
from ml.study.protocols.base import DrawnItems
from ml.study.replacing import Replacer
from ml.study.without_model import explanations_without_model

from .language_models import LanguageModelSteps
from .measuring import conditions_measure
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

    def build() -> Study:
        steps = LanguageModelSteps(plan, stage)
        with steps.forgetting_failures():
            return _build(steps, project)

    study = retry_on_disconnect(build)
    retry_on_disconnect(lambda: orders_withdraw(study.slug))
    return study


def _build(steps: LanguageModelSteps, asked: Project | None) -> Study:
    plan, stage = steps.plan, steps.stage
    fingerprint, loaded = plan.fingerprint(), plan.study
    with errors_about(loaded.path):
        project = project_for(loaded.file.slug, asked)
        if existing := Study.objects.filter(slug=loaded.file.slug).first():
            if existing.is_built_to(plan):
                return existing
            study_check_replaceable(existing)
        study_check_not_imported(loaded.file.slug)
        study_check_exclusive_of(loaded.file, project)
        if estimate := build_calls(plan):
            estimate_check(estimate)
        work = _predict(steps, loaded.model, "the model")
        edits = _candidate_edits(steps, work) if plan.protocol.shows_edits else None
    outputs = steps.showable_outputs(work)
    with steps.errors_with_failures():
        drawn = draw_items(loaded, plan.protocol, outputs, edits)
    with errors_about(loaded.path):
        replacer = Replacer(loaded, plan.protocol, outputs, by_original(edits or ()))
        drawn, reasoned = steps.settle(drawn, replacer, work)
        shared = [n for n in plan.conditions if n not in loaded.own_models and n not in reasoned]
        work = _explain(plan, drawn, _with_edits(work, drawn.edits.values()), shared, stage)
        own = _own_models_work(steps, drawn) | reasoned
        measures = conditions_measure(plan, drawn, work, own, stage)
        with stage("Writing the questionnaires"):
            return study_write(
                project=project,
                plan=plan,
                drawn=drawn,
                fingerprint=fingerprint,
                work=work,
                own=own,
                transcript=steps.transcript(drawn, edits or (), work),
                measures=measures,
            )


def _own_models_work(steps: LanguageModelSteps, drawn: DrawnItems) -> dict[str, ModelWork]:
    """Return the work of each condition that explains a model other than the study's."""
    plan, stage = steps.plan, steps.stage
    own, edits = {}, list(drawn.edits.values())
    for name, kind in plan.study.own_models.items():
        with errors_in_table(name):
            work = _predict(steps, kind, f"the model for {name}")
            work = _with_edits(work, _predict_edits(plan.study, work, edits, stage))
            own[name] = _explain(plan, drawn, work, [name], stage)
    for name, supplied in plan.study.supplied.items():
        if outputs := supplied.outputs:
            edit_outputs = {edit.of: outputs[edit.row] for edit in edits if edit.row}
            own[name] = ModelWork(None, outputs, supplied.confidences, edit_outputs)
    return own


def _predict(steps: LanguageModelSteps, kind: ModelKind, title: str) -> ModelWork:
    plan, stage = steps.plan, steps.stage
    study, owner = plan.study, plan.study.file.slug
    if isinstance(kind, External | NoModel):
        outputs = {item.row: item.output for item in study.items if item.output is not None}
        return ModelWork(None, outputs, study.confidences)
    with stage(f"{'Training' if kind.trains else 'Loading'} {title}") as progress:
        classifier = classifier_obtain(
            kind=kind,
            labels=study.labels,
            train=study.train,
            seed=study.file.seed,
            owner=owner,
            progress=progress,
        )
    if isinstance(kind, LLM):
        return steps.answer_items(classifier, kind)
    with stage(f"Predicting {len(study.items):,} rows") as progress:
        examples = [item.example() for item in study.items]
        predicted = predictions_obtain(
            classifier=classifier,
            corpus=corpus_store(examples=examples, labels=study.labels),
            needs_confidences=any(c.settings.shows_confidence for c in plan.conditions.values()),
            owner=owner,
            progress=progress,
        )
    gold = [item.label for item in study.items]
    classifier_check_classes(classifier=classifier, outputs=predicted.outputs, gold=gold)
    rows = [item.row for item in study.items]
    confidences = dict(zip(rows, predicted.confidences or (), strict=False))
    return ModelWork(classifier, dict(zip(rows, predicted.outputs, strict=True)), confidences)


def _candidate_edits(steps: LanguageModelSteps, work: ModelWork) -> list[Edit]:
    """Return all the edits that there are to choose from, with the model's outputs."""
    plan, stage = steps.plan, steps.stage
    study, edits = plan.study, plan.study.edits
    if study.follow_up_writer:
        edits = steps.write_follow_ups(study.follow_up_writer, work)
    elif isinstance(study.masked_model, BackboneKind):
        rows = [item.example() for item in sorted(plan.rows_to_edit(), key=lambda item: item.row)]
        with stage(f"Editing {len(rows):,} rows") as progress:
            edits = substitutions_obtain(
                source=study.masked_model.backbone,
                settings=study.substitution_settings() | {"seed": study.file.seed},
                corpus=corpus_store(examples=rows, labels=study.labels),
                owner=study.file.slug,
                progress=progress,
            )
    if work.classifier and isinstance(study.model, LLM):
        return steps.answer_edits(work.classifier, edits)
    return _predict_edits(study, work, edits, stage)


def _predict_edits(
    study: LoadedStudy, work: ModelWork, edits: list[Edit], stage: Stage
) -> list[Edit]:
    if work.classifier is None or not edits:
        return edits
    # Predicting ignores the label, so an unlabelled edit can be given any class.
    examples = [Example(row, edit.texts, edit.label or 0) for row, edit in enumerate(edits, 1)]
    with stage(f"Predicting {len(edits):,} edits") as progress:
        outputs = predictions_obtain(
            classifier=work.classifier,
            corpus=corpus_store(examples=examples, labels=study.labels),
            owner=study.file.slug,
            progress=progress,
        ).outputs
    return [replace(edit, output=output) for edit, output in zip(edits, outputs, strict=True)]


def _with_edits(work: ModelWork, edits: Iterable[Edit]) -> ModelWork:
    return replace(work, edit_outputs={e.of: e.output for e in edits if e.output is not None})


def _explain(
    plan: Plan, drawn: DrawnItems, work: ModelWork, conditions: list[str], stage: Stage
) -> ModelWork:
    if work.classifier is None:
        made = explanations_without_model(plan, drawn, conditions, work.outputs)
        return replace(work, made_without_model=made)
    items = explained_items(plan, drawn)
    # Every method is asked for before any is waited for, so that no worker idles between them.
    asked = {
        method.name: explanations_ask(
            classifier=work.classifier,
            items=[item.example() for item in items],
            outputs=work.outputs,
            method=method,
            train=corpus_store(examples=plan.study.train, labels=plan.study.labels)
            if method.reads_training_rows
            else None,
            owner=plan.study.file.slug,
        )
        for method in plan.methods(drawn, conditions)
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
