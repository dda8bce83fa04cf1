"""`serve` under strain: dead processes, idle and slow clients, large bodies, busy researchers."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import requests
from django.db import connection, transaction

from apps.accounts.keys import token_create
from apps.server.bodies import MAX_FORM_BYTES, MAX_UPLOAD_BYTES
from tests.support.installation import ROOT, free_port, on_the_tests_database, wait_until
from tests.support.people import member
from tests.support.scripted import CODE, Page
from tests.support.servers import is_listening, web_processes

pytestmark = pytest.mark.django_db(transaction=True)

_WITHOUT_GUNICORN = """
import sys
sys.path.insert(0, sys.argv.pop(1))
sys.modules["gunicorn"] = sys.modules["uvloop"] = None
import django, manage, os
os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()
from apps.server import web
web.CAN_FORK = False
manage.main()
"""


@pytest.fixture(scope="module")
def site(postgres_url, django_db_setup, tmp_path_factory):
    no_redis = f"redis://127.0.0.1:{free_port()}/0"
    site = on_the_tests_database(tmp_path_factory.mktemp("site"), REDIS_URL=no_redis)
    with site.serving("serve", "--processes", 1) as site.origin:
        yield site


def connect(site, sent=b""):
    client = socket.create_connection(("127.0.0.1", urlsplit(site.origin).port), timeout=10)
    client.sendall(sent)
    return client


def announcing(path, size, *headers):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {size}", *headers]
    return "\r\n".join([*lines, "", ""]).encode()


def take_part(site, study):
    assert Page(site.origin + study.join_path).finish().find(CODE)


def test_a_killed_process_is_replaced_and_a_reload_finishes_requests(site, build_study):
    study = build_study(design={"annotators": 2})
    for _ in range(2):
        (process,) = wait_until(lambda: web_processes(site.server.pid))
        os.kill(process, signal.SIGKILL)
        wait_until(lambda gone=process: gone not in web_processes(site.server.pid))
        take_part(site, study)
    (process,) = web_processes(site.server.pid)
    form = "Content-Type: application/x-www-form-urlencoded"
    half_sent = announcing(study.join_path, 2, form, "Expect: 100-continue")
    with connect(site, half_sent) as client:
        assert b"100 Continue" in client.recv(100)
        site.server.send_signal(signal.SIGHUP)
        wait_until(lambda: len(web_processes(site.server.pid)) == 2)
        take_part(site, study)
        client.sendall(b"a=")
        assert b"302 Found" in client.recv(100)
    wait_until(lambda: process not in web_processes(site.server.pid))


def test_idle_connections_and_half_sent_requests_hold_up_no_one(site, build_study):
    study = build_study()
    halves = [b"GET / HTT", announcing(study.join_path, 9), announcing("/take/x/1/", 9) + b"a"]
    with ExitStack() as stack:
        for sent in [b""] * 700 + halves * 50:
            stack.enter_context(connect(site, sent))
        take_part(site, study)


def test_researchers_stuck_pages_are_capped_and_leave_annotators_served(site, build_study):
    study, token = build_study(), token_create(member("researcher"), "test")

    def projects(_):
        headers = {"Authorization": f"Bearer {token}"}
        return requests.get(site.origin + "/api/v1/projects", headers=headers).status_code

    with ThreadPoolExecutor(40) as pool:
        with transaction.atomic():
            connection.cursor().execute("LOCK TABLE accounts_token")
            replies = [pool.submit(projects, number) for number in range(40)]
            wait_until(lambda: sum(reply.done() for reply in replies) == 8)
            take_part(site, study)
        assert sorted(reply.result() for reply in replies) == [200] * 32 + [503] * 8


def test_a_body_over_its_limit_is_refused_before_it_is_sent(site, build_study):
    study, upload = build_study(), "Content-Type: multipart/form-data; boundary=b"
    signed_in = f"Authorization: Bearer {token_create(member('researcher'), 'test')}"
    files = "/api/v1/projects/lab/files"

    def first_line(path, size, *headers):
        with connect(site, announcing(path, size, "Expect: 100-continue", *headers)) as client:
            return client.recv(12)[-3:]

    for path, most, headers in [
        (study.join_path, MAX_FORM_BYTES, [upload, signed_in]),
        ("/take/x/1/", MAX_FORM_BYTES, []),
        (files, MAX_FORM_BYTES, [signed_in]),
        (files, MAX_UPLOAD_BYTES, [upload, signed_in]),
    ]:
        assert [first_line(path, most + more, *headers) for more in (0, 1)] == [b"100", b"413"]
    for stranger in ("Cookie: sessionid=" + "a" * 32, "Authorization: Bearer wrong"):
        assert first_line("/import/", MAX_FORM_BYTES + 1, upload, stranger) == b"401"
    chunks = (b"a" * 2**19 for _ in range(6))
    refused = requests.post(site.origin + study.join_path, data=chunks)
    assert (refused.status_code, "limit of 2.5 MB" in refused.text) == (413, True)
    with connect(site, b"GET / HTTP/1.1\r\nX: " + b"a" * 2**16) as client:
        assert b"400" in client.recv(12)


def test_annotators_only_has_no_researchers_page_and_needs_no_gunicorn(tmp_path, build_study):
    study, token = build_study(), token_create(member("researcher"), "test")
    site = on_the_tests_database(tmp_path, REDIS_URL=f"redis://127.0.0.1:{free_port()}/0")
    site.program = (sys.executable, "-c", _WITHOUT_GUNICORN, ROOT)
    with site.serving("serve", "--annotators-only") as site.origin:
        take_part(site, study)
        assert web_processes(site.server.pid) == []

        def status(path, method="GET"):
            headers = {"Authorization": f"Bearer {token}"}
            return requests.request(method, site.origin + path, headers=headers).status_code

        assert (status("/health"), status("/static/site.css")) == (200, 200)
        hidden = ["/", "/accounts/login/", "/studies/tiny/", "/studies/tiny/responses.csv"]
        hidden += ["/api/v1/", "/api/v1/projects", "/take/%2e%2e/accounts/login/", "/import"]
        assert {status(path, method) for path in hidden for method in ("GET", "POST")} == {404}
    assert not is_listening(urlsplit(site.origin).port)
