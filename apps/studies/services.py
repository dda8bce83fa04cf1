"""Writing, finding and opening studies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.classifiers.models import Classifier, Explanation
from ml.data.examples import Example, accuracy
from ml.errors import InputError, suggestion
from ml.models.mrd import MRD
from ml.models.mrd.selections import collapse_warnings
from ml.study.conditions import CONDITIONS
from ml.study.plan import Plan

from .cards import make_card
from .cautions import class_cautions, explanation_cautions, own_model_cautions
from .models import Card, Item, OwnModel, Questionnaire, Seat, Study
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


def study_get(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    slugs = list(Study.objects.values_list("slug", flat=True))
    hint = suggestion(slug, slugs) if slugs else "None has been built in this database."
    raise InputError(f"There is no study {slug!r}. {hint}")


def study_open(study: Study) -> None:
    """Let annotators in. From here on the study cannot be replaced."""
    Study.objects.filter(pk=study.pk, opened_at=None).update(opened_at=timezone.now())
    study.refresh_from_db()


def study_check_replaceable(study: Study) -> None:
    if study.opened_at:
        raise InputError(
            f"slug: the study {study.slug!r} is already open, with other settings or data. An open "
            "study never changes, so give this one another slug."
        )


@transaction.atomic
def study_write(
    *, plan: Plan, fingerprint: str, work: ModelWork, own: Mapping[str, ModelWork]
) -> Study:
    """Write a whole study, in place of an unopened one with its slug.

    `own` has the work of each condition that explains a model of its own.
    """
    loaded, file = plan.study, plan.study.file
    study, created = Study.objects.select_for_update().get_or_create(
        slug=file.slug,
        defaults={
            "title": file.title,
            "fingerprint": fingerprint,
            "document": _document(plan),
            "labels": loaded.labels.names,
            "consent": consent_wording([item.texts for item in plan.items]),
            "classifier": work.classifier,
            "model_accuracy": work.accuracy(loaded.items),
            "evaluated_rows": len(loaded.items),
            "cautions": _cautions(plan, work, own),
        },
    )
    if created:
        for name, its in own.items():
            figures = {"classifier": its.classifier, "accuracy": its.accuracy(loaded.items)}
            OwnModel.objects.create(study=study, condition=name, **figures)
        _write_seats(study, plan, _write_cards(study, plan, work, own))
    elif study.fingerprint != fingerprint:
        study_check_replaceable(study)
        join_code = study.join_code
        study.delete()
        study = study_write(plan=plan, fingerprint=fingerprint, work=work, own=own)
        # The link may have been handed out already.
        study.join_code = join_code
        study.save(update_fields=["join_code"])
    return study


def _cautions(plan: Plan, work: ModelWork, own: Mapping[str, ModelWork]) -> list[str]:
    contents = [
        explanation.content
        for each in (work, *own.values())
        for by_row in each.explanations.values()
        for explanation in by_row.values()
    ]
    about_classes = class_cautions(work.outputs, plan.study.items, len(plan.study.labels))
    selections = [content["scores"] for content in contents if content["shape"] == "spans"]
    kind = plan.study.own_models.get("mrd", plan.study.model)
    cautions = about_classes + explanation_cautions(contents)
    if selections and isinstance(kind, MRD):
        cautions += collapse_warnings(selections, kind.sparsity)
    for name, its in own.items():
        accuracies = (each.accuracy(plan.study.items) for each in (its, work))
        cautions += own_model_cautions(name, *accuracies)
    return cautions


def _document(plan: Plan) -> dict[str, Any]:
    document = plan.study.file.model_dump()
    return document | {
        "labels": plan.study.labels.pairs(),
        "model": plan.study.model.model_dump(),
        **{name: kind.model_dump() for name, kind in plan.study.own_models.items()},
        "explain": {method.name: method.model_dump() for method in plan.methods},
        "design": document["design"] | {"conditions": plan.conditions},
    }


def _write_cards(
    study: Study, plan: Plan, work: ModelWork, own: Mapping[str, ModelWork]
) -> dict[str, list[Card]]:
    """Each condition's cards, in the order of the plan's items."""
    items = Item.objects.bulk_create(
        Item(study=study, row=e.row, texts=e.texts, gold=e.label, model_output=work.outputs[e.row])
        for e in plan.items
    )

    def card(item: Item, name: str) -> Card:
        condition, its = CONDITIONS[name], own.get(name, work)
        output = its.outputs[item.row]
        explanation = its.explanations[condition.method][item.row] if condition.method else None
        content = make_card(
            item.texts,
            explanation.content if explanation else None,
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


def _write_seats(study: Study, plan: Plan, cards: dict[str, list[Card]]) -> None:
    questionnaires = {
        (question, condition): Questionnaire.objects.create(
            study=study,
            question=question,
            condition=condition,
            wording=questionnaire_wording(question, cards[condition][0].content),
        )
        for question in plan.study.file.design.questions
        for condition in plan.conditions
    }
    Seat.objects.bulk_create(
        Seat(
            study=study,
            questionnaire=questionnaires[seat.question, seat.condition],
            number=number,
            card_ids=[cards[trial.condition][trial.item].pk for trial in seat.trials],
        )
        for number, seat in enumerate(plan.seats, 1)
    )
