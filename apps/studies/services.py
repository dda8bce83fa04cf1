"""Writing, finding and opening studies."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.classifiers.models import Classifier, Explanation
from ml.data.examples import accuracy
from ml.errors import InputError, suggestion
from ml.study.conditions import CONDITIONS
from ml.study.plan import Plan

from .cards import make_card
from .cautions import class_cautions, explanation_cautions
from .models import Card, Item, Questionnaire, Seat, Study
from .wording import consent_wording, questionnaire_wording


@dataclass(frozen=True)
class ModelWork:
    """What the model contributes to a study."""

    classifier: Classifier | None
    outputs: dict[int, int]
    """By row, for all of `[items]`."""
    explanations: dict[str, dict[int, Explanation]]
    """By method, then by row."""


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
def study_write(*, plan: Plan, fingerprint: str, work: ModelWork) -> Study:
    """Write a whole study, in place of an unopened one with its slug."""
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
            "model_accuracy": accuracy([work.outputs[e.row] for e in loaded.items], loaded.items),
            "evaluated_rows": len(loaded.items),
            "cautions": _cautions(plan, work),
        },
    )
    if created:
        _write_seats(study, plan, _write_cards(study, plan, work))
    elif study.fingerprint != fingerprint:
        study_check_replaceable(study)
        join_code = study.join_code
        study.delete()
        study = study_write(plan=plan, fingerprint=fingerprint, work=work)
        # The link may have been handed out already.
        study.join_code = join_code
        study.save(update_fields=["join_code"])
    return study


def _cautions(plan: Plan, work: ModelWork) -> list[str]:
    contents = (e.content for by_row in work.explanations.values() for e in by_row.values())
    about_classes = class_cautions(work.outputs, plan.study.items, len(plan.study.labels))
    return about_classes + explanation_cautions(contents)


def _document(plan: Plan) -> dict[str, Any]:
    document = plan.study.file.model_dump()
    return document | {
        "labels": plan.study.labels.pairs(),
        "model": plan.study.model.model_dump(),
        "explain": {method.name: method.model_dump() for method in plan.methods},
        "design": document["design"] | {"conditions": plan.conditions},
    }


def _write_cards(study: Study, plan: Plan, work: ModelWork) -> dict[str, list[Card]]:
    """Each condition's cards, in the order of the plan's items."""
    items = Item.objects.bulk_create(
        Item(study=study, row=e.row, texts=e.texts, gold=e.label, model_output=work.outputs[e.row])
        for e in plan.items
    )

    def card(item: Item, name: str) -> Card:
        condition = CONDITIONS[name]
        explanation = work.explanations[condition.method][item.row] if condition.method else None
        content = make_card(
            item.texts,
            explanation.content if explanation else None,
            example_labels=study.labels if plan.study.file.design.show_labels else None,
            decision=study.labels[item.model_output] if condition.shows_output else None,
        )
        return Card(item=item, condition=name, explanation=explanation, content=content)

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
