"""Writing a study's items, their cards and its questionnaires."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from ml.data.examples import Example
from ml.study.plan import Plan

from .cards import make_card
from .models import Card, Item, Questionnaire, Study
from .wording import parts_wording, questionnaire_wording
from .work import ModelWork


def cards_write(
    study: Study, plan: Plan, work: ModelWork, own: Mapping[str, ModelWork]
) -> dict[str, list[Card]]:
    """Each condition's cards, in the order of `plan.shown`."""
    items = Item.objects.bulk_create(_item(study, plan, example, work) for example in plan.shown)
    return {
        name: Card.objects.bulk_create(
            _card(plan, item, name, own.get(name, work)) for item in items
        )
        for name in plan.conditions
    }


def questionnaires_write(study: Study, plan: Plan, cards: Mapping[str, list[Card]]) -> None:
    file, parts = plan.study.file, plan.protocol.parts
    shown = {name: [cards[c] for c in its] for name, its in plan.protocol.groups.items()}
    for question, (condition, its) in product(file.design.questions, shown.items()):
        judged = [[card.content for card in each if not card.item.is_learning] for each in its]
        studied = [card.content for card in its[0] if card.item.is_learning]
        Questionnaire.objects.create(
            study=study,
            question=question,
            condition=condition,
            wording=questionnaire_wording(file, question, judged, has_parts=len(parts) > 1),
            parts=parts_wording(file, parts, studied),
            comprehension=_comprehension(plan, question),
            practice=_practice(plan, question, its),
        )


def _item(study: Study, plan: Plan, example: Example, work: ModelWork) -> Item:
    row, edit = example.row, plan.edits.get(example.row)
    original = {"texts": example.texts, "gold": example.label, "model_output": work.outputs[row]}
    return Item(
        study=study,
        row=row,
        texts=(edit or example).texts,
        gold=(edit or example).label,
        model_output=work.judged_output(row),
        original=original if edit else None,
        is_practice=example in plan.practice,
        is_learning=example in plan.learning,
    )


def _card(plan: Plan, item: Item, name: str, work: ModelWork) -> Card:
    condition, names, row = plan.conditions[name], plan.study.labels.names, item.row
    is_explained = item.is_learning or plan.protocol.explains_items
    method = condition.method if is_explained else None
    explanation = work.explanations[method][row] if method else None
    given = plan.study.given[name].explanations[row] if condition.file and is_explained else None
    is_told = item.is_learning or item.original or (condition.shows_output and is_explained)
    content = make_card(
        item.original["texts"] if item.original else item.texts,
        explanation.content if explanation else given,
        example_labels=names if plan.study.file.design.show_labels else None,
        decision=names[work.outputs[row]] if is_told else None,
        truth=names[item.gold] if item.is_learning and item.gold is not None else None,
        edit=item.texts if item.original else None,
    )
    output = work.judged_output(row)
    return Card(
        item=item, condition=name, explanation=explanation, model_output=output, content=content
    )


def _comprehension(plan: Plan, question: str) -> list[dict[str, Any]]:
    return [
        {"question": c.question, "choices": c.choices, "expected": c.choices.index(c.answer)}
        for c in plan.study.file.checks.comprehension
        if c.only in (None, question)
    ]


def _practice(plan: Plan, question: str, cards: Sequence[list[Card]]) -> list[dict[str, Any]]:
    """With several conditions, it is in each in turn."""
    places = [place for place, card in enumerate(cards[0]) if card.item.is_practice]
    return [
        {
            "card": card.pk,
            "expected": card.item.gold if question == "accuracy" else card.model_output,
            "feedback": plan.study.file.practice.feedback.get(str(card.item.row), ""),
        }
        for card in (cards[turn % len(cards)][place] for turn, place in enumerate(places))
    ]
