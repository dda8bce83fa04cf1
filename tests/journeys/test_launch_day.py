"""What goes wrong on launch day, over HTTP to a real server on Postgres.

No request carries a cookie, and the server's Redis is down throughout.
"""

import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from urllib.parse import quote, urlsplit
from urllib.request import Request

import pytest
from django.db import connection
from django.utils import timezone

from apps.annotate.models import Annotator, Trial
from apps.annotate.selectors import progress_of
from tests.support.commands import run
from tests.support.installation import free_port, on_the_tests_database, query, wait_until
from tests.support.racing import at_once
from tests.support.scripted import CODE, Page, read_csv
from tests.support.servers import is_listening

pytestmark = pytest.mark.django_db(transaction=True)

FULL = "This study is full"


def installation(folder):
    return on_the_tests_database(folder, REDIS_URL=f"redis://127.0.0.1:{free_port()}/0")


@pytest.fixture(scope="module")
def origin(postgres_url, django_db_setup, tmp_path_factory):
    with installation(tmp_path_factory.mktemp("site")).serving() as origin:
        yield origin


@pytest.fixture
def launch(origin, build_study):
    """Gives an open study, with its `link`."""

    def launch(*arguments, **changes):
        study = build_study(*arguments, **changes)
        study.link = origin + study.join_path
        return study

    return launch


def first_text(link):
    return Page(link).submit().submit()


def who(page):
    return Annotator.objects.get(pseudonym=page.url.split("/take/")[1].partition("-")[0])


def answers(page):
    return [trial.answer for trial in who(page).trials.all()]


def study_command(*arguments):
    return run("study", *arguments, "--json")[0]


def test_of_100_people_at_once_42_are_seated_evenly_and_the_rest_are_told(launch, backbone):
    study = launch(backbone, design={"annotators": 3, "items": 2})
    consents = [Page(f"{study.link}?id=p{number}") for number in range(100)]

    pages = at_once(Page.submit, consents)

    assert Counter(page.heading == FULL for page in pages) == {False: 42, True: 58}
    assert all("<form" not in page.source for page in pages if page.heading == FULL)
    assert [(cell.answering, cell.free) for cell in progress_of(study)] == [(3, 0)] * 14
    assert Annotator.objects.values("seat").distinct().count() == Annotator.objects.count() == 42
    cells = list(Annotator.objects.order_by("pk").values_list("seat__questionnaire", flat=True))
    assert [len(set(cells[first : first + 14])) for first in (0, 14, 28)] == [14] * 3
    assert Page(study.link).heading == FULL


def test_previews_crawlers_and_readers_take_no_seat(launch):
    study = launch(design={"annotators": 2})
    first_text(study.link)
    before = progress_of(study)
    visits = [
        Request(f"{study.link}?id=p{number}", method=method, headers={"User-Agent": agent})
        for number, agent in enumerate(["Slackbot-LinkExpanding", "Googlebot", "Mozilla/5.0"] * 5)
        for method in ("GET", "HEAD")
    ]
    assert sum("I agree" in page.source for page in at_once(Page, visits)) == 15
    assert progress_of(study) == before
    first_text(study.link)
    assert [cell.answering for cell in progress_of(study)] == [1, 1]


def test_a_leavers_seat_returns_in_its_cell_and_they_can_still_finish(launch, tmp_path):
    study = launch(recruiting={"lease_minutes": 0.03})
    first_text(study.link).finish()
    left = first_text(study.link + "?id=leaver").submit(answer=1).submit(answer=0)
    assert Page(study.link).heading == FULL

    wait_until(lambda: Page(study.link).heading != FULL)
    assert who(left).status == "incomplete"
    study_command("export", "tiny", "--out", tmp_path)
    marks = [(r["complete"], r["exclusion"]) for r in read_csv(tmp_path / "responses.csv")]
    assert marks == [("true", "")] * 4 + [("false", "incomplete")] * 2
    newcomers = at_once(Page.submit, [Page(study.link) for _ in range(5)])
    (successor,) = (page for page in newcomers if page.heading != FULL)
    assert who(successor).seat == who(left).seat

    back = Page(study.link + "?id=leaver")
    assert back.heading == "Text 3 of 4"
    codes = [page.find(CODE) for page in at_once(Page.finish, [back, successor])]
    assert answers(back) == [1, 0, 0, 0]
    study_command("payments", "tiny", "--out", tmp_path / "pay.csv")
    paid = [(r["platform_id"], r["completion_code"]) for r in read_csv(tmp_path / "pay.csv")]
    assert paid[1:] == [("leaver", codes[0]), ("", codes[1])]


