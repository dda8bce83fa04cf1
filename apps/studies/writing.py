"""Writing a whole study from its plan and its model's work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from apps.accounts.models import Project
from apps.classifiers.models import Classifier, Explanation
from ml.data.examples import Example, accuracy
from ml.hashing import digest
from ml.models.mrd import MRD
from ml.models.mrd.selections import collapse_warnings
from ml.study.conditions import CONDITIONS
from ml.study.phrases import PHRASES
from ml.study.plan import Plan
from ml.study.schema import StudyFile
from ml.versions import versions

from .cards import make_card
from .cautions import class_cautions, explanation_cautions, own_model_cautions
from .models import Card, Item, OwnModel, Questionnaire, Study, new_code
from .seats import seats_write
from .services import project_for, study_check_replaceable
from .wording import consent_wording, questionnaire_wording


@dataclass(frozen=True)
class ModelWork:
    """What the model contributes to a study."""

    classifier: Classifier | None
    outputs: dict[int, int]
    """By row, for all of `[items]`."""
    explanations: dict[str, dict[int, Explanation]]
    """By method, then by row."""

    def accuracy(self, items: Sequence[Example]) -> float:
        return accuracy([self.outputs[item.row] for item in items], items)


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
            "consent": consent_wording(file, [item.texts for item in plan.items + plan.practice]),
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
        _write_questionnaires(study, file, _write_cards(study, plan, work, own))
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
    return {"versions": versions(), "hashes": hashes}


def _document(plan: Plan) -> dict[str, Any]:
    document = plan.study.file.model_dump()
    return document | {
        "labels": plan.study.labels.pairs(),
        "model": plan.study.model.model_dump(),
        **{name: kind.model_dump() for name, kind in plan.study.own_models.items()},
        "explain": {method.name: method.model_dump() for method in plan.methods},
        "phrases": PHRASES | document["phrases"],
        "design": document["design"] | {"conditions": list(plan.conditions)},
        # Other packages' methods are spelt out, so that it can be read where they are missing.
        "conditions": {n: {"method": n} for n in plan.conditions if n not in CONDITIONS}
        | document["conditions"],
    }


def _write_cards(
    study: Study, plan: Plan, work: ModelWork, own: Mapping[str, ModelWork]
) -> dict[str, list[Card]]:
    """Each condition's cards, in the order of the plan's items and then its practice."""
    items = Item.objects.bulk_create(
        Item(
            study=study,
            row=example.row,
            texts=example.texts,
            gold=example.label,
            model_output=work.outputs[example.row],
            is_practice=place >= len(plan.items),
        )
        for place, example in enumerate(plan.items + plan.practice)
    )

    def card(item: Item, name: str) -> Card:
        condition, its = plan.conditions[name], own.get(name, work)
        output = its.outputs[item.row]
        explanation = its.explanations[condition.method][item.row] if condition.method else None
        given = plan.study.given[name].explanations[item.row] if condition.file else None
        content = make_card(
            item.texts,
            explanation.content if explanation else given,
            example_labels=study.labels if plan.study.file.design.show_labels else None,
            decision=study.labels[output] if condition.shows_output else None,
        )
        return Card(
            item=item, condition=name, explanation=explanation, model_output=output, content=content
        )

    return {
        name: Card.objects.bulk_create(card(item, name) for item in items)
        for name in plan.conditions
    }


def _write_questionnaires(study: Study, file: StudyFile, cards: dict[str, list[Card]]) -> None:
    for question in file.design.questions:
        comprehension = [
            {"question": c.question, "choices": c.choices, "expected": c.choices.index(c.answer)}
            for c in file.checks.comprehension
            if c.only in (None, question)
        ]
        for condition, its in cards.items():
            practice = [
                {
                    "card": card.pk,
                    "expected": card.item.gold if question == "accuracy" else card.model_output,
                    "feedback": file.practice.feedback.get(str(card.item.row), ""),
                }
                for card in its
                if card.item.is_practice
            ]
            Questionnaire.objects.create(
                study=study,
                question=question,
                condition=condition,
                wording=questionnaire_wording(file, question, [card.content for card in its]),
                comprehension=comprehension,
                practice=practice,
            )
