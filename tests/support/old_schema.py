"""Rows as the first migrations had them."""

from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from . import tiny

FIRST = [(app, "0001_initial") for app in ("studies", "annotate", "results")]


@contextmanager
def schema_at(nodes):
    """Yields a function that creates rows as they were then. Afterwards, they are migrated."""
    MigrationExecutor(connection).migrate(nodes)
    try:
        state = MigrationLoader(connection).project_state(nodes)
        yield lambda model, **fields: state.apps.get_model(model).objects.create(**fields)
    finally:
        call_command("migrate", verbosity=0)


def write_first_study(create):
    """A study of four items in the first schema, with one annotator who has answered one."""
    now, design = timezone.now(), {"questions": ["accuracy"], "conditions": ["ne"], "items": 4}
    document = {"slug": "tiny", "title": "Tiny", "seed": 0, "labels": dict(tiny.LABELS.pairs())}
    document["items"] = {"file": "items.csv", "text": "text", "label": "label", "output": "output"}
    document |= {"model": {"kind": "external"}, "design": design | {"annotators": 1}}
    facts = {"labels": tiny.LABELS.names, "consent": [], "model_accuracy": 1, "evaluated_rows": 4}
    study = create("studies.Study", slug="tiny", document=document, opened_at=now, **facts)
    wording = {"heading": "Judge", "task": [], "question": "Which?", "reading": [], "sample": None}
    cell = {"question": "accuracy", "condition": "ne"}
    questionnaire = create("studies.Questionnaire", study=study, wording=wording, **cell)
    cards = []
    for row, texts, label in ((e.row, e.texts, e.label) for e in tiny.examples(4)):
        item = create(
            "studies.Item", study=study, row=row, texts=texts, gold=label, model_output=label
        )
        content = {"texts": [[[texts[0], ""]]]}
        cards.append(create("studies.Card", item=item, condition="ne", content=content))
    place = {"number": 1, "card_ids": [card.pk for card in cards], "taken_at": now}
    seat = create("studies.Seat", study=study, questionnaire=questionnaire, **place)
    annotator = create("annotate.Annotator", seat=seat, ticket="ticket", started_at=now)
    for position, card in enumerate(cards, 1):
        given = {"answer": 1, "shown_at": now, "answered_at": now} if position == 1 else {}
        create("annotate.Trial", annotator=annotator, position=position, card=card, **given)
    create("results.ScoreTable", study=study, rows=[], answers=4)
    return study
