import zipfile
from io import BytesIO

import pytest

from apps.annotate.models import Trial
from apps.jobs.models import Queue
from apps.jobs.running import jobs_run_queued
from apps.results.exports import files_of
from tests.support.protocols import REASONS, changes_for

pytestmark = pytest.mark.django_db

WHY = {"name": "why", "kind": "text", "question": "Why <b>that</b>?"}


@pytest.fixture
def study(build_study, tmp_path):
    extras = ["confidence", {"name": "helpful", "points": 7}, WHY, "helpful_overall", "strategy"]
    return build_study(**changes_for(tmp_path, "within", extras=extras, annotators=2))


def take_part(client, address, **closing):
    for position in range(1, 5):
        page = client.get(address).text
        assert ('name="helpful"' in page) == (REASONS["useful"] in page)
        form = {"answer": 0, "confidence": position, "helpful": 7}
        client.post(f"{address}{position}/", form | {"why": "=1+1\0" * (position == 2)})
    assert "Overall, how helpful" in client.get(address).text
    return client.post(f"{address}5/", closing, follow=True).text


def test_extra_answers_are_stored_with_their_item_and_exported(researcher, study, begin, exported):
    closing = {"helpful_overall": 2, "strategy": "I am Kim.\r\n<i>Luck</i>"}
    assert "Your completion code" in take_part(researcher, begin(study), **closing)
    rows = exported("responses.csv")
    assert [(r["confidence"], r["helpful_overall"]) for r in rows] == [
        (f"{n}.0", "2.0") for n in range(1, 5)
    ]
    assert {(r["condition"], r["helpful"]) for r in rows} == {("ne", ""), ("useful", "7.0")}
    assert [(r["item"], r["name"], r["text"]) for r in exported("free_text.csv")] == [
        (rows[1]["item"], "why", "'=1+1"),
        ("", "strategy", "I am Kim.\n<i>Luck</i>"),
    ]
    means = {(r["condition"], r["rating"]): r["mean"] for r in exported("ratings.csv")}
    assert (means["useful", "helpful"], ("ne", "helpful") in means) == ("7.0", False)
    page = researcher.get(f"/studies/tiny/live/{rows[0]['annotator']}/").text
    assert "&lt;i&gt;Luck" in page
    with zipfile.ZipFile(BytesIO(files_of(study)["bundle.zip"]())) as bundle:
        assert not any(b"Kim" in bundle.read(name) for name in bundle.namelist())
        assert b"How sure are you" in bundle.read("seen/ne.html")
    jobs_run_queued(Queue.CPU)
    assert "Whether what was rated higher helped more" in researcher.get("/studies/tiny/").text


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"confidence": ""}, "Choose one of these"),
        ({"confidence": 6}, "Choose one of these"),
        ({"why": "kept " * 1001}, "more than 5000 characters"),
    ],
)
def test_a_faulty_page_comes_back_as_it_was_sent(client, study, begin, fault, said):
    client.get(address := begin(study))
    form = {"answer": 1, "confidence": 3, "helpful": 1, "why": "kept"}
    page = client.post(f"{address}1/", form | fault).text
    assert said in page
    assert 'id="choice-1" required checked' in page
    assert f"{(form | fault)['why']}</textarea>" in page
    assert "Why &lt;b&gt;that" in page
    assert not Trial.objects.filter(answers__isnull=False).exists()


def test_the_first_extras_stand_and_the_closing_page_is_needed_to_finish(client, study, begin):
    address = begin(study)
    assert "Check your answers" in take_part(client, address)
    client.post(f"{address}1/", {"answer": 1, "confidence": 5, "helpful": 1})
    first = Trial.objects.get(position=1)
    assert (first.answer, first.answers["confidence"]) == (0, 1)
    assert first.annotator.finished_at is None
    client.post(address + "withdraw/")
    assert not Trial.objects.exists()
