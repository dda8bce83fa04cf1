from contextlib import contextmanager

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.exceptions import IrreversibleError
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from apps.annotate.models import Annotator, Trial
from apps.annotate.tokens import token_for
from apps.classifiers.models import Explanation
from apps.jobs.models import Queue
from apps.jobs.running import jobs_run_queued
from apps.studies.models import Card
from tests.support import tiny
from tests.support.people import member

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


@pytest.mark.django_db(transaction=True)
def test_a_study_in_the_first_schema_goes_on_and_is_scored_again(client, answer):
    with schema_at(FIRST) as create:
        write_first_study(create)
    assert [card.model_output for card in Card.objects.order_by("item__row")] == [0, 1] * 2

    annotator = Annotator.objects.seated().get()
    assert annotator.study.slug == "tiny"
    answer(address := f"/take/{token_for(annotator.pseudonym)}/", 0, 0, 1, first=2)
    assert [trial.answer for trial in Trial.objects.all()] == [1, 0, 0, 1]
    assert "Your completion code" in client.get(address).text

    client.force_login(member("researcher", project=annotator.study.project))
    assert "waiting to be scored" in client.get("/studies/tiny/").text
    jobs_run_queued(Queue.CPU)
    assert "Agreement and time" in client.get("/studies/tiny/").text
    assert client.get("/studies/tiny/bundle.zip").status_code == 200

    with pytest.raises(IrreversibleError, match="Restore a backup"):
        call_command("migrate", "studies", "0009", verbosity=0)
    assert Trial.objects.filter(answers__isnull=False).count() == 4


@pytest.mark.django_db(transaction=True)
def test_explanations_from_before_they_had_keys_are_kept_with_their_texts():
    with schema_at([("classifiers", "0001_initial"), ("corpora", "0001_initial")]) as create:
        corpus = create("corpora.Corpus", labels=[])
        classifier = create("classifiers.Classifier", settings={}, files_digest="files")
        for row, text in enumerate(["snow", "fire"]):
            example = create("corpora.Example", corpus=corpus, row=row, texts=[text], label=row)
            create("classifiers.Explanation", classifier=classifier, example=example, content=row)
    kept = Explanation.objects.order_by("pk").values_list("texts", "content")
    assert list(kept) == [(["snow"], 0), (["fire"], 1)]


@pytest.mark.django_db
def test_no_migration_is_missing():
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
