"""Training or choosing a model outside any study, to read its report first."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.db import transaction
from django.template.loader import render_to_string

from apps.accounts.models import Project
from apps.classifiers.ledger import estimate_check
from apps.classifiers.reports import report_files
from apps.classifiers.services import classifier_obtain, evaluation_obtain
from apps.corpora.services import corpus_store
from apps.jobs.models import Job
from apps.jobs.services import job_cancel, job_enqueue, orders_withdraw
from apps.studies.cautions import class_cautions
from ml.data.examples import accuracy, seen_in
from ml.errors import InputError
from ml.models.base import Evaluation
from ml.models.external import External
from ml.models.registry import parse_model
from ml.models.reports.overview import model_report
from ml.models.runs import Run
from ml.progress import silent
from ml.study.endpoint_calls import evaluation_calls
from ml.study.language_models import fitted_to_items
from ml.study.loading import LoadedStudy, load_text
from ml.study.templates import STUDY_FILE

from .documents import validate_study_text
from .freshness import corrections_apply
from .models import ProjectModel
from .resolver import MAX_ROWS_IN_A_REQUEST, UploadResolver


def model_check(project: Project, text: str) -> None:
    """Read a model's data, to refuse what its job would refuse before it trains or downloads.

    Files that are too large to read in a request are left to the job.
    """
    file, resolver = validate_study_text(text, project.pk), UploadResolver(project.pk)
    uploads = filter(None, map(resolver.upload, file.file_names()))
    if sum((upload.summary or {}).get("rows", 0) for upload in uploads) <= MAX_ROWS_IN_A_REQUEST:
        load_text(text, Path(STUDY_FILE), resolver, [])


def model_create(
    *, project: Project, name: str, text: str, is_confirmed: bool = False
) -> ProjectModel:
    """Create a model and start its report, unless that calls the endpoint and must be confirmed.

    If the project has a model of this name and these settings, that one is returned instead.
    """
    table = validate_study_text(text, project.pk).model
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        model = project.project_models.filter(name=name, text=text).first()
        if model is None:
            model = project.project_models.create(name=name, kind=table["kind"], text=text)
            corrections_apply(model)
        if is_confirmed or not table.get("endpoint"):
            model_start(model)
    return model


@transaction.atomic
def model_start(model: ProjectModel) -> None:
    """Start or resume the job that trains the model and writes its report.

    An outdated report is discarded and made again from the files as they are now.
    """
    if model.job and model.job.state in Job.UNFINISHED:
        return
    if model.accuracy is not None and not model.file_changes():
        return
    orders_withdraw(owner_of(model))
    corrections_apply(model)
    model.job = job_enqueue("report", title="Preparing", model_id=model.pk)
    model.accuracy, model.report, model.report_files = None, "", b""
    model.save(update_fields=["job", "accuracy", "report", "report_files"])


def model_report_archive(model: ProjectModel) -> bytes:
    """Return the report's files as a ZIP archive, unless the report is out of date."""
    if changes := model.file_changes():
        said = " ".join(change.description for change in changes)
        raise InputError(f"The report is out of date. {said} Rebuild the model first.")
    return bytes(model.report_files)


def model_cancel(model: ProjectModel) -> None:
    if model.job:
        job_cancel(model.job)


def owner_of(model: ProjectModel) -> str:
    return f"model/{model.pk}"


def model_assess(model: ProjectModel, study: LoadedStudy) -> dict[str, Any]:
    """Evaluate the model, and return the values of the fields that hold its report."""
    evaluation, history = _evaluated(study, owner_of(model))
    outputs = {
        item.row: output
        for item, output in zip(study.items, evaluation.outputs, strict=True)
        if output is not None
    }
    has_classes = not study.file.items.options
    warnings = class_cautions(outputs, study.items, len(study.labels)) if has_classes else []
    if shared := len(seen_in(study.train, study.items)):
        warnings.append(
            f"The model was trained on {shared:,} of the rows that test it, which flatters "
            "its accuracy."
        )
    evaluation = replace(evaluation, warnings=evaluation.warnings + warnings)
    # The report gives the backbone as the researcher named it, and not its path on the server.
    task = replace(
        study.task(),
        name=model.name,
        kind=fitted_to_items(parse_model(study.file.model), study.file),
    )
    report = model_report([Run(Path(), "", task, history, evaluation)])
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in report_files(report).items():
            archive.writestr(name, content)
    return {
        "accuracy": evaluation.figures["accuracy"],
        "report": render_to_string("reports/_body.html", {"report": report}),
        "report_files": packed.getvalue(),
    }


def _evaluated(study: LoadedStudy, owner: str) -> tuple[Evaluation, Sequence[dict[str, float]]]:
    kind, labels, items = study.model, study.labels, study.labelled_examples()
    if isinstance(kind, External):
        outputs = [item.output or 0 for item in items]
        return Evaluation(outputs, {"accuracy": accuracy(outputs, items)}), []
    if estimate := evaluation_calls(study):
        estimate_check(estimate)
    train = corpus_store(examples=study.train, labels=labels) if kind.trains else None
    classifier = classifier_obtain(
        kind=kind,
        labels=labels,
        train=study.train,
        seed=study.file.seed,
        owner=owner,
        progress=silent,
    )
    corpus = corpus_store(examples=items, labels=labels)
    evaluation = evaluation_obtain(
        classifier=classifier, train=train, corpus=corpus, owner=owner, progress=silent
    )
    return evaluation, [dict(epoch) for epoch in classifier.history]
