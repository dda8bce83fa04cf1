"""/health, and what an annotator sees when an answer is not stored."""

import html
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import Error, connection, transaction
from django.db.backends.signals import connection_created
from django.test import Client

from apps.annotate.models import Trial
from apps.installation.models import InstallationState
from apps.server import health

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _fresh_probes(monkeypatch, settings, tmp_path):
    monkeypatch.setattr(health, "PROBE_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(health, "PROBE_TIMEOUT_SECONDS", 30)
    monkeypatch.setattr(health, "_latest_probe", None)
    settings.HOME = tmp_path


def status():
    response = Client().get("/health")
    return response.status_code, response.text.strip()


@contextmanager
def read_only_database():
    def restrict(connection, **details):
        is_sqlite = connection.vendor == "sqlite"
        sql = "PRAGMA query_only = ON" if is_sqlite else "SET default_transaction_read_only = ON"
        connection.cursor().execute(sql)

    connection.close()
    connection_created.connect(restrict)
    try:
        yield
    finally:
        connection_created.disconnect(restrict)
        connection.close()


def test_a_read_only_database_fails_it_until_it_takes_writes_again():
    with read_only_database():
        assert status() == (503, "The database is read-only.")
    assert status() == (200, "ok")


def test_a_lock_on_the_answers_fails_it_without_waiting_for_the_lock(monkeypatch):
    monkeypatch.setattr(health, "PROBE_TIMEOUT_SECONDS", 0.2)
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("LOCK annotate_trial IN SHARE MODE")
        assert status() == status() == (503, "The database is locked, or does not answer.")
    monkeypatch.setattr(health, "PROBE_TIMEOUT_SECONDS", 30)
    assert status() == (200, "ok")


def test_a_full_disk_fails_it_before_any_answer_has_failed(monkeypatch, tmp_path):
    monkeypatch.setattr(health, "sqlite_folder", lambda: tmp_path)
    monkeypatch.setattr(health, "free_bytes", lambda folder: 4096)
    assert status() == (503, "The database's disk is full.")


def test_a_flood_of_calls_costs_one_write(monkeypatch):
    monkeypatch.setattr(health, "PROBE_INTERVAL_SECONDS", 600)
    assert status() == (200, "ok")
    written_at = InstallationState.load().probed_at
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: status(), range(20))) == {(200, "ok")}
    assert written_at == InstallationState.load().probed_at is not None


def test_an_answer_that_was_not_stored_fails_it_and_can_be_sent_again(
    build_study, begin, client, tmp_path
):
    client.get(address := begin(build_study()))
    with read_only_database():
        page = client.post(f"{address}1/", {"answer": 1, "note": '"><b>'})
    assert (page.status_code, "We could not save" in page.text) == (503, True)
    assert "<b>" not in page.text
    assert status() == (503, "An answer could not be stored within the last minute.")

    fields = re.findall(r'name="(\w+)" value="(.*?)"', page.text)
    action = re.search(r'action="(.*?)"', page.text)[1]
    client.post(action, {name: html.unescape(value) for name, value in fields})
    assert Trial.objects.get(position=1).answer == 1
    a_minute_ago = time.time() - 61
    os.utime(tmp_path / "answer_failed", (a_minute_ago, a_minute_ago))
    assert status() == (200, "ok")


def test_a_researchers_failed_form_is_not_taken_for_an_answer(researcher):
    with read_only_database(), pytest.raises(Error, match=r"read-?only"):
        researcher.post("/projects/new/", {"name": "Another"})
    assert status() == (200, "ok")
