"""A study that is sent from Python to a running server."""

import time

import pytest

from apps.accounts.keys import token_create
from apps.accounts.models import Role
from apps.accounts.projects import project_create
from apps.builder.drafts import draft_create
from apps.corpora.uploads import upload_create
from apps.studies.models import Draft, Study
from ml import notebook as sg
from ml.notebook import sending
from tests.support import tiny
from tests.support.people import member
from tests.support.working import do_jobs, sent

pytestmark = pytest.mark.journey


@pytest.fixture
def url(live_server, monkeypatch):
    waiting = type(time)("time")
    waiting.sleep = lambda seconds: do_jobs()
    monkeypatch.setattr(sending, "time", waiting)
    return f"http://127.0.0.1:{live_server.thread.port}"


@pytest.fixture
def study():
    rows = [{"text": e.texts[0], "label": e.label, "pred": e.row % 2} for e in tiny.items()]
    study = sg.Study("reviews", items=rows, text="text", label="label", output="pred")
    study.add_condition("Why", ["A reason."] * 8, show=["explanation", "output"])
    study.design(questions=["simulatability"], items=4, annotators=2)
    study.configure(recruiting={"platform": "personal"})
    return study


def test_a_study_is_sent_once_run_and_scored(url, study, finish, tmp_path):
    other = project_create(name="Other", owner=None)
    Draft.objects.create(project=other, slug="reviews", title="Theirs", text="")
    server = sg.LabServer(url + "/", token_create(member("me"), "test"))
    remote = study.send(server, "lab")
    assert (remote.slug, remote.state) == ("reviews-2", "unopened")
    assert study.send(server, "lab").slug == "reviews-2"

    # A colleague copies the study, and replaces one of its files.
    mine = Draft.objects.get(slug="reviews-2")
    draft_create(project=mine.project, text=mine.text.replace('"reviews-2"', '"reviews-3"'))
    name = mine.project.uploads.get(name__endswith="Why.explanations.jsonl").name
    upload_create(project=mine.project, file=sent(name, '{"explanation": "No."}'), replace=True)
    assert server.studies("lab").set_index("slug").is_outdated.to_dict() == {
        "reviews-3": False,
        "reviews-2": True,
    }
    with pytest.raises(sg.InputError, match=r"'reviews-2'.*pass replace=True"):
        study.send(server, "lab")
    study.send(server, "lab", replace=True)
    assert not server.studies("lab").is_outdated.any()

    study.add_condition("Why", ["A better reason."] * 8)
    with pytest.raises(sg.InputError, match="pass replace=True"):
        study.send(server, "lab")
    study.send(server, "lab", replace=True).open()
    built = Study.objects.get()
    assert "A better reason." in str(built.items.first().cards.get(condition="Why").blocks)
    assert study.send(server, "lab").state == "open"
    study.design(items=5)
    with pytest.raises(sg.InputError, match="It is open, and cannot change"):
        study.send(server, "lab", replace=True)

    assert list(remote.set_seats(3).seats) == [3, 3]
    links = remote.issue_links(ids=["007", 8])
    assert links.equals(server.study("reviews-2").personal_links())
    finish(built, "?" + links.link[0].partition("?")[2])
    assert remote.exclude("007", "A test")
    assert remote.seats().excluded.sum() == 1
    assert remote.include("007")
    results = remote.close().results()
    assert (results.simulated, results.scores.answers.sum()) == (False, 4)
    assert list(results["exclusions"].excluded) == [True, False]
    assert remote.rehearse({"Why": 0.2}).results().scores.simulated.all()


def test_refusals_say_why(url, study, tmp_path):
    token = token_create(member("me", Role.VIEWER), "test")
    server = sg.LabServer(url, token)
    assert server.members("lab").to_dict("records") == [{"username": "me", "role": "viewer"}]
    assert token not in repr(server)
    assert server.create_project("Mine") == server.create_project("Mine") == "mine"
    folder = study.save(tmp_path).parent
    for call, message in [
        (lambda: sg.LabServer(url, "wrong").projects(), "refused the token"),
        (lambda: sg.LabServer("studies.example.org", token), "Give the server's address"),
        (lambda: study.send(server, "lba"), "Did you mean 'lab'"),
        (lambda: study.send(server, "lab"), "editors"),
        (lambda: sg.RemoteStudy(server, "reviews").export(folder), "Choose a new folder"),
        (lambda: server.invite("lab"), "owners"),
        (lambda: server.study("none"), "has no studies/none"),
    ]:
        with pytest.raises(sg.InputError, match=message):
            call()
