"""The Compose profile's Caddyfile, in a Caddy on loopback with its internal certificate."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urljoin

import pytest
import requests

from tests.support.installation import free_port, on_the_tests_database, wait_until
from tests.support.people import member
from tests.support.scripted import CODE
from tests.support.servers import Caddy


class DyingHandler(BaseHTTPRequestHandler):
    """Reads a form, and ends the connection without a reply, as a killed web process does."""

    def do_POST(self):
        self.server.forms.append(self.rfile.read(int(self.headers["Content-Length"])))


@pytest.fixture
def caddy(tmp_path):
    with Caddy(tmp_path / "caddy", upstream_port=free_port()) as server:
        yield server


@pytest.fixture
def session(caddy):
    with requests.Session() as session:
        session.trust_env, session.verify = False, str(caddy.root_certificate)
        yield session


def submit(session, page, **values):
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(\w*)"', page.text))
    action = re.search(r'<form[^>]* action="(.*?)"', page.text)
    address = urljoin(page.url, action[1] if action else "")
    return session.post(address, hidden | values, headers={"Origin": urljoin(address, "/")[:-1]})


def test_an_annotator_finishes_and_a_researcher_signs_in_over_https(
    tmp_path, transactional_db, build_study, caddy, session
):
    study = build_study()
    member("researcher", password="a long password")
    site = on_the_tests_database(tmp_path, SECONDGUESS_URL=caddy.url)
    with ThreadPoolExecutor() as pool:
        # The request comes before the server listens, as during a restart, and Caddy holds it.
        arriving = pool.submit(session.get, caddy.url + study.join_path)
        with site.running("serve", "--port", caddy.upstream_port, "--processes", 1):
            page = arriving.result()
            while "<form" in page.text:
                page = submit(session, page, answer=1)
            code = re.search(CODE, page.text)[1]
            assert "max-age=" in page.headers["Strict-Transport-Security"]

            login = session.get(f"{caddy.url}/accounts/login/?next=/studies/tiny/live/")
            live = submit(session, login, username="researcher", password="a long password")
            assert code in live.text
            assert caddy.url + study.join_path in live.text
            assert all(cookie.secure for cookie in session.cookies)
            assert session.get(f"{caddy.url}/health").text == "ok\n"
    assert [trial.answer for trial in study.annotators.get().trials.all()] == [1] * 4


def test_a_delivered_form_is_never_repeated_and_no_failure_is_logged_with_its_sender(
    caddy, session
):
    path = "/take/a-secret-token/1/"
    with HTTPServer(("127.0.0.1", caddy.upstream_port), DyingHandler) as server:
        server.forms = []
        with ThreadPoolExecutor() as pool:
            pool.submit(server.serve_forever, 0.05)
            try:
                failed = session.post(caddy.url + path, {"answer": 1})
                forms = list(server.forms)
                session.post(caddy.url + path, bytes(3 * 2**20 + 1))
                wait_until(lambda: len(server.forms) == 2)
            finally:
                server.shutdown()
    assert forms == [b"answer=1"]
    assert (failed.status_code, "your earlier answers are safe" in failed.text) == (502, True)
    assert len(server.forms[1]) <= 3 * 2**20

    plain = session.get(f"http://localhost:{caddy.http_port}{path}", allow_redirects=False)
    assert plain.headers["Location"].startswith("https://localhost")
    with socket.create_connection(("127.0.0.1", caddy.port)) as without_tls:
        without_tls.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        assert b"400" in without_tls.recv(100)
    log = caddy.log.read_text()
    assert "certificate obtained" in log
    assert "secret-token" not in log
    assert set(re.findall(r"127\.0\.0\.1[:\d]*", log)) <= {
        f"127.0.0.1:{port}" for port in (caddy.port, caddy.http_port)
    }
