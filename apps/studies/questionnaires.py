"""Writing a study's items, their cards, and its questionnaires with their pages."""

from collections.abc import Iterable, Mapping, Sequence

from apps.classifiers.models import Explanation
from apps.jobs.steps import create_in_steps, write_in_steps
from ml.pages.blocks.base import dump_block
from ml.study.cards import PlannedCard
from ml.study.items import StudyItem
from ml.study.layout import PlannedQuestionnaire
from ml.study.plan import Plan
from ml.study.pointing import word_position
from ml.study.protocols.base import DrawnItems

from .measuring import CardMeasures
from .models import Card, Item, Page, Questionnaire, Study
from .work import ModelWork


def items_write(study: Study, plan: Plan, drawn: DrawnItems, work: ModelWork) -> dict[int, Item]:
    """Write the study's items, and return them by row."""
    practice, learning = ({item.row for item in of} for of in (drawn.practice, drawn.learning))

    file = plan.study.file

    def stored(item: StudyItem) -> Item:
        row, edit = item.row, drawn.edits.get(item.row)
        output = work.outputs.get(row)
        original = {"texts": item.texts, "gold": item.label, "model_output": output}
        return Item(
            study=study,
            row=row,
            texts=(edit or item).texts,
            options=item.options,
            gold=(edit or item).label,
            model_output=work.edit_outputs.get(row, output),
            original=original if edit else None,
            is_practice=row in practice,
            is_learning=row in learning,
            word=word_position(item, file.seed) if file.points_at_a_word else None,
        )

    return {item.row: item for item in create_in_steps(Item, map(stored, drawn.shown))}


def cards_write(
    plan: Plan,
    items: Mapping[int, Item],
    cards: Sequence[PlannedCard],
    work: ModelWork,
    measures: CardMeasures,
) -> list[Card]:
    """Write one condition's cards. `work` holds the results of the model that it explains."""
    methods = plan.conditions[cards[0].condition].settings.methods

    def explanation(row: int) -> Explanation | None:
        """Return the row's explanation, preferring word scores since they have faithfulness."""
        found = [work.explanations[m][row] for m in methods if row in work.explanations.get(m, {})]
        return min(found, key=lambda each: each.content["shape"] != "words", default=None)

    stored = (
        Card(
            item=items[card.item.row],
            condition=card.condition,
            explanation=explanation(card.item.row),
            model_output=card.model_output,
            confidence=card.confidence,
            content=list(map(dump_block, card.blocks)),
            unhidden=card.unhidden and list(map(dump_block, card.unhidden)),
            measures=measures.get(card.item.row),
        )
        for card in cards
    )
    return create_in_steps(Card, stored)


def questionnaires_write(
    study: Study, questionnaires: Iterable[PlannedQuestionnaire], cards: Iterable[Card]
) -> None:
    card_at = {(card.item.row, card.condition): card for card in cards}

    def stored(card: PlannedCard | None) -> Card | None:
        return card_at[card.item.row, card.condition] if card else None

    for planned in questionnaires:
        questionnaire = Questionnaire.objects.create(
            study=study,
            question=planned.question,
            condition=planned.condition,
            content=planned.instructions.model_dump(mode="json"),
        )
        pages = (
            Page(
                questionnaire=questionnaire,
                kind=page.kind,
                part=page.part,
                card=stored(page.card),
                beside=stored(page.beside),
                expected=page.expected,
                number=page.number,
                count=page.count,
                phase=page.phase,
                content=page.content.model_dump(mode="json"),
            )
            for page in planned.pages
        )
        write_in_steps(pages, Page.objects.bulk_create)