@pytest.mark.parametrize(("action", "heading"), [("close", "has closed"), ("pause", "is paused")])
def test_those_answering_finish_when_the_study_fills_and_closes(launch, action, heading):
    study = launch(design={"annotators": 3})
    reading = Page(study.link)
    pages = at_once(first_text, [study.link] * 6)
    assert Page(study.link).heading == FULL

    *ends, _ = at_once(
        lambda page: page.finish() if page else study_command(action, "tiny"), [*pages, None]
    )

    assert [page.find(CODE) for page in ends] == [who(page).completion_code for page in pages]
    assert heading in Page(study.link).heading
    assert heading in reading.submit().heading


def test_reload_back_double_click_and_two_tabs_change_no_answer(launch):
    consent = Page(launch().link)
    clicks = at_once(Page.submit, [consent] * 4)
    assert len({page.url for page in clicks}) == Annotator.objects.count() == 1
    first = clicks[0].submit()

    tabs = at_once(lambda choice: first.submit(answer=choice), [0, 1] * 4)
    assert {page.heading for page in tabs} == {"Text 2 of 4"}
    kept, *rest = answers(first)
    assert kept in (0, 1)
    assert rest == [None] * 3

    reloaded, backs = Page(first.url), [first.submit(answer=1 - kept), consent.submit()]
    assert {page.heading for page in (reloaded, *backs)} == {"Text 2 of 4"}
    assert answers(first) == [kept, *rest]


def test_with_an_id_one_person_has_one_seat_on_any_device(launch):
    study = launch(design={"annotators": 5})
    devices = [Page(f"{study.link}?{end}") for end in ["id=ab12", "ID=AB12", "id=+ab12"] * 3]
    assert len({page.url for page in at_once(Page.submit, devices)}) == 1
    first_text_seen = Page(study.link + "?id=ab12").submit()
    first_text_seen.submit(answer=1)

    elsewhere = Page(study.link + "?id=Ab12")
    assert elsewhere.heading == "Text 2 of 4"
    assert elsewhere.finish().find(CODE) == Page(study.link + "?id=ab12").find(CODE)
    assert Annotator.objects.count() == 1


def test_no_one_gets_into_both_of_two_exclusive_studies(launch):
    one = launch(slug="one", design={"annotators": 5})
    two = launch(slug="two", design={"annotators": 5}, recruiting={"exclusive_of": ["one"]})
    consents = [Page(f"{study.link}?id=p{number}") for number in range(10) for study in (one, two)]

    pages = at_once(Page.submit, consents)

    assert sum("cannot take part" in page.heading for page in pages) == 10
    assert Counter(Annotator.objects.values_list("person_key", flat=True)) == {
        f"p{number}": 1 for number in range(10)
    }
    assert sum("cannot take part" in Page(s.link + "?id=p0").heading for s in (one, two)) == 1


def test_a_submit_that_the_network_drops_can_be_sent_again(launch):
    page = first_text(launch().link)
    address = urlsplit(page.url)

    def send_and_hang_up(position, body):
        head = f"POST {address.path}{position}/ HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 8"
        kind = "Content-Type: application/x-www-form-urlencoded"
        with socket.create_connection((address.hostname, address.port)) as line:
            line.sendall(f"{head}\r\n{kind}\r\n\r\n{body}".encode())
            if len(body) == 8:
                line.recv(1)

    send_and_hang_up(1, "answer=1")
    page = page.submit(answer=1).submit(answer=0).submit(answer=0)
    send_and_hang_up(4, "answ")
    assert answers(page) == [1, 0, 0, None]
    code = who(page).completion_code
    for end in ("", "4/", "5/", "comment/", "start/"):
        assert code not in Page(page.url + end).source + Page(page.url + end, {}).source

    resent = at_once(lambda _: page.submit(answer=1), range(4))
    assert [each.find(CODE) for each in resent] == [code] * 4
    assert answers(page) == [1, 0, 0, 1]


