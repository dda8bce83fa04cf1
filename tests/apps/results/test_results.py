import csv
import io

import pytest

from apps.annotate.models import Annotator, Trial
from apps.annotate.quality import annotator_exclude, annotator_include
from apps.annotate.services import annotator_withdraw
from apps.jobs.models import Job, Queue
from apps.jobs.running import jobs_run_queued
from apps.results import services
from apps.results.models import ScoreTable
from apps.studies.models import Card
from ml.stats.analysis import analyse
from tests.support import tiny

pytestmark = pytest.mark.django_db

PAYMENTS = "recruiting/payments.csv"
ONE_CELL = {"questions": ["simulatability"], "items": 8, "annotators": 2}


def download(client, name):
    content = b"".join(client.get(f"/studies/tiny/{name}").streaming_content)
    return list(csv.reader(io.StringIO(content.decode())))


def copy_the_model():
    return [t.card.item.model_output for t in Annotator.objects.latest("pk").trials.all()]


def test_every_page_and_file_of_a_study_needs_a_sign_in(client, build_study, finish):
    person = f"live/{finish(build_study())}/"
    pages = ["", "live/", person, "preview/", "preview/accuracy/ne/1/", "recruiting/"]
    pages += ["audit/", "items/", "items/1/", "annotators/", person.replace("live", "annotators")]
    pages += ["responses.csv", "bundle.zip", PAYMENTS]
    shared = ["/", "/import/", "/combined/", "/combined/combined.csv?study=tiny"]
    for path in [*shared, *(f"/studies/tiny/{end}" for end in pages)]:
        for response in (client.get(path), client.post(path)):
            assert response.url.startswith("/accounts/login/")


def test_a_finished_seat_is_scored_by_a_job(researcher, build_study, begin, answer):
    study = build_study(design=ONE_CELL)
    answer(begin(study), *copy_the_model())
    assert Job.objects.get().kind == "score"
    assert not ScoreTable.objects.exists()

    jobs_run_queued(Queue.CPU)

    page = researcher.get("/studies/tiny/").text
    assert page.index("<strong>100.0%") < page.index("<strong>75.0%")
    assert "waiting to be scored" not in page
    assert "1 of 2 seats finished" in researcher.get("/").text


def test_looking_asks_for_unfinished_answers_to_be_scored(researcher, build_study, begin, answer):
    address = begin(build_study(design=ONE_CELL, checks={"exclude": []}))
    assert "<strong>" not in researcher.get("/studies/tiny/").text
    answer(address, *copy_the_model()[:3])
    assert "waiting to be scored" in researcher.get("/studies/tiny/").text

    jobs_run_queued(Queue.CPU)

    page = researcher.get("/studies/tiny/").text
    assert "<strong>100.0%" in page
    assert "include 1 annotator who has not finished" in page


def test_the_code_is_shown_even_if_scoring_cannot_be_asked_for(
    client, build_study, begin, answer, monkeypatch
):
    monkeypatch.setattr(services, "job_enqueue", lambda *arguments, **payload: 1 / 0)
    answer(address := begin(build_study()), 0, 0, 0, 0)
    assert Annotator.objects.get().completion_code in client.get(address).text


def test_a_slow_job_cannot_replace_newer_scores(build_study):
    study = build_study()
    for revision, answers in [(0, 5), (0, 9), (1, 6), (1, 4), (0, 12)]:
        services.scores_store(study=study, analysis=analyse([]), revision=revision, answers=answers)
    assert ScoreTable.objects.values_list("revision", "answers").get() == (1, 6)


def test_the_table_follows_exclusions_and_withdrawals(researcher, build_study, finish):
    def people_scored():
        researcher.get("/studies/tiny/")
        jobs_run_queued(Queue.CPU)
        return ScoreTable.objects.get().analysis["scores"][0]["annotators"]

    study = build_study(design=ONE_CELL)
    first, second = finish(study), finish(study)
    assert people_scored() == 2
    annotator_exclude(first, reason="A pilot", by="researcher")
    assert people_scored() == 1
    assert "leave out 1 annotator who is excluded" in researcher.get("/studies/tiny/").text
    annotator_withdraw(second)
    assert people_scored() == 0
    annotator_include(first, by="researcher")
    assert people_scored() == 1


