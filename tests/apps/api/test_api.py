import re
import runpy
import time

import pytest

from apps.accounts.keys import token_create
from apps.studies.models import Study
from tests.support import tiny
from tests.support.installation import ROOT
from tests.support.people import member
from tests.support.working import do_jobs, sent


@pytest.fixture
def call(client, db):
    headers = {"Authorization": f"Bearer {token_create(member('notebook'), 'test')}"}

    def call(method, path, body=None, status=None, **form):
        options = {"data": form} if form else {"data": body, "content_type": "application/json"}
        response = getattr(client, method)(f"/api/v1{path}", headers=headers, **options)
        assert response.status_code == status if status else response.status_code < 300, (
            response.text
        )
        do_jobs()
        is_json = response["Content-Type"].startswith("application/json") and response.content
        return response.json() if is_json else b"".join(response)

    return call


def test_the_manuals_script_opens_a_study(live_server, tmp_path, monkeypatch):
    (tmp_path / "reviews.csv").write_text(tiny.table(tiny.items()))
    (tmp_path / "mine.jsonl").write_text(tiny.reasons(tiny.items()))
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)[1]
    (tmp_path / "script.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SECONDGUESS_TOKEN", token_create(member("notebook"), "test"))
    monkeypatch.setenv("SECONDGUESS_SERVER", f"http://127.0.0.1:{live_server.thread.port}")
    monkeypatch.setattr(time, "sleep", lambda seconds: do_jobs())
    script = runpy.run_path("script.py")
    assert script["link"].endswith(Study.objects.get(project__name="Reviews").join_path)
    assert [score["condition"] for score in script["scores"]] == ["ne", "Mine"]


def test_the_rest_of_the_journey(call, finish, tmp_path):
    text = tiny.write_study(tmp_path).read_text()
    file = call(
        "post", "/projects/lab/files", file=sent("items.csv", (tmp_path / "items.csv").read_text())
    )
    assert file["work"]["state"] == "working"
    address = f"/projects/lab/files/{file['id']}"
    assert call("get", address)["summary"]["rows"] == 8
    columns = {"text": ["TEXT"], "label": 2, "names": {"0": "Cold"}}
    assert call("put", f"{address}/columns", columns)["columns"]["labels"] == [
        ["0", "Cold"],
        ["1", "1"],
    ]

    model = call("post", "/projects/lab/models", {"name": "Theirs", "study": text})
    assert call("get", f"/projects/lab/models/{model['id']}")["accuracy"] == 0.75
    assert call("get", f"/projects/lab/models/{model['id']}/report.zip").startswith(b"PK")

    assert call("post", "/projects/lab/studies", {"study": text})["state"] == "draft"
    assert call("get", "/studies/tiny/forecast?rate=60")["cost"] == 8
    call("put", "/studies/tiny/file", {"study": text.replace('"items" = 4', '"items" = 5')})
    call("post", "/studies/tiny/build")
    assert len(call("get", "/studies/tiny/preview")) == 5
    assert call("post", "/studies/tiny/open")["state"] == "open"
    finish(Study.objects.get())
    assert call("post", "/studies/tiny/close")["finished"] == 1
    assert call("get", "/studies/tiny/exports/responses.csv").count(b"\n") == 6
    assert call("post", "/studies/tiny/copy")["slug"] == "tiny-copy"
    call("delete", address)
    assert call("get", "/projects/lab/files") == []


@pytest.mark.parametrize(
    ("path", "body", "status", "detail"),
    [
        ("/projects", {"name": "a\0"}, 422, "name"),
        ("/projects", "{", 400, "Cannot parse"),
        ("/projects", "[" * 100_000, 400, "Cannot parse"),
        ("/projects/%00/studies", {"study": ""}, 422, "project"),
        ("/projects/lab/studies", {"study": {"slug": None}}, 400, "no nulls"),
        ("/projects/lab/studies", {"study": {"slug": "\ud800"}}, 400, "surrogate"),
        ("/projects/lab/studies", {"study": "slgu = 1"}, 400, "Did you mean 'slug'"),
        ("/projects/lab/hub", {"name": "/etc:train"}, 400, "not a Hub name"),
        ("/studies/none/build", None, 404, "no such thing"),
    ],
    ids=range(9),
)
def test_bad_input_says_why(call, path, body, status, detail):
    assert detail in call("post", path, body, status)["detail"]


def test_a_session_is_no_token_and_the_reference_lists_every_route(researcher):
    assert researcher.get("/api/v1/projects").status_code == 401
    page, paths = (
        researcher.get("/api/v1/").text,
        researcher.get("/api/v1/openapi.json").json()["paths"],
    )
    assert len(paths) > 15
    assert all(f"<code>{path}</code>" in page for path in paths)


def test_work_at_the_endpoint_is_counted_and_starts_when_asked(call, tmp_path, operators_endpoint):
    model, items = {"kind": "llm", "endpoint": True}, {"output": None}
    text = tiny.write_study(tmp_path, model=model, items=items).read_text()
    call("post", "/projects/lab/files", file=sent("items.csv", tiny.table(tiny.items())))
    call("post", "/projects/lab/studies", {"study": text})
    assert call("get", "/studies/tiny/forecast")["endpoint_calls"] == 8 + 8 + 4 + 4
    made = call("post", "/projects/lab/models", {"name": "Theirs", "study": text})
    assert call("get", f"/projects/lab/models/{made['id']}")["accuracy"] == 0.75
