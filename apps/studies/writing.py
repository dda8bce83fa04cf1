"""Writing a whole study from its plan and its model's work."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from apps.accounts.models import Project
from ml.conditions import CONDITIONS
from ml.hashing import digest
from ml.models.base import BackboneKind
from ml.models.mrd import MRD
from ml.models.mrd.selections import collapse_warnings
from ml.study.phrases import PHRASES
from ml.study.plan import Plan
from ml.versions import versions

from .cautions import class_cautions, explanation_cautions, own_model_cautions
from .models import OwnModel, Study, new_code
from .questionnaires import cards_write, questionnaires_write
from .seats import seats_write
from .services import project_for, study_check_replaceable
from .wording import consent_wording
from .work import ModelWork


@transaction.atomic
def study_write(
    *, project: Project, plan: Plan, fingerprint: str, work: ModelWork, own: Mapping[str, ModelWork]
) -> Study:
    """Write a whole study, in place of an unopened one with its slug.

    `own` has the work of each condition that explains a model of its own.
    """
    loaded, file = plan.study, plan.study.file
    one_code = file.recruiting.platform == "prolific"
    study, created = Study.objects.select_for_update().get_or_create(
        slug=file.slug,
        defaults={
            "project": project,
            "title": file.title,
            "fingerprint": fingerprint,
            "document": _document(plan),
            "labels": loaded.labels.names,
            "consent": consent_wording(file, plan.workload),
            "classifier": work.classifier,
            "model_accuracy": work.accuracy(loaded.items),
            "evaluated_rows": len(loaded.items),
            "cautions": _cautions(plan, work, own),
            "provenance": _provenance(plan),
            "completion_code": file.recruiting.completion_code or (new_code() if one_code else ""),
            "return_code": file.recruiting.return_code or "",
        },
    )
    project_for(file.slug, project)
    if created:
        for name, its in own.items():
            figures = {"classifier": its.classifier, "accuracy": its.accuracy(loaded.items)}
            OwnModel.objects.create(study=study, condition=name, **figures)
        questionnaires_write(study, plan, cards_write(study, plan, work, own))
        seats_write(study, plan.seats)
    elif study.fingerprint != fingerprint:
        study_check_replaceable(study)
        old = study
        old.delete()
        study = study_write(project=project, plan=plan, fingerprint=fingerprint, work=work, own=own)
        # The link and the code may have been given to a platform already.
        study.join_code = old.join_code
        if one_code and not file.recruiting.completion_code:
            study.completion_code = old.completion_code or study.completion_code
        study.save(update_fields=["join_code", "completion_code"])
    return study


def _cautions(plan: Plan, work: ModelWork, own: Mapping[str, ModelWork]) -> list[str]:
    contents = [
        explanation.content
        for each in (work, *own.values())
        for by_row in each.explanations.values()
        for explanation in by_row.values()
    ]
    about_classes = class_cautions(work.outputs, plan.study.items, len(plan.study.labels))
    selections = [content["scores"] for content in contents if content["method"] == "mrd"]
    kind = plan.study.own_models.get("mrd", plan.study.model)
    cautions = about_classes + explanation_cautions(contents)
    cautions += plan.protocol.cautions(plan.conditions)
    if selections and isinstance(kind, MRD):
        cautions += collapse_warnings(selections, kind.sparsity)
    for name, its in own.items():
        accuracies = (each.accuracy(plan.study.items) for each in (its, work))
        cautions += own_model_cautions(name, *accuracies)
    return cautions


def _provenance(plan: Plan) -> dict[str, Any]:
    hashes = {
        name: digest([(example.texts, example.label) for example in examples])
        for name, examples in [("train", plan.study.train), ("items", plan.study.items)]
        if examples
    }
    hashes |= {f"{name}_explanations": plan.given_digest(name) or "" for name in plan.study.given}
    if plan.edits:
        hashes["edits"] = digest([(edit.of, edit.texts) for edit in plan.edits.values()])
    return {"versions": versions(), "hashes": hashes}


def _document(plan: Plan) -> dict[str, Any]:
    document, edits = plan.study.file.model_dump(), plan.study.file.edit_source
    settled = {"conditions": list(plan.conditions), "annotators": plan.protocol.annotators}
    if isinstance(masked := plan.study.masked_model, BackboneKind) and edits:
        document["edits"] = edits.model_dump() | {"backbone": masked.backbone}
    return document | {
        "labels": plan.study.labels.pairs(),
        "model": plan.study.model.model_dump(),
        **{name: kind.model_dump() for name, kind in plan.study.own_models.items()},
        "explain": {method.name: method.model_dump() for method in plan.methods},
        "phrases": PHRASES | document["phrases"],
        "design": document["design"] | settled,
        # Other packages' methods are spelt out, so that it can be read where they are missing.
        "conditions": {n: {"method": n} for n in plan.conditions if n not in CONDITIONS}
        | document["conditions"],
    }
