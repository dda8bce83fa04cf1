import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from apps.annotate.models import Annotator, Trial
from apps.classifiers.models import Explanation
from apps.jobs.models import Queue
from apps.jobs.running import jobs_run_queued
from apps.studies.models import Card


@pytest.mark.django_db(transaction=True)
def test_cards_from_before_own_models_take_their_items_outputs(build_study):
    build_study(design={"items": 8})
    call_command("migrate", "studies", "0001", verbosity=0)
    call_command("migrate", verbosity=0)
    assert [card.model_output for card in Card.objects.order_by("item__row")] == [0, 1] * 4


@pytest.mark.django_db(transaction=True)
def test_explanations_from_before_they_had_keys_are_kept_with_their_texts():
    call_command("migrate", "classifiers", "0001", verbosity=0)
    try:
        state = MigrationLoader(connection).project_state(("classifiers", "0001_initial"))

        def create(model, **fields):
            return state.apps.get_model(model).objects.create(**fields)

        corpus = create("corpora.Corpus", labels=[])
        classifier = create("classifiers.Classifier", settings={}, files_digest="files")
        for row, text in enumerate(["snow", "fire"]):
            example = create("corpora.Example", corpus=corpus, row=row, texts=[text], label=row)
            create("classifiers.Explanation", classifier=classifier, example=example, content=row)
    finally:
        call_command("migrate", verbosity=0)
    kept = Explanation.objects.order_by("pk").values_list("texts", "content")
    assert list(kept) == [(["snow"], 0), (["fire"], 1)]


@pytest.mark.django_db(transaction=True)
def test_someone_from_before_leases_keeps_their_seat_and_goes_on(
    client, build_study, begin, answer
):
    answer(address := begin(study := build_study()), 1)
    call_command("migrate", "studies", "0002", verbosity=0)
    call_command("migrate", verbosity=0)
    assert Annotator.objects.seated().get().study == study
    answer(address, 0, 0, 1, first=2)
    assert list(Trial.objects.values_list("answer", flat=True)) == [1, 0, 0, 1]
    assert "Your completion code" in client.get(address).text


@pytest.mark.django_db
def test_no_migration_is_missing():
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)


@pytest.mark.django_db(transaction=True)
def test_a_table_from_before_comparisons_is_made_again(researcher, build_study, finish):
    finish(build_study())
    jobs_run_queued(Queue.CPU)
    call_command("migrate", "results", "0002", verbosity=0)
    call_command("migrate", "studies", "0003", verbosity=0)
    call_command("migrate", verbosity=0)
    assert "waiting to be scored" in researcher.get("/studies/tiny/").text
    jobs_run_queued(Queue.CPU)
    assert "Agreement and time" in researcher.get("/studies/tiny/").text
    assert researcher.get("/studies/tiny/bundle.zip").status_code == 200
