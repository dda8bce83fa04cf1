import tomllib
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db.migrations.exceptions import IrreversibleError

from apps.accounts.models import Project
from apps.annotate.models import Annotator, Trial
from apps.annotate.tokens import token_for
from apps.builder.models import ProjectModel
from apps.classifiers.models import Explanation
from apps.corpora.models import Upload
from apps.jobs.models import Queue
from apps.jobs.running import jobs_run_queued
from apps.studies.models import Card
from ml.models.registry import parse_model
from tests.support.old_schema import FIRST, schema_at, write_first_study
from tests.support.people import member


@pytest.mark.journey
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


@pytest.mark.journey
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


@pytest.mark.django_db(transaction=True)
def test_an_upload_that_was_read_as_windows_1252_goes_on_being_read_so():
    with schema_at([("corpora", "0003_corpus_rows")]) as create:
        project = create("accounts.Project", slug="old", name="Old")
        for name, note in [("a", "not UTF-8, so read as Windows-1252."), ("b", "has no header.")]:
            create("corpora.Upload", project=project, name=name, notes=[f"{name}: {note}"])
    assert [upload.file.encoding for upload in Upload.objects.all()] == ["cp1252", None]


@pytest.mark.django_db
@pytest.mark.parametrize(("kind", "backbone"), [("protolm", "ours/bert"), ("mrd", "gru")])
def test_a_projects_earlier_model_is_still_found_by_its_settings(kind, backbone):
    text = f'[labels]\n1 = "Hot"\n0 = "Cold"\n[model]\nkind = "{kind}"\nbackbone = "{backbone}"'
    ProjectModel.objects.create(project=Project.objects.create(), kind=kind, text=text)
    import_module("apps.builder.migrations.0002_keep_model_defaults").name_the_settings(apps, None)
    then, now = map(tomllib.loads, (text, ProjectModel.objects.get().text))
    assert list(now["labels"]) == ["1", "0"]
    trained = parse_model(then["model"]).as_in_format1()
    assert parse_model(now["model"]).identity() == trained.identity()
