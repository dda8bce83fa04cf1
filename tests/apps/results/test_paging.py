"""The lists of items and people are paged, and read no more as a study grows."""

import io
import re

import pytest
from django.db.backends.utils import CursorWrapper
from django.utils import timezone

from apps.accounts.projects import project_get
from apps.annotate import seating
from apps.annotate.quality import annotator_exclude
from apps.annotate.services import annotator_withdraw
from apps.jobs.models import Queue
from apps.jobs.running import jobs_run_queued
from apps.results import paging
from apps.results.exports import files_of
from apps.results.importing import bundle_import
from tests.support.breakdowns import check_breakdown

pytestmark = pytest.mark.django_db

DESIGN = {"questions": ["simulatability"], "items": 8, "annotators": 14}


@pytest.fixture(autouse=True)
def _short_pages(monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)


def fill(study, people):
    """Store finished questionnaires, in which everyone gives the same answers."""
    now = timezone.now()
    for seat in study.seats.filter(annotators=None)[:people]:
        person = seating._seat(seat, seating.ticket_new(), seating.ANONYMOUS)
        person.trials.update(answers={"answer": 0}, shown_at=now, answered_at=now)
    study.annotators.update(started_at=now, finished_at=now)


def table_rows(client, path):
    """Follow a list to its end."""
    rows, query = [], ""
    while query is not None:
        page = client.get(path + query).text
        found = re.findall(r'<tr>\s*<th scope="row".*?</tr>', page, re.DOTALL)
        assert 0 < len(found) <= 3
        rows += [" ".join(re.sub("<.*?>", " ", row).split()) for row in found]
        query = (onward := re.search(r'href="(\?[^"#]*)[^"]*">Next', page)) and onward[1]
    return rows


def test_the_lists_show_the_figures_of_the_exports_here_and_when_imported(
    researcher, build_study, finish, begin, answer, exported
):
    study = build_study(design=DESIGN)
    fill(study, 4)
    finish(study, answer=1)
    answer(begin(study), 1, 0)
    first, second, *_ = study.annotators.order_by("pk")
    annotator_exclude(first, reason="A pilot", by="researcher")
    annotator_withdraw(second)
    check_breakdown(study)
    bundle_import(io.BytesIO(files_of(study)["bundle.zip"]()), project=project_get(), slug="copy")

    lists = {}
    for end in ("items/", "items/1/", "annotators/", f"annotators/{first}/"):
        lists[end] = table_rows(researcher, f"/studies/tiny/{end}")
        assert lists[end] == table_rows(researcher, f"/studies/copy/{end}")
    assert {row.partition(".")[0]: row.split()[-1] for row in lists["items/"]} == {
        row["item"]: f"{round(3 * float(row['replication']))}/3" for row in exported("items.csv")
    }
    assert [(row.split()[0], row.split()[3]) for row in lists["annotators/"]] == [
        (row["annotator"], row["answers"]) for row in exported("annotators.csv")
    ]
    assert len(lists["items/1/"]) == sum(row["item"] == "1" for row in exported("responses.csv"))
    assert len(lists[f"annotators/{first}/"]) == 8


def test_pages_read_no_more_rows_when_more_people_have_answered(
    researcher, build_study, monkeypatch
):
    study, rows = build_study(design=DESIGN), []

    def fetchmany(self, *size):
        rows.extend(found := self.cursor.fetchmany(*size))
        return found

    def rows_read():
        researcher.get("/studies/tiny/")
        jobs_run_queued(Queue.CPU)
        counts, person = {}, study.annotators.first()
        ends = ["", "audit/", "items/", "items/1/", "annotators/", f"annotators/{person}/"]
        for path in [
            "/",
            f"/projects/{study.project.slug}/",
            *(f"/studies/tiny/{e}" for e in ends),
        ]:
            rows.clear()
            assert researcher.get(path).status_code == 200
            counts[path] = len(rows)
        return counts

    monkeypatch.setattr(CursorWrapper, "fetchmany", fetchmany, raising=False)
    fill(study, 4)
    before = rows_read()
    fill(study, 9)
    assert rows_read() == before
    assert min(before.values()) > 2


def test_the_results_page_lists_the_excluded_a_page_at_a_time(researcher, build_study):
    fill(study := build_study(design=DESIGN), 5)
    for person in study.annotators.all()[:4]:
        annotator_exclude(person, reason="Hasty", by="researcher")
    researcher.get("/studies/tiny/")
    jobs_run_queued(Queue.CPU)
    pages = (researcher.get(f"/studies/tiny/?page={number}").text for number in (1, 2))
    assert [page.count("<bdi>Hasty") for page in pages] == [3, 1]