def test_excluding_reopens_that_cell_keeps_the_data_and_can_be_undone(launch, tmp_path):
    def exported(name, *columns):
        study_command("export", "tiny", "--out", tmp_path)
        return [tuple(row[c] for c in columns) for row in read_csv(tmp_path / name)]

    study = launch()
    _, out = (who(first_text(study.link).finish()) for _ in range(2))
    study_command("exclude", "tiny", out, "--reason", "Said it was a test")

    pages = at_once(Page.submit, [Page(study.link) for _ in range(8)])
    (successor,) = (page for page in pages if page.heading != FULL)
    assert who(successor).seat == out.seat
    assert exported("responses.csv", "excluded", "exclusion")[4:] == (
        [("true", "Said it was a test")] * 4
    )
    assert sorted(exported("scores.csv", "annotators")) == [("0",), ("1",)]

    study_command("include", "tiny", out)
    assert successor.finish().find(CODE)
    assert sorted(exported("scores.csv", "annotators")) == [("1",), ("2",)]
    history = exported("exclusions.csv", "excluded", "reason")
    assert history == [("true", "Said it was a test"), ("false", "")]


def test_a_link_with_an_unfilled_placeholder_gets_a_clear_page_and_no_seat(launch):
    study = launch(recruiting={"platform": "prolific"})
    blanks = ["{{%PROLIFIC_PID%}}", "${e://Field/id}", "[id]", "%ID%", "undefined", "", "\0"]
    links = [study.link, *(f"{study.link}?PROLIFIC_PID={quote(blank)}" for blank in blanks)]
    links.append(study.link + "?PROLIFIC_PID={{%PROLIFIC_PID%}}&SESSION_ID={{%SESSION_ID%}}")

    for page in at_once(
        lambda call: Page(*call), [(k, data) for k in links for data in (None, {})]
    ):
        assert page.heading == "Your link is incomplete"
        assert "<form" not in page.source
    assert not Annotator.objects.exists()


def test_every_acknowledged_answer_outlives_a_killed_server(build_study, tmp_path, postgres_url):
    study = build_study(design={"annotators": 5, "items": 8})
    site, acknowledged, enough = installation(tmp_path), [], threading.Event()

    def stored():
        return {(trial.annotator_id, trial.position, trial.answer) for trial in Trial.objects.all()}

    def answer_until_cut_off(page):
        with suppress(OSError, HTTPException):
            for position in range(1, 9):
                page = page.submit(answer=position % 2)
                acknowledged.append((who(page).pk, position, position % 2))
                if len(acknowledged) >= 25:
                    enough.set()
                    time.sleep(0.02)
        connection.close()

    with site.serving() as origin, ThreadPoolExecutor(10) as pool:
        pages = [first_text(origin + study.join_path) for _ in range(10)]
        sittings = pool.map(answer_until_cut_off, pages)
        assert enough.wait(60)
        site.server.kill()
        list(sittings)
        wait_until(lambda: not is_listening(urlsplit(origin).port))

    assert 25 <= len(acknowledged) < 80
    assert set(acknowledged) <= stored()
    with site.serving() as restarted:
        resumed = [Page(page.url.replace(origin, restarted)) for page in pages]
        assert all(page.find(CODE) for page in at_once(Page.finish, resumed))
    assert set(acknowledged) <= stored()
    assert Trial.objects.filter(answers__isnull=False).count() == 80


def test_no_table_holds_a_visitors_address_or_browser(launch, postgres_url):
    headers = {"X-Forwarded-For": "203.0.113.7", "User-Agent": "Distinctive/1.0"}
    Page(Request(launch().link, headers=headers), {}).finish()
    assert Annotator.objects.get().finished_at <= timezone.now()
    database = f"{postgres_url.rpartition('/')[0]}/{connection.settings_dict['NAME']}"
    tables = connection.introspection.table_names()
    everything = str([query(database, f"SELECT * FROM {table}") for table in tables])
    assert not any(trace in everything for trace in ("127.0.0.1", *headers.values()))
