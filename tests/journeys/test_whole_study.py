"""From a study file to exported scores, through real processes."""

import pytest

from tests.support import tiny
from tests.support.installation import Installation, query, scratch_database, wait_until
from tests.support.scripted import Page, check_exports, fill

NAMES = list(tiny.LABELS.names)
GOLD = {item.texts: NAMES[item.label] for item in tiny.items()}


@pytest.fixture
def database_url(postgres_url):
    with scratch_database(postgres_url) as url:
        yield url


def test_on_postgres_and_celery_the_scores_are_what_42_scripts_imply(
    tmp_path, backbone, database_url, redis_url
):
    site = Installation(tmp_path, DATABASE_URL=database_url, REDIS_URL=redis_url)
    design = {"items": 6, "annotators": 3}
    study = tiny.write_study(tmp_path, backbone, simulated=True, design=design)
    # A researcher's own modules, which the worker must not import in place of ours.
    for name in ("config", "ml", "apps"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')")

    with site.running("worker") as worker, site.serving() as origin:
        built = site.json("study", "build", study, "--open")
        assert (built["slug"], built["seats"], built["model_accuracy"]) == ("tiny", 42, 0.75)
        sittings = fill(origin + built["join_path"], 42, GOLD, NAMES)
        assert "is full" in Page(origin + built["join_path"]).source
        scored = "SELECT analysis->'scores' FROM results_scoretable WHERE answers = 252"
        ((table,),) = wait_until(lambda: query(database_url, scored))
        assert worker.poll() is None

    site.json("study", "export", "tiny", "--out", "exported")
    scores = check_exports(tmp_path / "exported", sittings, GOLD)
    assert [row["replication"] for row in table] == [float(row["replication"]) for row in scores]
    jobs = "SELECT DISTINCT state, sent_at IS NOT NULL FROM jobs_job WHERE queue = 'gpu'"
    assert query(database_url, jobs) == [("done", True)]


def test_by_default_answers_survive_a_killed_server_and_its_child_scores_them(tmp_path):
    site, database = Installation(tmp_path), tmp_path / "home/db.sqlite3"
    built = site.json("study", "build", tiny.write_study(tmp_path), "--open")
    with site.serving() as origin:
        page = Page(origin + built["join_path"]).submit().submit().submit(answer=1)
        site.server.kill()
    with site.serving() as new_origin:
        page = Page(page.url.replace(origin, new_origin))
        assert "Text 2 of 4" in page.source
        page.submit(answer=0).submit(answer=0).submit(answer=1)
        scored = "SELECT 1 FROM results_scoretable WHERE answers = 4"
        wait_until(lambda: query(database, scored))
    answers = query(database, "SELECT answers ->> 'answer' FROM annotate_trial ORDER BY position")
    assert answers == [(1,), (0,), (0,), (1,)]
