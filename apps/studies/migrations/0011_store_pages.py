"""Store the pages of every existing seat, with the marks and wording that it has had."""

from typing import Any

from django.db import migrations

from ml.pages.format1 import blocks_of_card
from ml.pages.phrases import PHRASES

from ._format1_pages import Format1Questionnaire


def store_pages(apps: Any, schema_editor: Any) -> None:
    Study, Card = (apps.get_model("studies", name) for name in ("Study", "Card"))
    for study in Study.objects.order_by("pk"):
        cards = list(Card.objects.filter(item__study=study).select_related("item"))
        for questionnaire in study.questionnaires.all():
            _store_questionnaire(apps, study, questionnaire, cards)
        say = PHRASES | (study.document.get("phrases") or {})
        for card in cards:
            card.content = blocks_of_card(card.content, say)
        Card.objects.bulk_update(cards, ["content"], batch_size=200)


def _store_questionnaire(apps: Any, study: Any, questionnaire: Any, cards: list[Any]) -> None:
    Page, Seat = (apps.get_model("studies", name) for name in ("Page", "Seat"))
    old = Format1Questionnaire(study, questionnaire, {card.pk: card.content for card in cards})
    seats = list(questionnaire.seats.all())
    orders = [list(old.seat_pages(seat)) for seat in seats]
    is_within = study.document["design"].get("protocol") == "within"
    own = [
        c
        for c in cards
        if (is_within or c.condition == questionnaire.condition) and not c.item.is_practice
    ]
    old.add_pages_for_later_seats(
        [card.pk for card in own if not card.item.is_learning],
        [card.pk for card in own if card.item.is_learning],
    )
    pages = Page.objects.bulk_create(
        (Page(questionnaire=questionnaire, **columns) for columns in old.keys.values()), 200
    )
    ids = {key: page.pk for key, page in zip(old.keys, pages, strict=True)}
    for seat, order in zip(seats, orders, strict=True):
        seat.pages = [[ids[key], number, count, []] for key, number, count in order]
    Seat.objects.bulk_update(seats, ["pages"], batch_size=200)
    texts = sum(key[0] in ("item", "attention", "example") for key, *_ in next(iter(orders), []))
    questionnaire.content = old.instructions(texts)
    questionnaire.save(update_fields=["content"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0010_pages")]

    operations = [migrations.RunPython(store_pages, migrations.RunPython.noop)]