def test_exports_have_the_contracts_columns(researcher, build_study, begin, answer):
    answer(begin(build_study(design={"questions": ["accuracy"]}, checks={"exclude": []})), 1)
    trial, names = Trial.objects.get(position=1), ["Cold", "Hot"]
    item, seconds = trial.card.item, (trial.answered_at - trial.shown_at).total_seconds()

    assert dict(zip(*download(researcher, "responses.csv"), strict=True)) == {
        "phase": "",
        "annotator": trial.annotator.pseudonym,
        "item": str(item.row),
        "question": "accuracy",
        "condition": "ne",
        "answer": "Hot",
        "model_output": names[item.model_output],
        "gold": names[item.gold],
        "position": "1",
        "seconds": str(round(seconds, 3)),
        "excluded": "false",
        "exclusion": "",
        "complete": "false",
        "simulated": "false",
    }
    assert [",".join(row[:11]) for row in download(researcher, "scores.csv")] == [
        "question,condition,annotators,answers,replication,replication_low,replication_high,"
        "accuracy,accuracy_low,accuracy_high,note",
        f"accuracy,ne,1,1,{item.model_output:.1f},,,{item.gold:.1f},,,",
    ]


def test_mrd_is_scored_against_its_own_model_and_the_table_says_so(
    researcher, build_study, begin, answer
):
    # The study's own model is the gold label, from which MRD departs on two of the eight items.
    study = build_study(
        train={"file": "train.csv", "text": "text", "label": "label"},
        items={"output": "label"},
        mrd=tiny.MRD,
        design=ONE_CELL | {"conditions": ["ne", "mrd"], "annotators": 1},
    )
    for _ in range(2):
        address, trials = begin(study), Annotator.objects.latest("pk").trials.all()
        answer(address, *(int("fire" in trial.card.item.texts[0]) for trial in trials))
    jobs_run_queued(Queue.CPU)

    assert "right on 75% of the rows where the study's is on 100%" in study.cautions[-1]
    _, ne, mrd = download(researcher, "scores.csv")
    assert (ne[1], ne[4], ne[10]) == ("ne", "0.75", "")
    assert (mrd[1], mrd[4], mrd[7]) == ("mrd", "1.0", "0.75")
    assert "its own model, which is right on 75.0% of the rows" in mrd[10]
    assert "† MRD: Scored against the outputs of its own" in researcher.get("/studies/tiny/").text
    for row in download(researcher, "responses.csv")[1:]:
        assert row[5] == (row[4] if row[3] == "mrd" else row[6])


def test_a_label_never_reaches_a_spreadsheet_as_a_formula(researcher, build_study, begin, answer):
    answer(begin(build_study(labels={"0": '=SUM(1,"2")', "1": "-1"})), 0, 1)
    assert [row[4] for row in download(researcher, "responses.csv")[1:]] == ['\'=SUM(1,"2")', "-1"]


def test_word_methods_faithfulness_is_shown_and_exported_before_anyone_answers(
    researcher, build_study, backbone
):
    study = build_study(backbone, design={"conditions": ["ne", "pe", "lime", "gb"]})
    header, *rows = download(researcher, "faithfulness.csv")
    assert [row[:3] for row in rows] == [
        [condition, measure, "4"]
        for condition in ("lime", "gb")
        for measure in ("comprehensiveness", "sufficiency")
    ]
    cards = Card.objects.filter(item__study=study, condition="lime")
    mean = sum(card.explanation.content["faithfulness"]["comprehensiveness"] for card in cards) / 4
    assert float(rows[0][header.index("score")]) == pytest.approx(mean)
    assert f"<strong>{mean:.3f}</strong>" in researcher.get("/studies/tiny/").text
