import re
import runpy
import time

import pytest

from apps.accounts.keys import token_create
from apps.accounts.models import Role
from apps.studies.models import Study
from tests.support import tiny
from tests.support.installation import ROOT
from tests.support.people import member
from tests.support.working import do_jobs, sent


@pytest.fixture
def call(client, db):
    owner = member("notebook")

    def call(method, path, body=None, status=None, who=owner, **form):
        headers = {"Authorization": f"Bearer {token_create(who, 'test')}"}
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


def test_only_an_owner_manages_members_and_one_always_remains(call, client):
    editor, members = member("e.d+it@or", Role.EDITOR), "/projects/lab/members"
    invitations = "/projects/lab/invitations"
    link = call("post", invitations, {"role": "viewer"})["link"]
    (invitation,) = call("get", invitations)
    for method, path in [
        ("put", f"{members}/e.d+it@or"),
        ("delete", f"{members}/notebook"),
        ("get", invitations),
        ("post", invitations),
        ("delete", f"{invitations}/{invitation['id']}"),
    ]:
        call(method, path, None if method == "get" else {"role": "owner"}, 403, editor)

    assert client.get(link).status_code == 200
    call("delete", f"{invitations}/{invitation['id']}")
    assert client.get(link).status_code == 404
    assert "needs an owner" in call("delete", f"{members}/notebook", status=400)["detail"]
    call("put", f"{members}/e.d+it@or", {"role": "owner"})
    call("delete", f"{members}/notebook")
    assert call("get", members, who=editor) == [{"username": "e.d+it@or", "role": "owner"}]


def test_an_exclusion_is_recorded_once_and_viewers_see_no_platform_id(call, build_study, finish):
    person, viewer = finish(build_study(), "?id=Worker-7"), member("viewer", Role.VIEWER)
    address = "/studies/tiny/annotators/worker-7/exclusion"
    call("patch", address, {"reason": "Mine"}, 403, viewer)
    assert "Give a reason" in call("put", address, {"reason": " "}, 400)["detail"]
    assert call("put", address, {"reason": "Too fast"})["changed"]
    assert not call("put", address, {"reason": "Again"})["changed"]
    assert call("patch", address, {"reason": "Speeding"})["exclusion"] == "Speeding"
    assert [(d.reason, d.by) for d in person.decisions.all()] == [("Speeding", "notebook")]
    (seen,) = call("get", "/studies/tiny/annotators", who=viewer)
    assert (seen["platform_id"], seen["exclusion"], seen["answered"]) == (None, "Speeding", 4)
    assert call("get", "/studies/tiny/annotators")[0]["platform_id"] == "Worker-7"


def test_a_repeated_request_issues_no_more_links(call, build_study):
    build_study(recruiting={"platform": "personal"})
    body, address = {"count": 2, "request_id": "first"}, "/studies/tiny/links"
    assert call("post", address, body) == call("post", address, body)
    for bad in [{}, {"count": 1, "ids": ["a"]}, {"count": 0}, {"ids": ["a", "A"]}, {"ids": []}]:
        call("post", address, bad, 400)
    call("post", address, {"ids": ["a\nb"]}, 422)
    assert len(call("get", address)) == 2
