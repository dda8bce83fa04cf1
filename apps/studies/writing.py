"""Writing a whole study from its plan, its items and its models' work."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from django.db import IntegrityError, transaction

from apps.accounts.models import Project
from ml.hashing import digest
from ml.models.base import BackboneKind
from ml.pages.phrases import Phrases
from ml.study.cards import make_cards
from ml.study.conditions import built_in_conditions
from ml.study.documents import storable_document
from ml.study.layout import lay_out
from ml.study.plan import Plan
from ml.study.protocols.base import DrawnItems
from ml.study.schema import StudyFile
from ml.study.wording import consent_wording, study_phrases
from ml.study.workload import built_workload, shown_items
from ml.versions import versions

from .cautions import study_cautions
from .measuring import CardMeasures
from .models import OwnModel, Study, new_code
from .questionnaires import cards_write, items_write, questionnaires_write
from .seats import seats_write
from .services import project_for, study_check_replaceable
from .staging import staged_study, study_discard, study_reveal
from .transcripts import PlannedTranscript, transcript_write
from .work import ModelWork


def study_write(
    *,
    project: Project,
    plan: Plan,
    drawn: DrawnItems,
    fingerprint: str,
    work: ModelWork,
    own: Mapping[str, ModelWork],
    transcript: PlannedTranscript | None,
    measures: Mapping[str, CardMeasures] = MappingProxyType({}),
) -> Study:
    """Lay out a study and write it whole, in place of an unopened one with its slug.

    `own` has the work of each condition that explains a model of its own, and `measures` the
    figures of each that marks words.
    """
    loaded, file, say = plan.study, plan.study.file, study_phrases(plan.study.file)
    shared, own_results = work.results(), {name: each.results() for name, each in own.items()}
    cards = {
        name: make_cards(plan, drawn, name, own_results.get(name, shared), say)
        for name in plan.conditions
    }
    questionnaires = list(lay_out(plan, drawn, cards, say))
    shown = shown_items(drawn, cards)
    has_one_code = file.recruiting.platform == "prolific"
    fields = {
        "project": project,
        "title": file.title,
        "fingerprint": fingerprint,
        "document": _document(plan, drawn, say),
        "labels": loaded.labels.names,
        "consent": consent_wording(file, say, built_workload(file, plan.protocol, shown)),
        "classifier": work.classifier,
        "model_accuracy": shared.accuracy(loaded.items),
        "evaluated_rows": len(work.outputs if transcript else loaded.items),
        "cautions": [
            *(transcript.warnings if transcript else ()),
            *study_cautions(plan, say, work, own),
        ],
        "provenance": _provenance(plan, drawn),
        "completion_code": file.recruiting.completion_code or (new_code() if has_one_code else ""),
        "return_code": file.recruiting.return_code or "",
    }
    with staged_study(**fields, last_seat=len(plan.seats)) as study:
        for name, each in own.items():
            # Reasoning is run only on the study's items, so it has no accuracy on all the rows.
            is_partial = name in plan.reasoning_conditions
            accuracy = None if is_partial else own_results[name].accuracy(loaded.items)
            OwnModel.objects.create(
                study=study, condition=name, classifier=each.classifier, accuracy=accuracy
            )
        if transcript:
            transcript_write(study, transcript)
        items = items_write(study, plan, drawn, work)
        stored = [
            cards_write(plan, items, each, own.get(name, work), measures.get(name, {}))
            for name, each in cards.items()
        ]
        questionnaires_write(study, questionnaires, (card for each in stored for card in each))
        seats_write(study, plan.seats)
        try:
            return _put_in_place(study, file)
        except IntegrityError:
            # Another build took the slug first, so there is now a study to replace or to keep.
            return _put_in_place(study, file)


@transaction.atomic
def _put_in_place(study: Study, file: StudyFile) -> Study:
    """Give a staged study its slug, and return the study that has the slug afterwards."""
    project_for(file.slug, study.project)
    kept = {}
    if existing := Study.objects.select_for_update(no_key=True).filter(slug=file.slug).first():
        if existing.is_built_from(study.fingerprint):
            return existing
        study_check_replaceable(existing)
        # The link and the code may have been given to a platform already.
        kept["join_code"] = existing.join_code
        is_generated = study.completion_code and not file.recruiting.completion_code
        if is_generated and existing.completion_code:
            kept["completion_code"] = existing.completion_code
        study_discard(existing)
    study_reveal(study, slug=file.slug, **kept)
    return study


def _provenance(plan: Plan, drawn: DrawnItems) -> dict[str, Any]:
    study, items = plan.study, plan.study.items
    hashes = {"items": digest([(item.texts + item.options, item.label) for item in items])}
    if study.train:
        hashes["train"] = digest([(example.texts, example.label) for example in study.train])
    for name, supplied in study.supplied.items():
        if found := supplied.digest():
            hashes[f"{name}_explanations"] = found
    if drawn.edits:
        hashes["edits"] = digest([(edit.of, edit.texts) for edit in drawn.edits.values()])
    return {"versions": versions(), "hashes": hashes}


def _document(plan: Plan, drawn: DrawnItems, say: Phrases) -> dict[str, Any]:
    """Return the study file with every value that the build resolved filled in."""
    document, edits = storable_document(plan.study.file), plan.study.file.edit_source
    settled = {"conditions": list(plan.conditions), "annotators": plan.protocol.annotators}
    if isinstance(masked := plan.study.masked_model, BackboneKind) and edits:
        document["edits"] = edits.model_dump() | {"backbone": masked.backbone}
    return document | {
        "labels": plan.study.labels.pairs() or None,
        "model": plan.study.model.model_dump(exclude={"inputs"}),
        **{name: kind.model_dump() for name, kind in plan.study.own_models.items()},
        "explain": {method.name: method.model_dump() for method in plan.methods(drawn)},
        "phrases": {key: phrase for key, phrase in say.items() if phrase},
        "design": document["design"] | settled,
        # Plug-in methods are written as conditions, so that the file can be read where they are not
        # installed.
        "conditions": {n: {"method": n} for n in plan.conditions if n not in built_in_conditions()}
        | document["conditions"],
    }
